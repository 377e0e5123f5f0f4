"""Which cells are ocean. The surface job works on vectors of these cells, and makes maps only to store them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from oceancarbon.errors import InputError
from oceancarbon.readers.regrid import Grid
from oceancarbon.readers.sphere import unit_vectors
from oceancarbon.store.formats import read_arrays, write_arrays
from oceancarbon.store.location import Store

SHELF_DEPTH_M = 200
_FILL_NEIGHBOURS = 4


@dataclass(frozen=True, eq=False)
class Geography:
    """`ocean` is a map; `elevation` (m, negative at sea) and `region` (0 for none) are vectors of its cells."""

    ocean: np.ndarray
    elevation: np.ndarray
    region: np.ndarray

    @classmethod
    def from_maps(cls, elevation: np.ndarray, region: np.ndarray | None) -> "Geography":
        """Ocean is what a region claims, and all below sea level that joins it or deep water.

        Basin masks leave out many coastal cells that ships sample, and relief alone floods desert depressions.
        """
        claimed = np.zeros(elevation.shape, bool) if region is None else region > 0
        wet = (claimed | (elevation < 0)) & np.isfinite(elevation)
        # Tiled, so that waters join across the date line.
        waters, _ = ndimage.label(np.tile(wet, 3), structure=np.ones((3, 3)))
        seas = waters[np.tile(wet & (claimed | (elevation < -SHELF_DEPTH_M)), 3)]
        ocean = np.split(np.isin(waters, seas), 3, axis=1)[1]
        if not ocean.any():
            raise InputError("`elevation` shows no ocean; it must be height in metres, negative at sea.")
        codes = np.zeros(ocean.sum(), np.int8)
        if region is not None and claimed[ocean].any():
            vectors = cls(ocean, elevation[ocean], codes).unit_vectors
            _, nearest = KDTree(vectors[claimed[ocean]]).query(vectors)
            codes = region[ocean & claimed][nearest].astype(np.int8)
        return cls(ocean, elevation[ocean], codes)

    def save(self, store: Store, folder: str) -> None:
        arrays = {"ocean": self.ocean, "elevation": self.elevation, "region": self.region}
        write_arrays(store, f"{folder}/geography.npz", arrays)

    @staticmethod
    @lru_cache(maxsize=2)
    def load(store: Store, folder: str) -> "Geography":
        return Geography(**read_arrays(store, f"{folder}/geography.npz"))

    @property
    def grid(self) -> Grid:
        return Grid(180 / len(self.ocean))

    @cached_property
    def lat(self) -> np.ndarray:
        return self.grid.lat[self.ocean.nonzero()[0]]

    @cached_property
    def lon(self) -> np.ndarray:
        return self.grid.lon[self.ocean.nonzero()[1]]

    @cached_property
    def area(self) -> np.ndarray:
        return self.grid.area[self.ocean]

    @cached_property
    def unit_vectors(self) -> np.ndarray:
        return unit_vectors(self.lat, self.lon)

    def cell_of(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """Each position's place in the vector of ocean cells; -1 on land."""
        return self.to_maps(np.arange(len(self.elevation)), land=-1)[self.grid.index(lat, lon)]

    def to_cells(self, maps: np.ndarray) -> np.ndarray:
        return maps.reshape(*maps.shape[:-2], -1).take(np.flatnonzero(self.ocean), axis=-1)

    def to_maps(self, cells: np.ndarray, land: float | None = None) -> np.ndarray:
        """By default land is NaN, or 0 in an array of integers."""
        land = (np.nan if cells.dtype.kind == "f" else 0) if land is None else land
        maps = np.full((*cells.shape[:-1], self.ocean.size), land, cells.dtype)
        positions = np.flatnonzero(self.ocean)
        for flat_map, values in zip(maps.reshape(-1, self.ocean.size), np.atleast_2d(cells), strict=True):
            flat_map[positions] = values
        return maps.reshape(*cells.shape[:-1], *self.ocean.shape)

    def fill_from_neighbours(self, cells: np.ndarray) -> np.ndarray:
        """One vector, each gap replaced by the mean of the nearest cells that have a value."""
        missing = np.isnan(cells)
        if not missing.any():
            return cells
        filled = cells.copy()
        filled[missing] = cells[_neighbours(self, missing.tobytes())].mean(axis=1)
        return filled


@lru_cache(maxsize=8)
def _neighbours(geography: Geography, missing_mask: bytes) -> np.ndarray:
    """Cached, since a source has the same coastal gaps month after month."""
    missing = np.frombuffer(missing_mask, bool)
    known = np.flatnonzero(~missing)
    ranks = np.arange(min(_FILL_NEIGHBOURS, len(known))) + 1
    tree = KDTree(geography.unit_vectors[known], balanced_tree=False)
    return known[tree.query(geography.unit_vectors[missing], ranks)[1]]
