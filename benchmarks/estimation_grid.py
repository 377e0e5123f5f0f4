"""A worker's memory while `oceancarbon estimate --ray` fills a large grid: python -m benchmarks.estimation_grid

The grid is a 1° ocean of 50 levels, with as many months as make up the points. Every cell is water.
"""

import argparse
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import xarray as xr

from benchmarks.measure import COMMAND, report_limit

MAP = {"depth": np.linspace(0, 5000, 50), "lat": np.arange(-89.5, 90), "lon": np.arange(-179.5, 180)}


def write_grid(path: Path, points: float) -> int:
    months = int(np.ceil(points / np.prod([len(axis) for axis in MAP.values()])))
    grid = xr.Dataset(coords={"time": pd.date_range("2010-01-01", periods=months, freq="MS"), **MAP})
    season = np.cos(grid.time.dt.month * np.pi / 6).chunk(time=1)
    upper = np.exp(-grid.depth / 700).chunk(depth=25)
    warmth = (12 + season) * upper * (1 + np.cos(np.radians(2 * grid.lat))) + 0.5 * np.sin(
        np.radians(grid.lon)
    )
    grid["temperature"], grid["salinity"], grid["oxygen"] = (
        1.5 + warmth,
        34.6 + 0.04 * warmth,
        230 - 2 * warmth,
    )
    grid.astype("float32").to_zarr(path, consolidated=False)
    return grid.salinity.size


def peak_memory(command: list[str]) -> tuple[float, float]:
    """The most resident GB, sampled 20 times a second, of any Ray worker and of the driver."""
    worker = driver = 0
    with psutil.Popen(command) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                driver = max(driver, process.memory_info().rss)
                for child in process.children(recursive=True):
                    if "".join(child.cmdline()).startswith("ray::"):
                        worker = max(worker, child.memory_info().rss)
            time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    if not worker:
        raise RuntimeError("no Ray worker was seen")
    return worker / 1e9, driver / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=float, default=1e8)
    parser.add_argument("--variables", default="dic")
    options, for_estimate = parser.parse_known_args()
    with tempfile.TemporaryDirectory(prefix="oceancarbon-") as folder:
        source, target = Path(folder, "ocean.zarr"), Path(folder, "estimates.zarr")
        points = write_grid(source, options.points)
        command = [COMMAND, "estimate", str(source), str(target)]
        start = time.perf_counter()
        worker, driver = peak_memory(
            [*command, "--variables", options.variables, "--ray", "local", *for_estimate]
        )
        seconds = time.perf_counter() - start
        written = xr.open_zarr(target)
        first = min(str(name) for name in written if "parameters" in written[name].attrs)
        if not (written[first] > 0).all():
            raise RuntimeError(f"{first} has holes")
    report_limit(f"Grid of {points:,} points, memory of a worker", worker, 2, "GB")
    print(f"Grid of {points:,} points: {seconds:.0f} s with start-up, and {driver:.2f} GB in the driver")


if __name__ == "__main__":
    main()
