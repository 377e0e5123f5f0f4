"""Kriging of residuals with a fixed basis, so that its cost grows only in step with the rows.

The field is a sum of layers. Each interpolates linearly between independent normal values on a lattice in
latitude, longitude and one of season and time. Their posterior mean is a ridge regression, and equals simple
kriging with the covariance that the layers imply (Cressie and Johannesson 2008; Nychka et al. 2015).
The field is continuous, also at the date line and the new year, and is zero far from the observations.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse
from scipy.sparse.linalg import lsqr

from oceancarbon.surface.method import Rows, month_numbers

_ZONAL_STRETCH = 2.0
"""Currents and winds draw anomalies out along latitudes."""


class Layer(NamedTuple):
    degrees: float
    """Of latitude between nodes."""
    months: int
    """Between nodes. In a seasonal layer, 12 gives a field that never changes."""
    seasonal: bool
    """Whether every year shares the same nodes."""
    variance: float
    """Of a node, as a multiple of the variance that no layer explains."""


LAYERS = (
    Layer(1, 12, seasonal=True, variance=0.15),
    Layer(1.5, 2, seasonal=True, variance=0.3),
    Layer(4, 1, seasonal=True, variance=0.15),
    Layer(2, 2, seasonal=False, variance=1.2),
    Layer(5, 3, seasonal=False, variance=0.5),
    Layer(4, 12, seasonal=False, variance=0.3),
    Layer(15, 6, seasonal=False, variance=0.1),
)


@dataclass(frozen=True)
class Kriging:
    first_month: int
    last_month: int
    values: np.ndarray

    @classmethod
    def fit(cls, rows: Rows, residuals: np.ndarray) -> "Kriging":
        months = month_numbers(rows)
        first, last = int(months.min()), int(months.max())
        basis = sparse.hstack(list(_bases(rows, first, last)), format="csr")
        used = np.flatnonzero(np.bincount(basis.indices))
        values = np.zeros(basis.shape[1], np.float32)
        values[used] = lsqr(basis[:, used], residuals, damp=1, atol=1e-3, btol=1e-3)[0]
        return cls(first, last, values)

    @classmethod
    def from_arrays(cls, arrays: Rows) -> "Kriging":
        first, last = arrays["months"].tolist()
        return cls(first, last, arrays["values"])

    def to_arrays(self) -> Rows:
        return {"months": np.array([self.first_month, self.last_month]), "values": self.values}

    def predict(self, rows: Rows) -> np.ndarray:
        total, start = np.zeros(len(rows["lat"])), 0
        for basis in _bases(rows, self.first_month, self.last_month):
            total += basis @ self.values[start : start + basis.shape[1]]
            start += basis.shape[1]
        return total


def _bases(rows: Rows, first_month: int, last_month: int) -> Iterator[sparse.csr_array]:
    """For each layer, (rows, nodes): the weights of a row's eight nodes, times the nodes' standard deviation."""
    lat, lon, months = np.asarray(rows["lat"], float), np.asarray(rows["lon"], float), month_numbers(rows)
    for layer in LAYERS:
        parallels = np.linspace(-90, 90, round(180 / layer.degrees) + 1)
        per_parallel = np.ceil(360 * np.cos(np.radians(parallels)) / (_ZONAL_STRETCH * layer.degrees)).astype(
            int
        )
        starts = np.append(0, np.cumsum(per_parallel))
        origin = 0 if layer.seasonal else first_month // layer.months
        steps = 12 // layer.months if layer.seasonal else last_month // layer.months + 2 - origin
        nodes, weights = _corners(lat, lon, months / layer.months - origin, starts, steps, layer.seasonal)
        weights *= np.sqrt(layer.variance)
        row_starts = np.arange(0, nodes.size + 1, 8, dtype=np.int32)
        yield sparse.csr_array((weights.ravel(), nodes.ravel(), row_starts), (len(lat), steps * starts[-1]))


@njit(cache=True)
def _corners(
    lat: np.ndarray, lon: np.ndarray, time: np.ndarray, starts: np.ndarray, steps: int, cyclic: bool
) -> tuple[np.ndarray, np.ndarray]:
    """`time` is in steps, and `starts` holds the first node of each parallel, then the nodes in one step."""
    nodes, weights = np.zeros((len(lat), 8), np.int32), np.zeros((len(lat), 8), np.float32)
    for row in range(len(lat)):
        north = (lat[row] + 90) / 180 * (len(starts) - 2)
        south_parallel, earlier = min(int(north), len(starts) - 3), int(np.floor(time[row]))
        turn = lon[row] / 360 - np.floor(lon[row] / 360)
        for i in range(2):
            step = (earlier + i) % steps if cyclic else earlier + i
            if not 0 <= step < steps:
                continue
            for j in range(2):
                parallel = south_parallel + j
                share = (1 - abs(time[row] - earlier - i)) * (1 - abs(north - parallel))
                count = starts[parallel + 1] - starts[parallel]
                west = min(int(turn * count), count - 1)
                eastward = turn * count - west
                first, corner = step * starts[-1] + starts[parallel], 4 * i + 2 * j
                nodes[row, corner], weights[row, corner] = first + west, share * (1 - eastward)
                nodes[row, corner + 1] = first + (west + 1 if west + 1 < count else 0)
                weights[row, corner + 1] = share * eastward
    return nodes, weights
