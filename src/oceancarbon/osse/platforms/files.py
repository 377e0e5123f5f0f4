"""Platforms whose positions come from a file: a track, and a mask of observed cells."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.osse.platforms.routes import Logbook
from oceancarbon.osse.platforms.settings import FromFile, Mask, Platform, Track
from oceancarbon.osse.truth.timeline import CLIMATOLOGICAL_YEAR, Timeline
from oceancarbon.readers.grids import open_field
from oceancarbon.readers.socat import read_observations
from oceancarbon.simulation.variability import generator

_POSITION = ["time", "lat", "lon"]


def read_positions(platform: Platform, paths: Sequence[Path]) -> pd.DataFrame:
    """`time`, `lat`, `lon` and `vehicle`, in the platform's `years`.

    A mask's times are the starts of months. One without dates has the column `undated` too.
    """
    assert isinstance(platform, FromFile)
    tables = [
        _read_track(platform, path) if isinstance(platform, Track) else _read_mask(platform, path)
        for path in paths
    ]
    table = pd.concat(tables, keys=range(len(tables)), names=["file", None]).reset_index("file")
    if "undated" in table and (platform.years or table["undated"].isna().any()):
        raise InputError(
            f"{platform.file.name} has a mask without dates, which serves every year; remove `years`, and any "
            "dated file beside it."
        )
    if platform.years:
        table = table[table["time"].dt.year.between(*platform.years)]
    if table.empty:
        during = f" from {platform.years[0]} to {platform.years[1]}" if platform.years else ""
        raise InputError(f"{platform.file.name} holds no position{during}; check the file and `years`.")
    vehicles = table.groupby(["file", "cruise"], dropna=False).ngroup() if "cruise" in table else 0
    table = table.filter([*_POSITION, "undated"])
    return table.assign(vehicle=vehicles).sort_values(["vehicle", *_POSITION], ignore_index=True)


def _read_track(track: Track, path: Path) -> pd.DataFrame:
    table = track.file.read([path])
    if missing := [name for name in _POSITION if name not in table]:
        raise InputError(
            f"{path.name} has no column for {' and '.join(missing)} among {', '.join(map(str, table))}; name it in "
            f"its `file`, as in `columns: {{{missing[0]}: HEADING}}`."
        )
    blank = table[_POSITION].isna().any(axis=1)
    if blank.any() and track.off_ocean == "refuse":
        raise InputError(
            f"{path.name}: data row {blank.argmax() + 1} lacks a time or position; complete it, or set "
            "`off_ocean: skip` to drop such rows."
        )
    return table.assign(cruise=table.get("cruise", ""))[[*_POSITION, "cruise"]][~blank]


def _read_mask(mask: Mask, path: Path) -> pd.DataFrame:
    if mask.variable is None:
        return read_observations(path, options=mask.file.reading)[_POSITION]
    with open_field(path, "mask", mask.variable) as field:
        observed = [np.nonzero(values > 0) for values in field.maps()]
        months = field.months
        if months is None:
            months = np.datetime64(f"{CLIMATOLOGICAL_YEAR}-01") + np.arange(12).astype("timedelta64[M]")
            observed *= 12 // len(observed)
        rows, columns = np.hstack(observed)
        time = np.repeat(months, [len(each[0]) for each in observed]).astype("datetime64[s]")
        table = pd.DataFrame({"time": time, "lat": field.lat[rows], "lon": field.lon[columns]})
        return table.assign(undated=True) if field.months is None else table


def follow_track(track: Track, positions: pd.DataFrame, timeline: Timeline) -> list[Logbook]:
    """On a climatology, or with `every_year`, only the dates within the year count."""
    paths = []
    for _, rows in positions.groupby("vehicle"):
        time = rows["time"]
        if track.period:
            rows = rows[
                ~((time - time.iloc[0]) // pd.Timedelta(round(track.period * 86_400), "s")).duplicated()
            ]
            time = rows["time"]
        into_month = (time.dt.day - 1 + (time - time.dt.normalize()).dt.total_seconds() / 86_400).to_numpy()
        repeats = track.every_year or timeline.climatology
        years = np.unique(timeline.year)[:, None] if repeats else time.dt.year.to_numpy()[None]
        day = timeline.day_of(years, time.dt.month.to_numpy(), into_month).ravel()
        outside = ~timeline.covers(day)
        if outside.any() and not repeats and track.off_ocean == "refuse":
            raise InputError(
                f"{outside.sum():,} of its rows, the first on {time.iloc[outside.argmax()]:%Y-%m-%d}, lie outside "
                f"the truth's {timeline.describe()}; set `every_year: true` to sail it in the truth's years, or "
                "`off_ocean: skip`"
            )
        lat, lon = (np.tile(rows[name].to_numpy(float), len(years)) for name in ("lat", "lon"))
        paths.append(Logbook(day, lat, lon, np.repeat(np.arange(len(years)), len(rows))))
    return paths


def takes_one_year(timeline: Timeline) -> bool:
    """All of a mask's years at once would sample a truth of one year far too densely."""
    return timeline.span <= 366


def mask_year(positions: pd.DataFrame, seed: int, member: int) -> int:
    """Members take the mask's years in a shuffled order, and each year once before any comes again."""
    years = generator(seed, "years of the mask", 0).permutation(positions["time"].dt.year.unique())
    return int(years[member % len(years)])


def follow_mask(positions: pd.DataFrame, timeline: Timeline, year: int, rng: np.random.Generator) -> Logbook:
    """Each cell is seen at one random time of its month. A truth of a year or less takes only the mask's `year`."""
    time = positions["time"]
    if takes_one_year(timeline):
        positions = positions[time.dt.year == year]
        month = positions["time"].dt.month.to_numpy()
        years = timeline.year[0] + (month < timeline.month[0])
    elif "undated" in positions:
        positions = positions.merge(pd.Series(np.unique(timeline.year), name="year"), how="cross")
        years, month = positions["year"].to_numpy(), positions["time"].dt.month.to_numpy()
    else:
        years, month = time.dt.year.to_numpy(), time.dt.month.to_numpy()
    start, end = timeline.day_of(years, month), timeline.day_of(years, month + 1)
    day = start + rng.random(len(start)) * (end - start)
    return Logbook(
        day, positions["lat"].to_numpy(float), positions["lon"].to_numpy(float), 12 * years + month
    )
