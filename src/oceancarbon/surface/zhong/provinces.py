"""Provinces: connected waters of one kind, each with enough observations to train a network."""

import base64
import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from oceancarbon.readers.regrid import Grid
from oceancarbon.readers.sphere import unit_vectors
from oceancarbon.surface.method import Rows
from oceancarbon.surface.zhong.networks import INNER_FOLDS

_EDGES = ("nearest", "wrap")


@dataclass(frozen=True, eq=False)
class Provinces:
    numbers: np.ndarray
    """A global map. Provinces count from 1, north to south; land is 0."""

    @classmethod
    def covering(cls, labels: np.ndarray, ocean: np.ndarray, observed: Rows, least: int) -> "Provinces":
        """Spread the positive `labels` of a map over the `ocean`, and merge those with under `least` observations.

        A province also needs observations in enough years to fill the inner folds.
        """
        everywhere = _spread(_spread(labels, ocean), True)
        cells = _grid(labels).index(observed["lat"], observed["lon"])
        years = np.unique(observed["year"], return_inverse=True)[1]
        while len(present := np.unique(everywhere)) > 1:
            by_year = np.zeros((present[-1] + 1, years.max() + 1), int)
            np.add.at(by_year, (everywhere[cells], years), 1)
            counts = by_year.sum(axis=1)
            thin = (counts < least) | (np.count_nonzero(by_year, axis=1) < min(INNER_FOLDS, by_year.shape[1]))
            if not thin[present].any():
                break
            smallest = min(present[thin[present]], key=counts.__getitem__)
            inside = everywhere == smallest
            rim = _widen(inside) & ~inside
            by_sea = rim & ocean & _widen(inside & ocean)
            everywhere[inside] = np.bincount(everywhere[by_sea if by_sea.any() else rim]).argmax()

        numbers = np.zeros(ocean.shape, np.int16)
        northward = {label: np.nonzero(ocean & (everywhere == label))[0].mean() for label in present}
        for number, label in enumerate(sorted(present, key=lambda label: -northward[label]), 1):
            numbers[ocean & (everywhere == label)] = number
        return cls(numbers)

    @classmethod
    def from_text(cls, text: str) -> "Provinces":
        numbers = np.frombuffer(zlib.decompress(base64.b64decode(text)), "<i2")
        return cls(numbers.reshape(round((len(numbers) / 2) ** 0.5), -1))

    def as_text(self) -> str:
        """A few kilobytes, which fit in a manifest."""
        return base64.b64encode(zlib.compress(self.numbers.astype("<i2").tobytes(), 9)).decode()

    @property
    def grid(self) -> Grid:
        return _grid(self.numbers)

    @property
    def all(self) -> range:
        return range(1, int(self.numbers.max()) + 1)

    def of(self, rows: Rows) -> np.ndarray:
        """Each row's province; on land, the nearest."""
        return self._everywhere[self.grid.index(rows["lat"], rows["lon"])]

    def trains(self, number: int, rows: Rows, boundary_cells: int) -> np.ndarray:
        """The rows in a province, or within `boundary_cells` of it by sea."""
        area = self.numbers == number
        for _ in range(boundary_cells):
            area = _widen(area) & (self.numbers > 0)
        return (area | (self._everywhere == number))[self.grid.index(rows["lat"], rows["lon"])]

    @cached_property
    def _everywhere(self) -> np.ndarray:
        return _spread(self.numbers, True)


def divide_by_land(classes: np.ndarray, island_cells: int) -> np.ndarray:
    """A map of positive `classes`, 0 on land, with islands set to 0 and a new label for each part that land divides.

    Two patches of a class stay together if the shortest line between them crosses only sea.
    """
    patches = _patches(classes)
    sizes = np.bincount(patches[classes > 0])
    kept = np.flatnonzero(sizes >= min(island_cells, sizes.max()))
    grid = _grid(classes)
    lat, lon = np.meshgrid(grid.lat, grid.lon, indexing="ij")
    trees = [KDTree(unit_vectors(lat[patches == patch], lon[patches == patch])) for patch in kept]
    kinds = [classes[patches == patch][0] for patch in kept]

    joined = np.zeros((len(kept), len(kept)), bool)
    for one, other in combinations(range(len(kept)), 2):
        if kinds[one] == kinds[other]:
            small, large = sorted((trees[one], trees[other]), key=lambda tree: tree.n)
            distance, nearest = large.query(small.data)
            x, y, z = np.linspace(
                small.data[distance.argmin()], large.data[nearest[distance.argmin()]], 1000
            ).T
            line = grid.index(np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x)))
            joined[one, other] = classes[line].all()
    labels = np.zeros(patches.max() + 1, int)
    labels[kept] = connected_components(joined, directed=False)[1] + 1
    return labels[patches]


def _grid(cells: np.ndarray) -> Grid:
    return Grid(180 / len(cells))


def _widen(cells: np.ndarray) -> np.ndarray:
    return ndimage.maximum_filter(cells, size=3, mode=_EDGES)


def _spread(labels: np.ndarray, passable: np.ndarray | bool) -> np.ndarray:
    """Each passable 0 replaced by the label that reaches it first."""
    while True:
        grown = np.where((labels == 0) & passable, _widen(labels), labels)
        if np.array_equal(grown, labels):
            return grown
        labels = grown


def _patches(classes: np.ndarray) -> np.ndarray:
    """A label for each run of cells of one class that share edges, also across the date line."""
    cell = np.arange(classes.size).reshape(classes.shape)
    here = np.r_[cell.ravel(), cell[:-1].ravel()]
    there = np.r_[np.roll(cell, -1, axis=1).ravel(), cell[1:].ravel()]
    alike = classes.ravel()[here] == classes.ravel()[there]
    links = coo_array((np.ones(alike.sum(), bool), (here[alike], there[alike])), (cell.size, cell.size))
    return connected_components(links, directed=False)[1].reshape(classes.shape)
