"""Staged files to analysis-ready data on the product's grid. Each function is the work of one piece."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers.grids import open_field
from oceancarbon.readers.regrid import Grid, Regridder
from oceancarbon.readers.socat import read_observations
from oceancarbon.readers.units import UNITS
from oceancarbon.store.formats import read_parquet, write_parquet
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Result
from oceancarbon.store.shards import encode_shard, shard_path, write_frame
from oceancarbon.store.sources import Staged, check_present, fetch, locate
from oceancarbon.surface.config import (
    DriverSource,
    GriddedSource,
    ObservationSource,
    RegionSource,
    SurfaceConfig,
)
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.inputs import Inputs
from oceancarbon.surface.rows import OWN, select_observations


def inspect_local_sources(config: SurfaceConfig) -> None:
    """Find a missing file, variable or unit in a second or two, before any service starts."""
    origins, tables = locate(config.sources(), config.catalog), 1 + len(config.stations)
    for origin in origins[:tables]:
        check_present(origin)
    for (name, source), origin in zip(config.gridded_sources(), origins[tables:], strict=True):
        if origin.is_local:
            with fetch(origin) as files, open_field(files[0], name, source.variable, source.units) as field:
                next(field.maps())


def _fingerprint(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:24]


def ingest_geography(
    grid: Grid,
    elevation: tuple[GriddedSource, Staged],
    regions: tuple[RegionSource, Staged] | None,
    store: Store,
    folder: str,
) -> Result:
    def read_map(name: str, source: GriddedSource, staged: Staged) -> np.ndarray:
        with staged.files(store) as files, open_field(files[0], name, source.variable, source.units) as field:
            regrid = Regridder(field.lat, field.lon, grid)
            return (regrid.pick if name == "region" else regrid)(next(field.maps()))

    region = None
    if regions:
        codes = read_map("region", *regions)
        region = np.where(np.isin(codes, list(regions[0].names)), codes, 0)
    geography = Geography.from_maps(read_map("elevation", *elevation), region)
    geography.save(store, folder)
    return {"content": _fingerprint(geography.ocean, geography.elevation, geography.region)}


def ingest_observations(
    geography_folder: str, source: ObservationSource, staged: Staged, store: Store, folder: str
) -> Result:
    """One row for each observed ocean cell and month, with `cell`, its place in the vector of ocean cells."""
    geography = Geography.load(store, geography_folder)
    with staged.files(store) as files:
        table = pd.concat(read_observations(file, geography.grid.resolution, source.reading) for file in files)
        if table.duplicated(["time", "lat", "lon"]).any():
            raise InputError(
                f"Several files of {staged.name} observe the same cell and month; join them into one."
            )
        table["cell"] = geography.cell_of(table["lat"].to_numpy(), table["lon"].to_numpy())
        at_sea = table[table["cell"] >= 0].sort_values(["time", "cell"])
        if len(at_sea) <= len(table) / 2:
            raise InputError(
                f"Only {len(at_sea)} of the {len(table)} cell-months of {staged.name} lie at sea; check that its "
                "longitudes are positive east (or else set `units: {lon: degrees_west}`), and that `elevation` "
                "is negative at sea."
            )
        chosen = select_observations(at_sea, source, files, geography)
    write_parquet(store, f"{folder}/observations.parquet", chosen)
    own = [OWN + name for name in source.own_drivers]
    months = chosen["time"].to_numpy().astype("datetime64[M]")
    return {
        "content": _fingerprint(
            months, *(chosen[name].to_numpy(np.float32) for name in ("cell", "fco2", "count", *own))
        ),
        "months": np.unique(months).astype(str).tolist(),
        "on_land": len(table) - len(at_sea),
    }


def ingest_driver(
    geography_folder: str, name: str, source: DriverSource, staged: Staged, store: Store, folder: str
) -> Result:
    """Write `field.zarr`, in whole years.

    A series gives `months`, a fingerprint of each month that has data. A climatology gives one `content`.
    """
    geography = Geography.load(store, geography_folder)
    with staged.files(store) as files:
        steps = list(_regridded_steps(files, name, source, geography))
    if not any(np.isfinite(cells).any() for _, cells in steps):
        raise InputError(f"{staged.name} holds no value of {name} at sea; check `variable`.")
    dated = {month: cells for month, cells in steps if month is not None}
    if len(dated) < len(steps) and (dated or len(steps) not in (1, 12)):
        raise InputError(
            f"The files of {staged.name} repeat a month, or mix dated and undated maps; narrow the pattern."
        )

    result: Result
    if dated and not source.climatology:
        dated = {month: cells for month, cells in sorted(dated.items()) if np.isfinite(cells).any()}
        result = {"months": {str(month): _fingerprint(cells) for month, cells in dated.items()}}
    else:
        year = (
            _calendar_means(dated) if dated else np.stack([cells for _, cells in steps] * (12 // len(steps)))
        )
        dated = dict(zip(np.arange(12).astype("datetime64[M]"), year, strict=True))
        result = {"content": _fingerprint(year)}

    first, last = min(dated).astype("datetime64[Y]"), max(dated).astype("datetime64[Y]")
    time = np.arange(first, last + np.timedelta64(1, "Y"), dtype="datetime64[M]")
    absent = np.full_like(steps[0][1], np.nan)
    for number, months in enumerate(time.reshape(-1, 12)):
        maps = geography.to_maps(np.stack([dated.get(month, absent) for month in months]))
        store.write(shard_path(f"{folder}/field.zarr/{name}", number), encode_shard(maps))
    frame = xr.Dataset(
        coords={"time": time.astype("datetime64[s]"), "lat": geography.grid.lat, "lon": geography.grid.lon}
    )
    write_frame(store, f"{folder}/field.zarr", frame, [(name, np.float32, {"units": UNITS.get(name, "1")})])
    return result


def _regridded_steps(
    files: list[Path], name: str, source: DriverSource, geography: Geography
) -> Iterator[tuple[np.datetime64 | None, np.ndarray]]:
    # Undated files are the months of a climatology, and only their names say which.
    numbers = {file: tuple(map(int, re.findall(r"\d+", file.name))) for file in files}
    for file in sorted(files, key=numbers.__getitem__):
        with open_field(file, name, source.variable, source.units) as field:
            if field.months is None and len(set(numbers.values())) < len(files):
                raise InputError(f"{file.name} has no date; put its month's number in each file's name.")
            regrid = Regridder(field.lat, field.lon, geography.grid, geography.ocean)
            for step, values in enumerate(field.maps()):
                yield None if field.months is None else field.months[step], regrid(values)[geography.ocean]


def _calendar_means(dated: dict[np.datetime64, np.ndarray]) -> np.ndarray:
    by_month = pd.DataFrame(np.stack(list(dated.values()))).groupby(np.array(list(dated)).astype(int) % 12)
    return by_month.mean().reindex(range(12)).to_numpy(np.float32)


def read_year_of_observations(store: Store, inputs: Inputs, year: int) -> pd.DataFrame:
    in_year = [("time", ">=", pd.Timestamp(year, 1, 1)), ("time", "<", pd.Timestamp(year + 1, 1, 1))]
    return read_parquet(store, f"{inputs.observations}/observations.parquet", filters=in_year)
