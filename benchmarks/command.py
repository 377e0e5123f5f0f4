"""`oceancarbon estimate` from start to exit, on a few rows, a long table and a grid."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import dask.array
import numpy as np
import xarray as xr

from benchmarks.measure import COMMAND, best_seconds, report_limit
from benchmarks.reading import write_bottles

GRID = {"depth": np.linspace(0, 5000, 20), "lat": np.linspace(-70, 70, 700), "lon": np.linspace(0, 359, 1440)}


def run(*arguments: object) -> float:
    """Run the command, and give its peak memory in GB."""
    process = subprocess.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def write_grid(path: Path) -> int:
    shape, random = tuple(map(len, GRID.values())), dask.array.random.default_rng(0)
    fields = {
        name: (tuple(GRID), random.uniform(*limits, size=shape, chunks=(1, -1, -1)).astype(np.float32))
        for name, limits in {"salinity": (34, 35), "temperature": (2, 10)}.items()
    }
    xr.Dataset(fields, GRID).to_netcdf(path)
    return int(np.prod(shape))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = ("estimate", folder / "in.csv", folder / "out.csv", "--variables", "dic,ph")
        report_limit("--help", best_seconds(lambda: run("--help")), 0.5, "s")
        write_bottles(folder / "in.csv", 10)
        report_limit("estimate, 10 rows", best_seconds(lambda: run(*table), 5), 1.5, "s")
        cells = write_grid(folder / "in.nc")
        memory = run("estimate", folder / "in.nc", folder / "out.zarr", "--variables", "dic", "--year", 2020)
        report_limit(f"estimate, grid of {cells:,} cells, memory", memory, 2, "GB")
        write_bottles(folder / "in.csv", 1_000_000)
        print(f"estimate, 1,000,000 rows of CSV: {best_seconds(lambda: run(*table), 1):.3g} s")


if __name__ == "__main__":
    main()
