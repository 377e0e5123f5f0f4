"""Staged files to analysis-ready data on the product's grid. Each function is the work of one piece."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers.grids import Field, open_field
from oceancarbon.readers.regrid import Grid, Regridder, join_labels, join_tiles
from oceancarbon.readers.socat import read_observations
from oceancarbon.readers.units import UNITS
from oceancarbon.store.formats import read_arrays, read_parquet, write_arrays, write_parquet
from oceancarbon.store.location import Store, concurrently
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
    origins, tables = locate(config.sources(), config.catalog, config.since), 1 + len(config.stations)
    for origin in origins:
        check_present(origin)
    for (name, source), origin in zip(config.gridded_sources(), origins[tables:], strict=True):
        if origin.is_plain:
            with fetch(origin) as files, _open(files[0], name, source) as field:
                next(field.maps())


def _open(file: Path, name: str, source: GriddedSource) -> AbstractContextManager[Field]:
    date_order = source.date_order if isinstance(source, DriverSource) else None
    return open_field(file, name, source.variable, source.units, date_order)


def _fingerprint(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:24]


def ingest_geography(
    grid: Grid,
    elevation: tuple[GriddedSource, Staged],
    regions: tuple[RegionSource, Staged] | None,
    store: Store,
    folder: str,
) -> Result:
    def maps(name: str, source: GriddedSource, staged: Staged) -> Iterator[tuple[Regridder, np.ndarray]]:
        with staged.files(store) as files:
            for file in files:
                with _open(file, name, source) as field:
                    yield Regridder(field.lat, field.lon, grid), next(field.maps())

    region = None
    if regions:
        codes = list(regions[0].names)
        named = (
            (regrid, np.where(np.isin(values, codes), values, np.nan))
            for regrid, values in maps("region", *regions)
        )
        region = np.nan_to_num(join_labels(named, regions[1].name))
    geography = Geography.from_maps(join_tiles(maps("elevation", *elevation), elevation[1].name), region)
    geography.save(store, folder)
    return {"content": _fingerprint(geography.ocean, geography.elevation, geography.region)}


def ingest_observations(
    geography_folder: str, source: ObservationSource, staged: Staged, store: Store, folder: str
) -> Result:
    """One row for each observed ocean cell and month, with `cell`, its place in the vector of ocean cells."""
    geography = Geography.load(store, geography_folder)
    with staged.files(store) as files:
        table = pd.concat(
            read_observations(file, geography.grid.resolution, source.reading) for file in files
        )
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
        by_file = {file.name: _regrid(file, name, source, geography) for file in files}
    return _write_field(geography, name, source, staged, by_file, store, folder)


def regrid_file(
    geography_folder: str, name: str, source: DriverSource, staged: Staged, store: Store, folder: str
) -> Result:
    """One file of a source that has several, so that the others need not be read when it changes."""
    with staged.files(store) as [file]:
        regridded = _regrid(file, name, source, Geography.load(store, geography_folder))
    write_arrays(store, f"{folder}/steps.npz", regridded)
    return {}


def join_files(
    geography_folder: str,
    name: str,
    source: DriverSource,
    staged: Staged,
    regridded: list[str],
    store: Store,
    folder: str,
) -> Result:
    """As `ingest_driver`, from the folders that `regrid_file` wrote."""
    arrays = concurrently(lambda part: read_arrays(store, f"{part}/steps.npz"), regridded)
    by_file = dict(zip(staged.sha256, arrays, strict=True))
    return _write_field(Geography.load(store, geography_folder), name, source, staged, by_file, store, folder)


def _regrid(file: Path, name: str, source: DriverSource, geography: Geography) -> dict[str, np.ndarray]:
    """`cells` has a row for each step, and `months` its date or NaT."""
    with _open(file, name, source) as field:
        regrid = Regridder(field.lat, field.lon, geography.grid, geography.ocean)
        cells = np.empty((len(field.data), len(geography.area)), np.float32)
        for step, values in enumerate(_with_zeros(field) if source.blank_is_zero else field.maps()):
            cells[step] = regrid(values)[geography.ocean]
        return {
            "cells": cells,
            "months": np.full(len(cells), "NaT", "datetime64[M]") if field.months is None else field.months,
        }


def _with_zeros(field: Field) -> Iterator[np.ndarray]:
    """Otherwise a cell at the ice edge would be the mean of its icy parts alone. Land is blank too, but all year.

    The first year tells them apart, so that a new month changes no earlier one.
    """
    at_sea = np.any([np.isfinite(values) for values in islice(field.maps(), 12)], axis=0)
    for values in field.maps():
        yield np.where(np.isnan(values) & at_sea & np.isfinite(values).any(), 0, values)


def _in_order(by_file: dict[str, dict[str, np.ndarray]]) -> Iterator[tuple[np.datetime64, np.ndarray]]:
    # Undated files are the months of a climatology, and only their names say which.
    numbers = {file: tuple(map(int, re.findall(r"\d+", file))) for file in by_file}
    for file in sorted(by_file, key=numbers.__getitem__):
        months = by_file[file]["months"]
        if np.isnat(months).any() and len(set(numbers.values())) < len(by_file):
            raise InputError(f"{file} has no date; put its month's number in each file's name.")
        yield from zip(months, by_file[file]["cells"], strict=True)


def _write_field(
    geography: Geography,
    name: str,
    source: DriverSource,
    staged: Staged,
    by_file: dict[str, dict[str, np.ndarray]],
    store: Store,
    folder: str,
) -> Result:
    steps = list(_in_order(by_file))
    if not any(np.isfinite(cells).any() for _, cells in steps):
        raise InputError(f"{staged.name} holds no value of {name} at sea; check `variable`.")
    dated = {month: cells for month, cells in steps if not np.isnat(month)}
    # A server that is asked for a month that it lacks may send its neighbour again.
    agree = all(
        month in dated and np.array_equal(dated[month], cells, equal_nan=True) for month, cells in steps
    )
    if not (agree if dated else len(steps) in (1, 12)):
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


def _calendar_means(dated: dict[np.datetime64, np.ndarray]) -> np.ndarray:
    by_month = pd.DataFrame(np.stack(list(dated.values()))).groupby(np.array(list(dated)).astype(int) % 12)
    return by_month.mean().reindex(range(12)).to_numpy(np.float32)


def read_year_of_observations(store: Store, inputs: Inputs, year: int) -> pd.DataFrame:
    in_year = [("time", ">=", pd.Timestamp(year, 1, 1)), ("time", "<", pd.Timestamp(year + 1, 1, 1))]
    return read_parquet(store, f"{inputs.observations}/observations.parquet", filters=in_year)
