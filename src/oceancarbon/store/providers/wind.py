"""Hourly wind and pressure, such as ERA5's, reduced to monthly moments where they lie."""

import tempfile
import uuid
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers.units import UNITS, convert
from oceancarbon.store.holdings import Holding, keep
from oceancarbon.store.location import Store, concurrently
from oceancarbon.store.pieces import Piece, Result, RunPieces, digest
from oceancarbon.store.providers.delivery import Answer, Delivery
from oceancarbon.store.providers.origins import Origin, WindMoments, identity
from oceancarbon.store.providers.periods import add_months
from oceancarbon.store.providers.remote_zarr import open_zarr, require_variables

METHOD = 1
"""Raise it when the means change. The code's version has no say, or each release would fetch them all again."""
MAX_MISSING_SHARE = 0.1
_HOURS_AT_ONCE = 16


def coverage(dataset: xr.Dataset, moments: WindMoments, origin: Origin) -> tuple[str, str]:
    """The last whole month of final data, and of any. ARCO's time axis runs decades past both."""
    require_variables(dataset, ["time", moments.u, moments.v, moments.pressure], origin)
    final = dataset.attrs.get("valid_time_stop", dataset["time"].values[-1])
    days = pd.Timestamp(final), pd.Timestamp(dataset.attrs.get("valid_time_stop_era5t", final))
    ends = [add_months(f"{day + pd.Timedelta(days=1):%Y-%m}", -1) for day in days]
    return ends[0], max(ends)


def deliver_moments(store: Store, origin: Origin, moments: WindMoments, run: RunPieces) -> Delivery:
    visit = uuid.uuid4().hex
    dataset = _opened(origin, visit)
    final, released = coverage(dataset, moments, origin)
    wanted = [month for month in origin.months() if month not in origin.layout.lacks]
    keys = {month: digest(identity(origin.url), moments, METHOD, month) for month in wanted}
    before = dict(zip(wanted, concurrently(partial(Holding.read, store), keys.values()), strict=True))

    def is_outdated(month: str) -> bool:
        held = before[month]
        if held is None or (month <= final and not held.settled):
            return True
        return any(True for _ in _hours(dataset, moments, pd.DatetimeIndex(held.missing_hours)))

    outdated = [month for month in wanted if month <= released and is_outdated(month)]
    # The records say what is done, so these pieces are named anew in each run.
    pieces = [
        Piece.keyed(
            "reduce",
            (visit, month),
            partial(_reduce, origin, moments, visit, month, month <= final, keys[month]),
        )
        for month in outdated
    ]
    if pieces:
        run(f"Reduce {origin.name} to months", pieces)
    now = before | {month: Holding.read(store, keys[month]) for month in outdated}

    delivery = Delivery(origin)
    answers = delivery.add_series([Answer(before[month], now[month], month) for month in wanted])
    held = {answer.period: answer.now for answer in answers if answer.now}
    delivery.note_months("preliminary", [month for month in held if not held[month].settled])
    if gaps := {month: len(held[month].missing_hours) for month in held if held[month].missing_hours}:
        delivery.note_months(f"without {sum(gaps.values())} of the hours sampled", list(gaps))
    delivery.note_months("not released yet", wanted[len(answers) :])
    return delivery


@lru_cache(maxsize=1)
def _opened(origin: Origin, visit: str) -> xr.Dataset:
    """A worker reduces many months in one run, but must not serve the next from old metadata."""
    return open_zarr(origin)


def _hours(
    dataset: xr.Dataset, moments: WindMoments, hours: pd.DatetimeIndex
) -> Iterator[tuple[pd.Timestamp, np.ndarray, np.ndarray, np.ndarray]]:
    """Each hour that has all of u, v (m/s) and pressure (hPa)."""
    hours = hours[dataset.indexes["time"].get_indexer(hours) >= 0] if len(hours) else hours
    for first in range(0, len(hours), _HOURS_AT_ONCE):
        some, fields = hours[first : first + _HOURS_AT_ONCE], []
        for name, ours in ((moments.u, "wind"), (moments.v, "wind"), (moments.pressure, "slp")):
            try:
                values = dataset[name].sel(time=some).transpose("time", ...).values
            except RuntimeError:
                raise InputError(f"A chunk of {name} near {some[0]} is damaged; tell its provider.") from None
            fields.append(convert(values, dataset[name].attrs.get("units", ""), ours))
        for hour, u, v, pressure in zip(some, *fields, strict=True):
            if all(np.isfinite(field).any() for field in (u, v, pressure)):
                yield hour, u, v, pressure


def _reduce(
    origin: Origin, moments: WindMoments, visit: str, month: str, final: bool, key: str, store: Store, _: str
) -> Result:
    """Keep the month's means and their record, unless too many of its hours are missing."""
    dataset = _opened(origin, visit)
    template = dataset[moments.u].isel(time=0, drop=True)
    wanted = pd.date_range(month, add_months(month, 1), freq=f"{moments.every_hours}h", inclusive="left")
    sums, seen = {name: np.zeros(template.shape) for name in ("wind_moment2", "wind", "slp")}, []
    for hour, u, v, pressure in _hours(dataset, moments, wanted):
        # Gas exchange goes with the mean of the square, which is well above the square of the mean.
        square = u * u + v * v
        sums["wind_moment2"] += square
        sums["wind"] += np.sqrt(square)
        sums["slp"] += pressure
        seen.append(hour)
    missing = [hour.isoformat() for hour in wanted.difference(pd.DatetimeIndex(seen))]
    if len(missing) <= MAX_MISSING_SHARE * len(wanted):
        means = xr.Dataset(
            {
                name: (
                    ("time", *template.dims),
                    (total / len(seen)).astype(np.float32)[None],
                    {"units": UNITS[name]},
                )
                for name, total in sums.items()
            },
            {
                "time": wanted[:1],
                **{name: (name, template[name].values, template[name].attrs) for name in template.dims},
            },
            {"hours_averaged": len(seen), "hours_missing": len(missing)},
        )
        with tempfile.TemporaryDirectory(prefix="oceancarbon-") as scratch:
            file = Path(scratch, f"moments_{month}.nc")
            means.to_netcdf(
                file, engine="netcdf4", encoding={name: {"zlib": True, "complevel": 1} for name in sums}
            )
            Holding(keep(store, [file]), {}, settled=final, missing_hours=missing).write(store, key)
    return {"hours_missing": len(missing)}
