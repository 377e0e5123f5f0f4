"""Parameters that vary with position: anthropogenic carbon and regression coefficients."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oceancarbon.estimation.arrays import Floats, flat_floats
from oceancarbon.estimation.regions import in_atlantic, wrap_longitude
from oceancarbon.seawater.vector_math import exp, inlined, kernel

REFERENCE_YEAR = 2002.0

# In ESPER's regressions 25 m of depth count as far as one degree.
METRES_PER_DEGREE = 25.0


@dataclass(frozen=True, eq=False)
class Grid:
    """Ascending axes in degrees and m. Longitude should reach from 0 to 360; beyond an end, the end holds."""

    lon: NDArray[np.floating]
    lat: NDArray[np.floating]
    depth: NDArray[np.floating]

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.lon), len(self.lat), len(self.depth)

    def points(self) -> Floats:
        """Every cell's (lon, lat, depth), with depth running fastest."""
        axes = np.meshgrid(self.lon, self.lat, self.depth, indexing="ij")
        return np.stack(axes, axis=-1, dtype=np.float64).reshape(-1, 3)

    def locate(self, lon: ArrayLike, lat: ArrayLike, depth: ArrayLike) -> tuple[NDArray[np.intp], Floats]:
        """The flat index of the cell before each point, and the (3, rows) fractions towards the next."""
        position = flat_floats(wrap_longitude(lon), lat, depth)[1]
        cells, fractions = np.zeros(position[0].size, np.intp), np.empty((3, position[0].size))
        for search, values, fraction in zip(self._searches, position, fractions, strict=True):
            _locate(*search, values, cells, fraction)
        return cells, fractions

    def interpolate(
        self, table: Floats, nodes: NDArray[np.int32] | None, cells: NDArray[np.intp], fractions: Floats
    ) -> Floats:
        """Trilinear interpolation, as (columns, rows).

        `nodes` gives each cell's row of `table`. Without it, `table` has one value for each cell.
        """
        return _trilinear(table, nodes, cells, fractions, self.shape[1] * self.shape[2], self.shape[2])

    @cached_property
    def _searches(self) -> list[tuple[Floats, NDArray[np.intp]]]:
        """Each axis with a table from even steps to its intervals, which spares a search for each row."""
        searches = []
        for given in (self.lon, self.lat, self.depth):
            axis = np.array(given, np.float64)
            steps = int(min(np.ceil(np.ptp(axis) / np.diff(axis).min()), 4096))
            starts = np.linspace(axis[0], axis[-1], steps + 1)
            searches.append((axis, np.minimum(np.searchsorted(axis, starts, "right") - 1, axis.size - 2)))
        return searches


@dataclass(frozen=True, eq=False)
class AnthropogenicCarbon:
    """A field for 2002 in µmol/kg, without gaps, that grows exponentially (Dias and Carter 2025, eq. 3)."""

    grid: Grid
    cant: NDArray[np.floating]
    growth_rate: float = 0.018989
    last_valid_year: float = 2030

    @property
    def end_of_validity(self) -> float:
        return self.last_valid_year // 1 + 1

    def change(self, lon: ArrayLike, lat: ArrayLike, depth: ArrayLike, year: ArrayLike) -> Floats:
        """The DIC gained from 2002.0 to a decimal `year`, in µmol/kg."""
        shape, (*position, date) = flat_floats(lon, lat, depth, year)
        cant = self.grid.interpolate(self._table, None, *self.grid.locate(*position))[0]
        return _grown(cant, date, float(self.growth_rate)).reshape(shape)

    @cached_property
    def _table(self) -> Floats:
        return np.array(self.cant, np.float64, order="C").reshape(-1, 1)


@dataclass(frozen=True, eq=False)
class Regressions:
    """One property's locally fitted regressions, for any of its equations.

    `coefficients[equation]` is (nodes, 1 + predictors): the intercept, then the order of `predictors_of`.
    `nodes` is (region, lon, lat, depth): the node that stands for each cell in each region.
    """

    grid: Grid
    nodes: NDArray[np.int32]
    coefficients: Mapping[int, NDArray[np.floating]]

    @classmethod
    def from_nodes(
        cls, lon_lat_depth: ArrayLike, atlantic: ArrayLike, coefficients: Mapping[int, NDArray[np.floating]]
    ) -> "Regressions":
        """From fits at some cells of a rectangular grid, each flagged Atlantic/Arctic or not.

        A cell without a fit takes the nearest of the same region. Nodes with a NaN are not used.
        """
        from scipy.spatial import KDTree

        position = np.asarray(lon_lat_depth, np.float64)
        grid = Grid(*(np.unique(axis) for axis in position.T))
        scale = np.array([1, 1, 1 / METRES_PER_DEGREE])
        usable = np.all([np.isfinite(table).all(axis=1) for table in coefficients.values()], axis=0)
        flagged = np.asarray(atlantic, bool)
        nodes = []
        for region in (flagged, ~flagged):
            own = np.flatnonzero(usable & region if (usable & region).any() else usable)
            nodes.append(own[KDTree(position[own] * scale).query(grid.points() * scale)[1]])
        return cls(grid, np.array(nodes, np.int32).reshape(2, *grid.shape), coefficients)

    def locate(self, lon: ArrayLike, lat: ArrayLike, depth: ArrayLike) -> tuple[NDArray[np.intp], Floats]:
        """Where points lie in the grid of their region, for `local_coefficients`."""
        cells, fractions = self.grid.locate(lon, lat, depth)
        return cells + ~in_atlantic(lon, lat).reshape(-1) * self.nodes[0].size, fractions

    def local_coefficients(self, equation: int, cells: NDArray[np.intp], fractions: Floats) -> Floats:
        """The (1 + predictors, rows) coefficients at located points."""
        return self.grid.interpolate(self._tables[equation], self.nodes.reshape(-1), cells, fractions)

    @cached_property
    def _tables(self) -> dict[int, Floats]:
        return {
            equation: np.array(table, np.float64, order="C") for equation, table in self.coefficients.items()
        }


@kernel
def _locate(
    axis: Floats, intervals: NDArray[np.intp], values: Floats, cells: NDArray[np.intp], fractions: Floats
) -> None:
    first, last = axis[0], axis[-1]
    steps_per_unit = (intervals.size - 1) / (last - first)
    for i in range(values.size):
        x = min(values[i], last) if values[i] > first else first
        k = intervals[np.uintp((x - first) * steps_per_unit)]
        while x > axis[np.uintp(k + 1)]:
            k += 1
        below, above = axis[np.uintp(k)], axis[np.uintp(k + 1)]
        cells[i] = cells[i] * axis.size + k
        fractions[i] = np.nan if np.isnan(values[i]) else (x - below) / (above - below)


@kernel
def _grown(cant: Floats, year: Floats, rate: float) -> Floats:
    change = np.empty(cant.size)
    for i in range(cant.size):
        change[i] = cant[i] * (exp(rate * (year[i] - REFERENCE_YEAR)) - 1)
    return change


@inlined
def _above_and_below(nodes: NDArray[np.int32] | None, cell: int) -> tuple[np.uintp, np.uintp]:
    # Unsigned indices spare the test for negative ones.
    if nodes is None:
        return np.uintp(cell), np.uintp(cell + 1)
    return np.uintp(nodes[np.uintp(cell)]), np.uintp(nodes[np.uintp(cell + 1)])


@kernel
def _trilinear(
    table: Floats,
    nodes: NDArray[np.int32] | None,
    cells: NDArray[np.intp],
    fractions: Floats,
    east: int,
    north: int,
) -> Floats:
    width = 1 if nodes is None else table.shape[1]
    result = np.empty((width, cells.size))
    for i in range(cells.size):
        cell, x, y, z = cells[i], fractions[0, i], fractions[1, i], fractions[2, i]
        (a0, a1), (b0, b1) = _above_and_below(nodes, cell), _above_and_below(nodes, cell + north)
        (c0, c1), (d0, d1) = (
            _above_and_below(nodes, cell + east),
            _above_and_below(nodes, cell + east + north),
        )
        wa, wb, wc, wd = (1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y
        for k in range(width):
            upper = wa * table[a0, k] + wb * table[b0, k] + wc * table[c0, k] + wd * table[d0, k]
            lower = wa * table[a1, k] + wb * table[b1, k] + wc * table[c1, k] + wd * table[d1, k]
            result[k, i] = upper + z * (lower - upper)
    return result
