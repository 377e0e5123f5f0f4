"""A method's error as a function of depth and salinity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from oceancarbon.estimation.arrays import Floats, flat_floats


@dataclass(frozen=True, eq=False)
class UncertaintyTable:
    """Errors at scattered (depth in m, salinity) nodes, interpolated linearly on triangles.

    `rmse` is (nodes, 16 equations). The nodes should include the corners of a rectangle that holds all
    seawater; beyond its sides, the sides hold.
    """

    nodes: NDArray[np.floating]
    rmse: NDArray[np.floating]
    triangles: NDArray[np.int32]

    @classmethod
    def from_nodes(cls, nodes: ArrayLike, rmse: ArrayLike) -> "UncertaintyTable":
        """On the Delaunay triangles of the nodes, unscaled."""
        from scipy.spatial import Delaunay

        points = np.asarray(nodes, np.float64)
        return cls(points, np.asarray(rmse, np.float64), Delaunay(points).simplices.astype(np.int32))

    def interpolate(self, equation: ArrayLike, depth: ArrayLike, salinity: ArrayLike) -> Floats:
        """The 1σ method error of an equation, which may differ from row to row."""
        return self.at(equation, self.locate(depth, salinity))

    def locate(self, depth: ArrayLike, salinity: ArrayLike) -> tuple[NDArray[np.intp], Floats, Floats]:
        """Each point's triangle, with its depth and salinity within the table, for `at`."""
        low, high = self.nodes.min(axis=0), self.nodes.max(axis=0)
        z, s = flat_floats(np.clip(depth, low[0], high[0]), np.clip(salinity, low[1], high[1]))[1]
        return _find_triangles(*self._slabs, z, s), z, s

    def at(self, equation: ArrayLike, located: tuple[NDArray[np.intp], Floats, Floats]) -> Floats:
        equations = np.full(located[0].size, equation, np.int8)
        return _on_planes(self._planes, equations, *located)

    @cached_property
    def _corners(self) -> NDArray[np.int32]:
        """The triangles that have an area, each starting at its node nearest the origin, for precision."""
        order = np.argsort(np.abs(self.nodes).sum(axis=1)[self.triangles], axis=1)
        triangles = np.take_along_axis(self.triangles, order, axis=1)
        sides = self.nodes[triangles[:, 1:]] - self.nodes[triangles[:, :1]]
        return triangles[sides[:, 0, 0] * sides[:, 1, 1] != sides[:, 0, 1] * sides[:, 1, 0]]

    @cached_property
    def _planes(self) -> Floats:
        """(equation, triangle, 3): the error at the origin, and its slopes with depth and salinity."""
        corners = np.asarray(self.nodes, np.float64)[self._corners]
        errors = np.asarray(self.rmse, np.float64)[self._corners]
        slopes = np.linalg.solve(corners[:, 1:] - corners[:, :1], errors[:, 1:] - errors[:, :1])
        origin = errors[:, :1] - corners[:, :1] @ slopes
        return np.ascontiguousarray(np.concatenate([origin, slopes], axis=1).transpose(2, 0, 1))

    @cached_property
    def _slabs(self) -> tuple[Floats, Floats, NDArray[np.intp]]:
        """Between two successive node depths, triangles lie side by side in order of salinity.

        Gives the top of each slab, and for its triangles the line of the fresher side and the index.
        Both searches are padded with infinity to a power of two.
        """
        corners = np.asarray(self.nodes, np.float64)[self._corners]
        levels = np.unique(corners[..., 0])
        middles = (levels[:-1] + levels[1:])[:, None, None] / 2
        (z0, s0), (z1, s1) = corners.transpose(2, 0, 1), np.roll(corners, 1, axis=1).transpose(2, 0, 1)
        slope = (s1 - s0) / np.where(z1 == z0, 1, z1 - z0)
        intercept = np.where(z0 < z1, s0 - slope * z0, s1 - slope * z1)
        crossings = np.where((z0 < middles) != (z1 < middles), intercept + slope * middles, np.inf)
        side, freshest = crossings.argmin(axis=2), crossings.min(axis=2)

        counts = np.isfinite(freshest).sum(axis=1)
        tops = np.full(1 << int(counts.size - 1).bit_length(), np.inf)
        tops[: counts.size] = levels[:-1]
        triangles = np.zeros((counts.size, 1 << int(counts.max() - 1).bit_length()), np.intp)
        lines = np.tile([np.inf, 0.0], (*triangles.shape, 1))
        for slab, count in enumerate(counts):
            triangles[slab, :count] = order = np.argsort(freshest[slab])[:count]
            lines[slab, :count, 0] = intercept[order, side[slab, order]]
            lines[slab, :count, 1] = slope[order, side[slab, order]]
        return tops, lines, triangles


@njit(cache=True, nogil=True)
def _find_triangles(
    tops: Floats, lines: Floats, triangles: NDArray[np.intp], depth: Floats, salinity: Floats
) -> NDArray[np.intp]:
    # Two bisections, each step taken for all rows in turn, so that no row waits on a branch.
    slabs, places = np.zeros(depth.size, np.uintp), np.zeros(depth.size, np.uintp)
    step = np.uintp(tops.size // 2)
    while step:
        for i in range(depth.size):
            slabs[i] += step * np.uintp(depth[i] >= tops[slabs[i] + step])
        step >>= np.uintp(1)
    step = np.uintp(triangles.shape[1] // 2)
    while step:
        for i in range(depth.size):
            slab, place = slabs[i], places[i] + step
            side = lines[slab, place, 0] + lines[slab, place, 1] * depth[i]
            places[i] += step * np.uintp(salinity[i] >= side)
        step >>= np.uintp(1)
    found = np.empty(depth.size, np.intp)
    for i in range(depth.size):
        found[i] = triangles[slabs[i], places[i]]
    return found


@njit(cache=True, nogil=True)
def _on_planes(
    planes: Floats, equations: NDArray[np.int8], triangles: NDArray[np.intp], depth: Floats, salinity: Floats
) -> Floats:
    errors = np.full(depth.size, np.nan)
    for i in range(depth.size):
        if 1 <= equations[i] <= planes.shape[0]:
            e, t = np.uintp(equations[i] - 1), np.uintp(triangles[i])
            errors[i] = planes[e, t, 0] + planes[e, t, 1] * depth[i] + planes[e, t, 2] * salinity[i]
    return errors
