"""A truth's ocean cells, on a regular or a curvilinear grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from oceancarbon.readers.sphere import EARTH_RADIUS_M, unit_vectors, wrap_longitude

LAND, OUTSIDE, REPEATED = -1, -2, -3
# In degrees. A line along the edge between two cells then keeps to one side of it.
_NUDGE = 1e-5


@dataclass(frozen=True, eq=False)
class Cells:
    """The ocean's cells, numbered row by row. The `map_` arrays are (rows, columns), land included."""

    map_lat: np.ndarray
    map_lon: np.ndarray
    """On a regular grid it ascends, and so may pass 180."""
    map_area: np.ndarray
    map_number: np.ndarray
    """The number of each ocean cell, else LAND, OUTSIDE the region, or REPEATED from another place of the map."""

    def __len__(self) -> int:
        return len(self.lat)

    @cached_property
    def ocean(self) -> np.ndarray:
        return self.map_number >= 0

    @cached_property
    def lat(self) -> np.ndarray:
        return self.map_lat[self.ocean]

    @cached_property
    def lon(self) -> np.ndarray:
        """From -180 to 180."""
        return wrap_longitude(self.map_lon[self.ocean])

    @cached_property
    def area(self) -> np.ndarray:
        """In m2."""
        return self.map_area[self.ocean]

    @property
    def rectilinear(self) -> bool:
        return bool((self.map_lat == self.map_lat[:, :1]).all() and (self.map_lon == self.map_lon[:1]).all())

    def to_map(self, values: np.ndarray) -> np.ndarray:
        """From (..., cells) to (..., rows, columns), with NaN on land."""
        maps = np.full((*values.shape[:-1], *self.ocean.shape), np.nan, np.result_type(values, np.float32))
        maps[..., self.ocean] = values
        return maps

    def locate(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """The number of the cell whose centre is nearest to each position, or LAND, or OUTSIDE."""
        tree, number, reach = self._search
        distance, nearest = tree.query(unit_vectors(lat + _NUDGE, lon + _NUDGE))
        return np.where(distance <= reach[nearest], number[nearest], OUTSIDE)

    @cached_property
    def _search(self) -> tuple[KDTree, np.ndarray, np.ndarray]:
        placed = np.isfinite(self.map_lat + self.map_lon) & (self.map_number != REPEATED)
        along, across = (np.linalg.norm(side, axis=-1) for side in cell_sides(self.map_lat, self.map_lon))
        # Half the diagonal, and a little for cells that are not rectangles.
        reach = 0.55 * np.hypot(along, across)
        centres = unit_vectors(self.map_lat[placed], self.map_lon[placed])
        return KDTree(centres, balanced_tree=False), self.map_number[placed], reach[placed]


def cell_sides(lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The step from one row to the next and from one column to the next, as vectors on the unit sphere."""
    centres, sides = unit_vectors(lat, lon), []
    for axis in (0, 1):
        steps = np.diff(centres, axis=axis, prepend=np.nan, append=np.nan)
        before, after = np.delete(steps, -1, axis), np.delete(steps, 0, axis)
        sides.append(
            np.where(np.isnan(before), after, np.where(np.isnan(after), before, (before + after) / 2))
        )
    return np.nan_to_num(sides[0]), np.nan_to_num(sides[1])


def area_from_centres(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """In m2, for cells that reach halfway to their neighbours."""
    return EARTH_RADIUS_M**2 * np.linalg.norm(np.cross(*cell_sides(lat, lon)), axis=-1)


def place(lat: float, lon: float) -> str:
    """For messages."""
    lon = wrap_longitude(lon)
    return f"{abs(lat):.2f}°{'S' if lat < 0 else 'N'} {abs(lon):.2f}°{'W' if lon < 0 else 'E'}"
