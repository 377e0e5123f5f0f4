"""Rectilinear grids with depth: their wet cells, and interpolation that land does not spoil."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from oceancarbon.readers.sphere import EARTH_RADIUS_M, cell_edges, unit_vectors

_SAME_WITHIN = 1e-3  # degrees or metres; coordinates are often stored as float32
_SURFACE_LAYER_M = 50


def fill_from_nearest(values: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> None:
    """Give each NaN the value of the nearest point that has one, in place."""
    lacking = np.isnan(values)
    if lacking.any() and not lacking.all():
        points = unit_vectors(lat, lon)
        values[lacking] = values[~lacking][KDTree(points[~lacking]).query(points[lacking])[1]]


@dataclass(frozen=True, eq=False)
class Axes:
    """Each ascends: metres down, degrees north, and degrees east from -180 to 180."""

    depth: np.ndarray
    lat: np.ndarray
    lon: np.ndarray

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.depth), len(self.lat), len(self.lon)

    def begins(self, other: "Axes") -> bool:
        """Whether this grid is `other`, or its upper levels."""
        pairs = (self.lat, other.lat), (self.lon, other.lon), (self.depth, other.depth[: len(self.depth)])
        return all(a.shape == b.shape and np.allclose(a, b, rtol=0, atol=_SAME_WITHIN) for a, b in pairs)

    def bounds(self, name: str) -> np.ndarray:
        """Each cell's two edges along an axis."""
        if name == "lon":
            order, east = self.eastward()
            halves = np.abs(np.lib.stride_tricks.sliding_window_view(cell_edges(east), 2) - east[:, None])
            return self.lon[:, None] + halves[np.argsort(order)] * [-1, 1]
        limits = cell_edges(self.lat).clip(-90, 90) if name == "lat" else self.depth_edges()
        return np.column_stack([limits[:-1], limits[1:]])

    def depth_edges(self) -> np.ndarray:
        limits = cell_edges(self.depth).clip(0)
        limits[0] = 0 if self.depth[0] <= _SURFACE_LAYER_M else limits[0]
        return limits

    def eastward(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns from the western edge on, and their longitudes: a region may span the date line."""
        gaps = np.diff(self.lon, prepend=self.lon[-1] - 360)
        first = int(gaps.argmax()) if gaps.max() > 1.5 * np.median(gaps) else 0
        order = np.roll(np.arange(len(self.lon)), -first)
        return order, self.lon[order] + 360 * (order < first)


@dataclass(frozen=True, eq=False)
class Cube:
    """`values` is (depth, lat, lon), with NaN where there is none."""

    axes: Axes
    values: np.ndarray

    def at(self, depth: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """Linear between those of the eight neighbours that have a value; NaN beyond the grid's cells."""
        order, east = self.axes.eastward()
        if 360 - np.ptp(east) < 1.5 * np.median(np.diff(east)):
            order, east = np.r_[order, order[0]], np.r_[east, east[0] + 360]
            lon_edges = east
        else:
            lon_edges = cell_edges(east)
        searches = (
            (depth, self.axes.depth, self.axes.depth_edges()),
            (lat, self.axes.lat, cell_edges(self.axes.lat)),
            ((lon - lon_edges[0]) % 360 + lon_edges[0], east, lon_edges),
        )
        index = np.array([np.interp(x, axis, np.arange(len(axis))) for x, axis, _ in searches])
        inside = np.all([(x >= limits[0]) & (x <= limits[-1]) for x, _, limits in searches], axis=0)
        values = self.values[:, :, order]
        known = np.isfinite(values)
        total, weight = (
            ndimage.map_coordinates(part, index, np.float64, order=1, mode="nearest")
            for part in (np.where(known, values, 0), known.view(np.uint8))
        )
        return (total / np.where(inside & (weight > _SAME_WITHIN), weight, np.nan)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Cells:
    """The wet cells of a grid, level after level, so that the upper levels come first in every vector."""

    axes: Axes
    wet: np.ndarray

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.r_[0, np.cumsum(self.wet.sum(axis=(1, 2)))]

    def __len__(self) -> int:
        return int(self._starts[-1])

    def span(self, levels: slice) -> slice:
        """Where some levels lie in a vector of all cells."""
        first, stop, _ = levels.indices(len(self.wet))
        return slice(int(self._starts[first]), int(self._starts[stop]))

    def upper(self, levels: int) -> "Cells":
        return Cells(Axes(self.axes.depth[:levels], self.axes.lat, self.axes.lon), self.wet[:levels])

    def positions(self, levels: slice = slice(None)) -> dict[str, np.ndarray]:
        level, row, column = np.nonzero(self.wet[levels])
        return {
            "depth": self.axes.depth[levels][level],
            "lat": self.axes.lat[row],
            "lon": self.axes.lon[column],
        }

    def spread(self, vector: np.ndarray, levels: slice = slice(None)) -> np.ndarray:
        """Values of the cells as (depth, lat, lon). Land is NaN, or 0 among integers."""
        wet = self.wet[levels]
        values = np.full(wet.shape, np.nan if vector.dtype.kind == "f" else 0, vector.dtype)
        values[wet] = vector
        return values

    def cube(self, vector: np.ndarray) -> Cube:
        return Cube(self.axes, self.spread(vector))

    def resample(self, cube: Cube) -> np.ndarray:
        """A cube's value in each cell."""
        if not cube.axes.begins(self.axes) and not self.axes.begins(cube.axes):
            return cube.at(**self.positions())
        shared = slice(min(len(cube.values), len(self.wet)))
        vector = np.full(len(self), np.nan, np.float32)
        vector[self.span(shared)] = cube.values[shared][self.wet[shared]]
        return vector

    def fill_levels(self, vector: np.ndarray) -> None:
        """Give each NaN the nearest value on its level, in place."""
        for level in range(len(self.wet)):
            one = slice(level, level + 1)
            if np.isnan(values := vector[self.span(one)]).any():
                place = self.positions(one)
                fill_from_nearest(values, place["lat"], place["lon"])

    @property
    def area(self) -> np.ndarray:
        """Of each column, in m², on a sphere."""
        band = np.diff(np.sin(np.radians(self.axes.bounds("lat"))))
        return EARTH_RADIUS_M**2 * band * np.radians(np.diff(self.axes.bounds("lon"))).T

    def column_totals(self, per_m3: np.ndarray) -> np.ndarray:
        """An amount per m³ in each cell, summed from the surface to the floor into a map per m²."""
        totals = np.tensordot(np.diff(self.axes.depth_edges()), np.nan_to_num(self.spread(per_m3)), 1)
        return np.where(self.wet[0], totals, np.nan)
