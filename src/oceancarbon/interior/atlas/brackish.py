"""Enclosed seas whose alkalinity comes from their rivers, which no model of the ocean's bottles can know."""

import numpy as np

from oceancarbon.interior.atlas.grid import Cells
from oceancarbon.interior.atlas.reconcile import Water

_SEAS = {
    "Baltic Sea": (9, 31, 53, 66.5),
    "Black Sea": (26.5, 42, 40, 48),
    "Caspian Sea": (46, 56, 36, 48),
}
"""West, east, south and north. Salinity tells each from the open sea in its box."""
_BRACKISH_BELOW = 25


def without_brackish_seas(cells: Cells, water: Water) -> tuple[Cells, Water, list[str]]:
    """The other cells, their water, and the names of the seas that were found."""
    lat, lon = cells.axes.lat[:, None], cells.axes.lon
    brackish = cells.spread(water["salinity"])[0] < _BRACKISH_BELOW
    seas = {
        name: brackish & (west < lon) & (lon < east) & (south < lat) & (lat < north)
        for name, (west, east, south, north) in _SEAS.items()
    }
    wet = cells.wet & ~np.any(list(seas.values()), axis=0)
    kept = wet[cells.wet]
    found = [name for name, columns in seas.items() if columns.any()]
    return Cells(cells.axes, wet), {name: values[kept] for name, values in water.items()}, found
