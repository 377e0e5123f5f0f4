"""From any rectilinear grid to ours."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from oceancarbon.errors import InputError
from oceancarbon.readers.sphere import EARTH_RADIUS_M

_COLUMNS_AT_ONCE = 1440


@dataclass(frozen=True)
class Grid:
    """Global cells of `resolution` degrees, latitude ascending, longitude from -180 to 180."""

    resolution: float

    @property
    def shape(self) -> tuple[int, int]:
        return round(180 / self.resolution), round(360 / self.resolution)

    @property
    def lat(self) -> np.ndarray:
        return -90 + self.resolution * (np.arange(self.shape[0]) + 0.5)

    @property
    def lon(self) -> np.ndarray:
        return -180 + self.resolution * (np.arange(self.shape[1]) + 0.5)

    def bounds(self, centres: np.ndarray) -> np.ndarray:
        return centres[:, None] + self.resolution * np.array([-0.5, 0.5])

    @property
    def area(self) -> np.ndarray:
        """Of each cell, in m2, on a sphere."""
        band = np.diff(np.sin(np.radians(self.bounds(self.lat))))
        return np.broadcast_to(EARTH_RADIUS_M**2 * np.radians(self.resolution) * band, self.shape)

    def index(self, lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row and column of the cell that holds each position."""
        row = np.minimum((lat + 90) // self.resolution, self.shape[0] - 1)
        return row.astype(int), ((lon + 180) // self.resolution).astype(int) % self.shape[1]


class Regridder:
    """Area means along an axis where the source is as fine as `grid` or finer, else linear interpolation.

    Missing values carry no weight, so a coastal cell takes only its wet neighbours. With `ocean`, a mask on
    `grid`, source cells that lie wholly on land are dropped even if they hold numbers.
    """

    def __init__(self, lat: np.ndarray, lon: np.ndarray, grid: Grid, ocean: np.ndarray | None = None) -> None:
        self._rows = _Axis(lat, grid.lat, grid.resolution, periodic=False)
        self._columns = _Axis(lon, grid.lon, grid.resolution, periodic=True)
        self._wet = (
            True if ocean is None else self._rows.overlap.T @ ocean.astype(float) @ self._columns.overlap > 0
        )

    def __call__(self, field: np.ndarray) -> np.ndarray:
        """One (lat, lon) map on our grid, NaN where the source has nothing."""
        return _ratio(*self.sums(field))

    def sums(self, field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted sum of the values in each of our cells, and the sum of their weights."""
        valid = np.isfinite(field) & self._wet
        return self._spread(np.where(valid, field, 0)), self._spread(valid)

    @property
    def coverage(self) -> np.ndarray:
        """The share of each of our cells that lies within the source's grid."""
        return np.outer(self._rows.coverage, self._columns.coverage)

    def _spread(self, field: np.ndarray) -> np.ndarray:
        # In strips, since the product copies its operand as float64: 2 GB for relief of one arc minute.
        strips = np.hsplit(field, range(_COLUMNS_AT_ONCE, field.shape[1], _COLUMNS_AT_ONCE))
        return np.hstack([self._rows.weights @ strip for strip in strips]) @ self._columns.weights.T

    def pick(self, field: np.ndarray) -> np.ndarray:
        """For labels, which cannot be averaged: the value of the source cell that overlaps most."""
        rows, columns = self._rows.overlap, self._columns.overlap
        covered = np.outer(rows.sum(axis=1), columns.sum(axis=1)) > 0
        return np.where(covered, field[np.ix_(rows.argmax(axis=1), columns.argmax(axis=1))], np.nan)


def _ratio(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return (total / weight).astype(np.float32)


def join_tiles(tiles: Iterable[tuple[Regridder, np.ndarray]], label: str) -> np.ndarray:
    """One map from several that each hold a part of it. They may share their edges."""
    sums: np.ndarray | float = 0.0
    for regrid, field in tiles:
        total, weight = regrid.sums(field)
        sums = sums + np.stack([total, weight, np.where(weight > 0, regrid.coverage, 0)])
    total, weight, coverage = np.asarray(sums)
    if (coverage > 1.99).sum() > (coverage > 0).sum() / 2:
        raise InputError(
            f"The files of {label} are no tiles, as they cover the same places; narrow the pattern."
        )
    return _ratio(total, weight)


def join_labels(tiles: Iterable[tuple[Regridder, np.ndarray]], label: str) -> np.ndarray:
    """Likewise for codes, with NaN for none. On an edge, the tile that covers more of the cell wins."""
    codes, best = np.array(np.nan), np.array(0.0)
    for regrid, field in tiles:
        picked = regrid.pick(field)
        share = np.where(np.isfinite(picked), regrid.coverage, 0)
        if ((share > 0.99) & (best > 0.99) & (picked != codes)).any():
            raise InputError(f"The files of {label} put one place in two regions; narrow the pattern.")
        codes, best = np.where(share > best, picked, codes), np.maximum(share, best)
    return codes


class _Axis:
    """(target, source) matrices of one axis. The source may come in any order, and repeat its first meridian."""

    def __init__(self, source: np.ndarray, target: np.ndarray, step: float, periodic: bool) -> None:
        # Rounded, so that coordinates stored as float32 still line up with ours.
        position = np.round(np.asarray(source, float), 4)
        if periodic:
            position = np.round(position % 360, 4)
        centres, origin = np.unique(position, return_index=True)
        if periodic:
            centres = np.concatenate([centres - 720, centres - 360, centres, centres + 360])
            origin = np.tile(origin, 4)
        gaps = np.diff(centres)
        spacing = float(np.median(gaps))
        # A regional field has one wide gap in longitude, which must not be bridged.
        joined = gaps < 1.5 * spacing if periodic else np.full(len(gaps), True)
        reach = np.where(joined, gaps, spacing) / 2
        low, high = centres - np.r_[reach[0], reach], centres + np.r_[reach, reach[-1]]

        start = np.maximum(low, target[:, None] - step / 2)
        end = np.minimum(high, target[:, None] + step / 2)
        length = end - start if periodic else np.sin(np.radians(end)) - np.sin(np.radians(start))
        weights = overlap = np.where(end - start > 1e-3 * min(step, spacing), length, 0)
        edges = np.sin(np.radians(target[:, None] + [-step / 2, step / 2]))
        self.coverage = overlap.sum(axis=1) / (step if periodic else edges[:, 1] - edges[:, 0])
        if spacing > 1.001 * step:
            below = np.clip(np.searchsorted(centres, target) - 1, 0, len(gaps) - 1)
            share = np.clip((target - centres[below]) / gaps[below], 0, 1)
            share = np.where(joined[below], share, np.round(share))
            covered = overlap.any(axis=1)
            weights = np.zeros_like(overlap)
            weights[np.arange(len(target)), below] = (1 - share) * covered
            weights[np.arange(len(target)), below + 1] = share * covered

        to_source = csr_array(
            (np.ones(len(origin)), (np.arange(len(origin)), origin)), (len(origin), len(source))
        )
        self.overlap = csr_array(overlap) @ to_source
        self.weights = csr_array(weights) @ to_source
