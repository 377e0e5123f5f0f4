"""From a model's time stamps to the periods that they stand for."""

import re
from collections.abc import Sequence

import cftime
import numpy as np
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.osse.truth.timeline import CLIMATOLOGICAL_YEAR, Timeline, day_unit, month_starts

_EPOCH = re.compile(r"\s*(\w+) since (\d+)-(\d+).*")
_SHORTEST_MONTH, _LONGEST_MONTH = 27.9, 31.1


def is_dated(axis: xr.DataArray) -> bool:
    return bool(_EPOCH.fullmatch(str(axis.attrs.get("units", ""))))


def read_timeline(axes: Sequence[tuple[xr.Dataset, str]], stamps: str | None) -> tuple[Timeline, np.ndarray]:
    """The steps of the named time axes, laid end to end, and the order that sorts them."""
    first = axes[0][0][axes[0][1]]
    if not is_dated(first) or "climatology" in first.attrs:
        values = np.concatenate([dataset[name].values for dataset, name in axes])
        if len(values) != 12 or len(set(values)) != 12:
            raise InputError(f"{first.name} has {len(values)} steps and no dates; give it CF time units")
        return Timeline.monthly(CLIMATOLOGICAL_YEAR, CLIMATOLOGICAL_YEAR, climatology=True), np.argsort(
            values
        )

    calendar = str(first.attrs.get("calendar", "standard")).lower()
    # These differ only before 1582, where no model means the Julian calendar.
    calendar = "proleptic_gregorian" if calendar in ("standard", "gregorian") else calendar
    read = [_dates(dataset, name, calendar) for dataset, name in axes]
    dates = np.concatenate([dates for dates, _ in read])
    if len(dates) < 2:
        raise InputError("it has one time step; a truth needs a series")
    first_year = min(dates).year - 1
    days = np.asarray(cftime.date2num(dates, day_unit(first_year), calendar, has_year_zero=True), float)
    order = np.argsort(days, kind="stable")
    dates, days = dates[order], days[order]
    gaps = np.diff(days)
    step = float(np.median(gaps))
    if not gaps.all():
        raise InputError(
            f"it has {dates[gaps.argmin()]} twice; narrow the pattern of files, or if they are different members "
            "write {member} in the URL"
        )
    if step > _LONGEST_MONTH:
        raise InputError(f"its steps are {step:.0f} days long; a truth needs months or less")
    stamps = "middle" if all(bounded for _, bounded in read) else stamps or _guess_stamps(dates, step)

    if step >= _SHORTEST_MONTH and (
        calendar == "360_day" or not np.allclose(gaps[:12], step) or len(gaps) < 3
    ):
        starts = month_starts(first_year, dates[-1].year - first_year + 2, calendar)
        months = np.searchsorted(starts, days - 15 * (stamps == "end"), "right") - 1
        broken, edges = np.diff(months) != 1, starts[months[0] : months[-1] + 2]
    else:
        middles = days + step * {"start": 0.5, "middle": 0, "end": -0.5}[stamps]
        # A leap day may be left out, or added to a step.
        broken = abs(gaps - step) > (1.01 if step >= 1 else step / 2)
        edges = np.r_[middles[0] - step / 2, (middles[:-1] + middles[1:]) / 2, middles[-1] + step / 2]
    if broken.any():
        at = broken.argmax()
        raise InputError(
            f"its steps jump from {dates[at]} to {dates[at + 1]}; supply what is missing between them"
        )
    return Timeline(first_year, edges, calendar), order


def _dates(dataset: xr.Dataset, name: str, calendar: str) -> tuple[np.ndarray, bool]:
    """The middles of the steps where the file tells them, else its stamps; and which of the two."""
    axis = dataset[name]
    offsets, bounded = axis.values.astype(float), False
    unit = str(axis.attrs.get("units", ""))
    if (bounds := axis.attrs.get("bounds")) in dataset.variables and dataset[bounds].ndim == 2:
        spans = dataset[bounds].transpose(name, ...).values.astype(float)
        if bounded := bool((abs(spans) < 1e30).all() and (spans[:, 1] > spans[:, 0]).all()):
            offsets = spans.mean(axis=1)
            # Pangeo's copies of CMIP6 often count the bounds from an epoch of their own.
            unit = own if _EPOCH.fullmatch(own := str(dataset[bounds].attrs.get("units"))) else unit
    try:
        epoch = _EPOCH.fullmatch(unit)
        if epoch is None or not np.isfinite(offsets).all():
            raise ValueError("a time is blank, or has no unit")
        if epoch[1].lower() in ("month", "months"):
            months = 12 * int(epoch[2]) + int(epoch[3]) - 1 + np.floor(offsets).astype(int)
            dates = [
                cftime.datetime(n // 12, n % 12 + 1, 15, calendar=calendar, has_year_zero=True)
                for n in months
            ]
            return np.array(dates), True
        return cftime.num2date(offsets, unit, calendar, has_year_zero=True), bounded
    except (ValueError, OverflowError) as error:
        raise InputError(f"cannot read its times in {unit!r} ({error}); give CF time units") from None


def _guess_stamps(dates: np.ndarray, step: float) -> str:
    """A stamp at midnight may open its period or, as in CESM, close it. A run of whole years shows which."""
    first, last = dates[0], dates[-1]
    monthly = step >= _SHORTEST_MONTH
    if first.hour or (monthly and any(date.day != 1 for date in dates)):
        return "middle"
    if (last.month, last.day) == (1, 1) and abs(first.dayofyr - 1 - step) < 3.5 * monthly + 0.1:
        return "end"
    if not monthly or first.month == 1:
        return "start"
    raise InputError(
        f"its months are dated on the 1st, from {first.strftime('%Y-%m')} on, without bounds, so each may be the month "
        "that begins or (as in CESM) the one that ends; set `stamps: start` or `stamps: end`"
    )
