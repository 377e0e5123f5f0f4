"""One map and one point's series from a 40-year product at 1° in MinIO, with requests and bytes counted.

Each time includes finding the current version and opening it. Nothing but the connection is kept between reads.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import intake
import numpy as np
import pandas as pd
import s3fs
import xarray as xr

import oceancarbon as oc
from benchmarks.measure import report_limit
from infra.stack.s3 import S3Server
from oceancarbon.simulation.ocean import GlobalOcean
from oceancarbon.store.catalog import CATALOG
from oceancarbon.store.location import Store
from oceancarbon.store.products import Draft
from oceancarbon.store.shards import encode_shard, shard_path, write_frame
from oceancarbon.surface.variables import MONTHLY_VARIABLES

YEARS, REPEATS = 40, 7
CASES: dict[str, tuple[dict[str, int], float]] = {
    "One map": ({"time": 301}, 0.3),
    "A 40-year point series": ({"lat": 102, "lon": 28}, 1.0),
}


def publish(store: Store) -> xr.DataArray:
    """All variables are declared, and `fco2` is written. Noise keeps it from compressing better than real maps."""
    year = GlobalOcean(0, 1).fields(pd.date_range("2015-01", periods=12, freq="MS"))["fco2"]
    maps = np.tile(year.to_numpy().astype(np.float32), (YEARS, 1, 1))
    maps += np.random.default_rng(0).standard_normal(maps.shape, np.float32)
    months = pd.date_range("1985-01", periods=len(maps), freq="MS")
    frame = xr.Dataset(coords={"time": months, "lat": year["lat"].to_numpy(), "lon": year["lon"].to_numpy()})
    draft = Draft.begin(store, "surface")
    for number, months in enumerate(np.split(maps, YEARS)):
        store.write(shard_path(f"{draft.folder}/data.zarr/fco2", number), encode_shard(months))
    write_frame(store, f"{draft.folder}/data.zarr", frame, MONTHLY_VARIABLES)
    draft.publish({}, [], "benchmark")
    return xr.DataArray(maps, dims=("time", "lat", "lon"))


def measure(
    case: str, opener: Callable[[], xr.Dataset], expected: xr.DataArray, place: dict[str, int], limit: float
) -> None:
    call, sizes, seconds = s3fs.S3FileSystem._call_s3, list[int](), []

    async def counted(fs: s3fs.S3FileSystem, method: str, *arguments: Any, **options: Any) -> Any:
        sizes.append(0)
        request = len(sizes) - 1
        reply = await call(fs, method, *arguments, **options)
        sizes[request] = reply["ContentLength"] if method == "get_object" else 0
        return reply

    with mock.patch.object(s3fs.S3FileSystem, "_call_s3", counted):
        for _ in range(REPEATS):
            sizes.clear()
            start = time.perf_counter()
            values = opener()["fco2"].isel(place).to_numpy()
            seconds.append(time.perf_counter() - start)
    assert np.isfinite(values).any()
    np.testing.assert_array_equal(values, expected.isel(place))
    report_limit(
        f"{case}, {len(sizes)} requests, {sum(sizes) / 1e6:.2f} MB; median",
        statistics.median(seconds),
        limit,
        "s",
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, S3Server(Path(folder)) as server:
        os.environ.update(server.wait().environment("admin"))
        s3fs.S3FileSystem().mkdir(server.url)
        store = Store.at(server.url)
        expected = publish(store)
        openers = {
            "open_product": partial(oc.open_product, store.url, "surface"),
            "the catalog": lambda: intake.from_yaml_file(store.url_of(CATALOG))["surface"].read(),
        }
        for case, (place, limit) in CASES.items():
            for way, opener in openers.items():
                measure(f"{case} through {way}", opener, expected, place, limit)


if __name__ == "__main__":
    main()
