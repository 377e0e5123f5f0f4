"""Floats, which go where chance or the truth's currents take them."""

from collections.abc import Mapping, Sequence

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.osse.platforms.routes import KM_PER_DEGREE, Logbook, sampling_days
from oceancarbon.osse.platforms.settings import Float
from oceancarbon.osse.truth.cells import LAND, OUTSIDE
from oceancarbon.osse.truth.layout import Layout

_WALK_DAYS = 10.0
_KM_PER_DAY = 86.4
# A drifter's step carries it, at this speed in m/s, across one cell.
_BRISK_CURRENT = 0.3


def drift(
    floats: Float, layout: Layout, fields: Mapping[str, np.ndarray], rngs: Sequence[np.random.Generator]
) -> list[Logbook]:
    """A float's course does not depend on how often it samples. Without currents in `fields`, a drifter stays put."""
    timeline = layout.timeline
    start = _launch(floats, layout, rngs)
    schedules = [sampling_days(floats.period, timeline, rng) for rng in rngs]
    if floats.drift == "walk":
        step, course = _WALK_DAYS, _walk(floats, layout, start, rngs)
    else:
        step = float(
            np.clip(np.sqrt(np.median(layout.cells.area)) / 1000 / (_BRISK_CURRENT * _KM_PER_DAY), 0.5, 10)
        )
        course = _follow_currents(layout, fields, start, step) if "u" in fields else np.array([start, start])

    paths = []
    for number, day in enumerate(schedules):
        elapsed = (day - timeline.edges[0]) / step
        before = np.minimum(elapsed.astype(int), len(course) - 2)
        here, there = course[before, :, number].T, course[before + 1, :, number].T
        between = here + (elapsed - before) * (there - here)
        relaunched = (there == start[:, number, None]).all(axis=0)
        # The straight line between two good positions may cut a cape or a bend of the front.
        strays = relaunched | (layout.cells.locate(*between) < 0)
        if floats.drift == "walk":
            strays |= _is_north(layout, between) != _is_north(layout, here)
        paths.append(Logbook(day, *np.where(strays, here, between)))
    return paths


def _launch(floats: Float, layout: Layout, rngs: Sequence[np.random.Generator]) -> np.ndarray:
    """Latitudes and longitudes, as (2, floats)."""
    cells = layout.cells
    if floats.side and layout.front is None:
        raise InputError(
            f"it is to stay {floats.side} of the front, and the truth has none; give the truth a `front`"
        )
    places = np.array([[floats.start.lat], [floats.start.lon]] if floats.start else [cells.lat, cells.lon])
    weight = np.ones(1) if floats.start else cells.area
    if floats.launch:
        weight = weight * floats.launch.holds(*places)
    if floats.side:
        weight = weight * (_is_north(layout, places) == (floats.side == "north"))
    if not weight.any():
        where = "`start` is not" if floats.start else "`launch` box holds no cell"
        side = f" {floats.side} of the front" if floats.side else ""
        raise InputError(f"its {where} in the truth's ocean{side}; move it")
    return places[
        :, np.searchsorted(np.cumsum(weight), [rng.random() * weight.sum() for rng in rngs], "right")
    ]


def _is_north(layout: Layout, position: np.ndarray) -> np.ndarray:
    return position[0] > layout.front(position[1]) if layout.front else np.ones(position.shape[1], bool)


def _moved(position: np.ndarray, north_km: np.ndarray, east_km: np.ndarray) -> np.ndarray:
    lat, lon = position
    east = east_km / np.maximum(np.cos(np.radians(lat)), 0.02)
    return np.array([np.clip(lat + north_km / KM_PER_DEGREE, -89.9, 89.9), lon + east / KM_PER_DEGREE])


def _walk(
    floats: Float, layout: Layout, start: np.ndarray, rngs: Sequence[np.random.Generator]
) -> np.ndarray:
    """A step onto land, over the front or out of the truth is mirrored north to south, and failing that left out."""
    steps = int(layout.timeline.span // _WALK_DAYS) + 1
    moves = floats.wander * np.stack([rng.standard_normal((steps, 2)) for rng in rngs], axis=-1)
    moves[:, 1] += floats.eastward * _KM_PER_DAY * _WALK_DAYS
    side, course = _is_north(layout, start), [start]
    launched = layout.cells.locate(*start) >= 0
    for north, east in moves:
        position, gone = course[-1], launched & (east * floats.eastward > 0)
        for tried in (_moved(position, -north, east), _moved(position, north, east)):
            cell = layout.cells.locate(*tried)
            position = np.where(launched & (cell >= 0) & (_is_north(layout, tried) == side), tried, position)
            gone &= cell == OUTSIDE
        course.append(np.where(gone, start, position))
    return np.array(course)


def _follow_currents(
    layout: Layout, fields: Mapping[str, np.ndarray], start: np.ndarray, step: float
) -> np.ndarray:
    """By the midpoint rule, with the current of the nearest cell. A float waits where it would run aground."""
    timeline, cells = layout.timeline, layout.cells

    def carried(position: np.ndarray, cell: np.ndarray, day: float, days: float) -> np.ndarray:
        north, east = (
            fields[name][timeline.step_of(day), cell] * (_KM_PER_DAY * days) for name in ("v", "u")
        )
        return _moved(position, north, east)

    home = cell = cells.locate(*start)
    course = [start]
    for day in np.arange(timeline.edges[0], timeline.edges[-1], step):
        position = course[-1]
        halfway = cells.locate(*carried(position, cell, day, step / 2))
        ahead = carried(position, np.where(halfway >= 0, halfway, cell), day + step / 2, step)
        reached = cells.locate(*ahead)
        stays, leaves = (reached == LAND) | (home < 0), reached == OUTSIDE
        course.append(np.where(stays, position, np.where(leaves, start, ahead)))
        cell = np.where(stays, cell, np.where(leaves, home, reached))
    return np.array(course)
