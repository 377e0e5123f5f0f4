"""A gridded source's monthly series at a station."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.readers.grids import Field, open_field
from oceancarbon.readers.sphere import wrap_longitude
from oceancarbon.stations.samples import AT_THE_SURFACE
from oceancarbon.surface.config import DriverSource

_WINDOW = 4
"""Cells along each side, so that a coastal station still finds water."""


def series_at(
    name: str, sources: Sequence[tuple[DriverSource, list[Path]]], lat: float, lon: float, time: pd.Series
) -> pd.Series:
    """In the months of `time`. A later source wins, and an earlier is shifted to agree where both have data."""
    months, spliced = pd.DatetimeIndex(time), pd.Series(np.nan, time.index)
    for source, files in reversed(sources):
        parts = []
        for file in files:
            with open_field(file, AT_THE_SURFACE.get(name, name), source.variable, source.units) as field:
                parts.append(_in_months(_near(field, lat, lon), field.months))
        dated = pd.concat(parts).groupby(level=0).mean()
        if isinstance(dated.index, pd.DatetimeIndex) and source.climatology:
            dated = dated.groupby(dated.index.month).mean()
        values = dated.reindex(
            months if isinstance(dated.index, pd.DatetimeIndex) else months.month
        ).to_numpy()
        spliced = spliced.fillna(pd.Series(values + np.nan_to_num((spliced - values).mean()), time.index))
    if spliced.isna().all():
        raise InputError(
            f"the gridded {name} has no value near {lat:g}°N {lon:g}°E from {months[0]:%Y-%m} to "
            f"{months[-1]:%Y-%m}; check the position, with longitude positive east, and the source's years"
        )
    return spliced


def _in_months(values: np.ndarray, months: np.ndarray | None) -> pd.Series:
    if months is None:
        return pd.Series(np.broadcast_to(values, 12), range(1, 13))
    return pd.Series(values, pd.DatetimeIndex(months.astype("datetime64[s]")))


def _near(field: Field, lat: float, lon: float) -> np.ndarray:
    """Each step's mean of the wet cells around the position, weighted steeply towards the nearest."""
    offsets, chosen = {"lat": field.lat - lat, "lon": wrap_longitude(field.lon - lon)}, {}
    for axis, offset in offsets.items():
        chosen[axis] = np.sort(np.argsort(np.abs(offset))[:_WINDOW])
        offsets[axis] = offset[chosen[axis]] if len(offset) > 1 else np.zeros(1)
        if np.abs(offsets[axis]).min() > np.ptp(offsets[axis]) / 2:
            return np.full(len(field.data), np.nan)
    maps = np.array(list(replace(field, data=field.data.isel(chosen)).maps()), float)
    squared = offsets["lat"][:, None] ** 2 + (offsets["lon"] * np.cos(np.radians(lat))) ** 2
    weights = np.isfinite(maps) / (squared + 1e-6) ** 2
    with np.errstate(invalid="ignore"):
        return np.nansum(maps * weights, axis=(1, 2)) / weights.sum(axis=(1, 2))
