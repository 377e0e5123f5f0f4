"""Monthly means of surface CO2 by cell, as rows from which DIC can be derived."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.interior.config import INPUTS, SurfaceSource
from oceancarbon.interior.models.bottles import Sieve, decimal_years, out_of_range
from oceancarbon.learning.folds import folds_by_year
from oceancarbon.readers.files import format_of, naming, unpacked
from oceancarbon.readers.headings import candidates, stem
from oceancarbon.readers.raw import as_rows, from_dataset, open_dataset
from oceancarbon.readers.sphere import wrap_longitude
from oceancarbon.readers.tables import standard_table
from oceancarbon.seawater.gas import fugacity_factor
from oceancarbon.surface.config import Station

PCO2_RANGE = (50, 1000)

_QUANTITIES = {"co2": "[fp]co2", "temperature": "(sst|temperature|temp)", "salinity": "(sss|salinity|sal)"}
# SOCAT's headings, such as valid_sst_std_weighted_month, and plain ones such as sst_sd.
_MEAN, _SPREAD = "(valid)?{}avew(eigh)?t(e)?d(month)?", "(valid)?{}(std|sd|stdev)(w(eigh)?t(e)?d)?(month)?"
_STEPS_AT_ONCE = 24
_SAME_VOYAGE_DEGREES = 5
_STATION_DEGREES = 1.0


def read_surface(
    source: SurfaceSource,
    files: list[Path],
    from_atlas: Callable[[pd.DataFrame], pd.DataFrame],
    stations: Iterable[Station],
    seed: int,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Rows with `pco2` and the inputs. Temperature and salinity are the source's, and the rest the atlas's."""
    parts: list[pd.DataFrame] = []
    for file in files:
        with naming(file.name):
            parts += map(_standard, _tables(source, file))
    sieve = Sieve(pd.concat(parts, ignore_index=True))
    sieve.require("time", "lat", "lon", "temperature", "salinity", "pco2")
    spreads = [name for name in _QUANTITIES if sieve.table[f"{name}_spread"].notna().any()]
    for name in spreads:
        limit = getattr(source.spread, name)
        sieve.drop(sieve.table[f"{name}_spread"] > limit, f"a spread of {name} above {limit:g}")
    sieve.drop(
        out_of_range(sieve.table).any(axis=1) | ~sieve.table["pco2"].between(*PCO2_RANGE), "out of range"
    )
    near = pd.Series(False, sieve.table.index)
    for station in stations:
        east = wrap_longitude(sieve.table["lon"] - station.lon)
        near |= np.maximum(east.abs(), (sieve.table["lat"] - station.lat).abs()) <= _STATION_DEGREES
    sieve.drop(near, "beside a station")
    sieve.table = sieve.table.join(from_atlas(sieve.table)[list(INPUTS[2:])])
    sieve.drop(sieve.table["oxygen"].isna(), "outside the atlas")
    rank = pd.Series(np.random.default_rng(seed).permutation(len(sieve.table)), sieve.table.index)
    sieve.drop(rank >= source.rows, f"beyond the sample of {source.rows:,}")
    if sieve.table.empty:
        raise InputError(
            f"No row of {source.name} is usable ({sieve.explain()}); correct or leave out `surface`."
        )
    rows = sieve.table[["time", "lat", "lon", "depth", *INPUTS, "pco2"]].reset_index(drop=True)
    return rows.assign(year=decimal_years(rows)), sieve.counts() | {"spreads_given": spreads}


def surface_folds(cells: pd.DataFrame, bottles: pd.DataFrame, folds: int) -> pd.DataFrame:
    """`fold`, in which a cell is scored, and `barred`, a bit for each fold that must not be fitted to it.

    Ships measure surface CO2 between their casts, so a cell is withheld with every cruise nearby in its month.
    """

    def box(table: pd.DataFrame) -> pd.Series:
        month = table["time"].to_numpy().astype("datetime64[M]").astype(np.int64)
        row, column = ((table[name].to_numpy() + 180) // _SAME_VOYAGE_DEGREES for name in ("lat", "lon"))
        return pd.Series((month * 1000 + row.astype(int)) * 1000 + column.astype(int))

    fold = folds_by_year(cells["time"].dt.year, folds)
    barred, own, sampled = 1 << fold.astype(np.int32), box(cells), box(bottles)
    for number in range(folds):
        barred |= own.isin(sampled[bottles["fold"].to_numpy() == number]).to_numpy(np.int32) << number
    return cells.assign(fold=fold, barred=barred)


def _tables(source: SurfaceSource, file: Path) -> Iterator[pd.DataFrame]:
    """SOCAT's NetCDF file is nearly empty and several GB, so it is read a few months at a time."""
    if format_of(file) != "netcdf":
        yield source.read([file])
        return
    with unpacked(file) as plain, open_dataset(plain, "netcdf4") as dataset:
        known = candidates(list(map(str, dataset.variables)), source.reading)
        gas = (known.get("fco2") or known.get("pco2") or [""])[0]
        if not gas or dataset[gas].ndim < 3:
            yield source.read([file])
            return
        ours = {heading for headings in known.values() for heading in headings}
        wanted = [name for name in dataset.data_vars if name in ours or _is_statistic(str(name))]
        time = dataset[gas].dims[0]
        for first in range(0, dataset.sizes[time], _STEPS_AT_ONCE):
            slab = dataset[wanted].isel({time: slice(first, first + _STEPS_AT_ONCE)}).load()
            raw = as_rows(from_dataset(slab, lazy=False), source.reading)
            if len(observed := raw.data[raw.data[gas] > -1e30]):
                yield standard_table(replace(raw, data=observed.reset_index(drop=True)), source.reading)


def _is_statistic(heading: str) -> bool:
    forms = (form.format(quantity) for form in (_MEAN, _SPREAD) for quantity in _QUANTITIES.values())
    return any(re.fullmatch(form, stem(heading)) for form in forms)


def _standard(table: pd.DataFrame) -> pd.DataFrame:
    def matching(form: str, name: str) -> pd.Series | None:
        pattern = form.format(_QUANTITIES[name])
        return next((table[heading] for heading in table if re.fullmatch(pattern, stem(heading))), None)

    columns = {name: table.get(name) for name in ("time", "lat", "lon")}
    for name, at_surface in (("temperature", "sst"), ("salinity", "sss")):
        columns[name] = table.get(at_surface, table.get(name, matching(_MEAN, name)))
    columns["fco2 or pco2"] = table.get("pco2", table.get("fco2"))
    if absent := [name for name, column in columns.items() if column is None]:
        raise InputError(f"it has no {' and no '.join(absent)}; add it, or name its heading under `columns`")
    rows = pd.DataFrame(columns).rename(columns={"fco2 or pco2": "pco2"}).assign(depth=0.0)
    if "pco2" not in table:
        rows["pco2"] /= fugacity_factor(rows["temperature"])
    for name in _QUANTITIES:
        spread = matching(_SPREAD, name)
        rows[f"{name}_spread"] = np.nan if spread is None else spread
    return rows
