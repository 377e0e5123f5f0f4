"""What a platform measures in a truth.

Chance enters through the seed, the member, the platform's name and the vehicle's number, and through nothing else.
So scenarios are paired: a platform gives the same samples whatever sails beside it.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.osse.platforms import files, routes
from oceancarbon.osse.platforms.floats import drift
from oceancarbon.osse.platforms.routes import Logbook
from oceancarbon.osse.platforms.settings import Float, Mask, Platform, Saildrone, Ship, Track
from oceancarbon.osse.truth.cells import LAND, place
from oceancarbon.osse.truth.layout import Layout, Truth
from oceancarbon.osse.truth.timeline import Timeline

MAX_POSITIONS = 20_000_000
"""Of one platform in one member."""
_COURSE, _SENSOR, _FAILURE = range(3)


@dataclass(frozen=True, eq=False)
class Samples:
    """One row for each track, step and cell, in order along each track."""

    step: np.ndarray
    cell: np.ndarray
    value: np.ndarray
    """The measured pCO2 in µatm."""
    day: np.ndarray
    track: np.ndarray
    """Numbers a vehicle, a ship's crossing or a mask's month, from 0."""

    def __len__(self) -> int:
        return len(self.step)

    @classmethod
    def join(cls, parts: Sequence["Samples"]) -> "Samples":
        columns = {field.name: [getattr(part, field.name) for part in parts] for field in fields(cls)}
        firsts = np.cumsum([0, *(part.track.max(initial=-1) + 1 for part in parts)])
        columns["track"] = [part.track + first for part, first in zip(parts, firsts, strict=False)]
        return cls(**{name: np.concatenate(column) for name, column in columns.items()})


def observe(name: str, platform: Platform, truth: Truth, positions: pd.DataFrame | None = None) -> Samples:
    """`positions` are those that `read_positions` gave, for a platform with a file."""
    timeline, parts = truth.layout.timeline, []
    for vehicle, (day, cell, voyage) in enumerate(visits(name, platform, truth, positions)):
        step = timeline.step_of(day)
        sensor = _generator(truth, name, vehicle, _SENSOR)
        bias = platform.bias + platform.bias_spread * sensor.standard_normal()
        value = truth.fields["pco2"][step, cell] + bias + platform.noise * sensor.standard_normal(len(day))
        kept = sensor.random(len(day)) >= platform.dropout
        kept &= _working(day, platform.failure, timeline, _generator(truth, name, vehicle, _FAILURE))
        track = np.unique(voyage[kept], return_inverse=True)[1]
        parts.append(Samples(step[kept], cell[kept], value[kept].astype(np.float32), day[kept], track))
    return Samples.join(parts)


def visits(
    name: str, platform: Platform, truth: Truth, positions: pd.DataFrame | None = None
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each vehicle: the day, cell and voyage of its first sample in each step and cell."""
    layout = truth.layout
    try:
        for path in paths(name, platform, truth, positions):
            serving = routes.in_service(platform, path.day, layout.timeline)
            day, lat, lon, voyage = (column[serving] for column in np.broadcast_arrays(*path))
            cell = layout.cells.locate(lat, lon)
            if platform.off_ocean == "refuse":
                _check_at_sea(lat, lon, cell, layout)
            at_sea = np.flatnonzero(cell >= 0)
            keys = voyage * layout.size + layout.timeline.step_of(day) * len(layout.cells) + cell
            first = at_sea[np.sort(np.unique(keys[at_sea], return_index=True)[1])]
            yield day[first], cell[first], voyage[first]
    except InputError as error:
        raise InputError(f"The platform {name!r}: {error}.") from None


def paths(
    name: str, platform: Platform, truth: Truth, positions: pd.DataFrame | None = None
) -> list[Logbook]:
    """Each vehicle's times and positions, before they are laid on the truth's cells."""
    timeline = truth.layout.timeline
    rngs = [_generator(truth, name, vehicle, _COURSE) for vehicle in range(platform.number)]
    if isinstance(platform, Track | Mask):
        assert positions is not None, "read_positions gives them"
        if isinstance(platform, Track):
            return files.follow_track(platform, positions, timeline)
        year = files.mask_year(positions, truth.seed, truth.member)
        return [files.follow_mask(positions, timeline, year, rngs[0])]

    days = timeline.span
    if isinstance(platform, Ship):
        days = routes.crossing_days(platform) * len(platform.months or range(12)) * len(set(timeline.year))
    if (count := platform.number * days / platform.period) > MAX_POSITIONS:
        raise InputError(
            f"it would sample {count:,.0f} times, and the limit is {MAX_POSITIONS:,}; "
            "lengthen `period` or lower `number`"
        )
    match platform:
        case Float():
            return drift(platform, truth.layout, truth.fields, rngs)
        case Ship():
            return [routes.sail_ship(platform, vehicle, timeline, rng) for vehicle, rng in enumerate(rngs)]
        case Saildrone():
            return [routes.zigzag(platform, timeline, rng) for rng in rngs]
        case _:
            return [routes.keep_station(platform, vehicle, timeline, rng) for vehicle, rng in enumerate(rngs)]


def _generator(truth: Truth, name: str, vehicle: int, purpose: int) -> np.random.Generator:
    return np.random.default_rng([truth.seed, truth.member, zlib.crc32(name.encode()), vehicle, purpose])


def _working(day: np.ndarray, failure: float, timeline: Timeline, rng: np.random.Generator) -> np.ndarray:
    year, elapsed = np.divmod(timeline.years_since_start(day), 1)
    chance, moment = rng.random((timeline.year[-1] - timeline.first_year + 2, 2))[year.astype(int)].T
    return (chance >= failure) | (elapsed < moment)


def _check_at_sea(lat: np.ndarray, lon: np.ndarray, cell: np.ndarray, layout: Layout) -> None:
    if (cell >= 0).all():
        return
    first = (cell < 0).argmax()
    cells = layout.cells
    where = (
        "runs over land"
        if cell[first] == LAND
        else f"leaves the truth (latitudes {cells.lat.min():.1f} to {cells.lat.max():.1f}, "
        f"longitudes {cells.lon.min():.1f} to {cells.lon.max():.1f})"
    )
    raise InputError(
        f"its track {where} at {place(lat[first], lon[first])}; move it, or set `off_ocean: skip` to drop such samples"
    )
