"""Tables of 1σ against depth and salinity, from errors on withheld cruises.

ESPER tabulates the RMSE. A few wild bottles inflate that, until it covers far more than two thirds of the
errors. We tabulate the mean absolute error times √(π/2), which equals σ when errors are normal.
"""

from collections.abc import Mapping

import numpy as np

from oceancarbon.estimation.equations import EQUATIONS
from oceancarbon.estimation.uncertainty import UncertaintyTable

DEPTHS = np.array([0, 50, 150, 300, 600, 1000, 2000, 3500, 6000.0])
SALINITIES = np.array([5, 25, 30, 32, 33, 34, 34.5, 35, 36, 37, 40.0])

# A node with this many bottles is trusted as much as the errors at its depth and at its salinity.
_PRIOR_ROWS = 30
_CALIBRATION_ROWS = 500


class ErrorSums:
    """Sums of absolute errors by fold and node. Each bottle is shared among the four nodes around it."""

    def __init__(self, depth: np.ndarray, salinity: np.ndarray, fold: np.ndarray, folds: int) -> None:
        self._shape = folds, len(DEPTHS), len(SALINITIES)
        self._corners = [
            (np.ravel_multi_index((fold, row, column), self._shape), down * across)
            for row, down in _neighbours(depth, DEPTHS)
            for column, across in _neighbours(salinity, SALINITIES)
        ]

    def of(self, errors: np.ndarray) -> np.ndarray:
        """(fold, 2, depth, salinity): the count of the errors that are not NaN, and their summed size."""
        known = np.isfinite(errors)
        return np.stack([self._sum(known), self._sum(np.where(known, np.abs(errors), 0))], axis=1)

    def _sum(self, values: np.ndarray) -> np.ndarray:
        size = int(np.prod(self._shape))
        parts = [np.bincount(node, share * values, size) for node, share in self._corners]
        return np.sum(parts, axis=0).reshape(self._shape)


def uncertainty_table(
    fitted: Mapping[int, np.ndarray],
    measured: Mapping[int, np.ndarray] | None = None,
    withheld: int | None = None,
) -> UncertaintyTable:
    """From each equation's `ErrorSums.of`, leaving out the errors of one fold if that is to be scored.

    Errors against the `fitted` values give the table its shape. Where those were calculated, and so are noisier
    than measurements, the few errors against `measured` values set its level.
    """
    sigma = np.full((DEPTHS.size * SALINITIES.size, len(EQUATIONS)), np.nan)
    for equation, by_fold in fitted.items():
        used = np.arange(len(by_fold)) != withheld
        count, total = by_fold[used].sum(axis=0)
        by_depth = _filled(total.sum(axis=1), count.sum(axis=1))
        by_salinity = _filled(total.sum(axis=0), count.sum(axis=0))
        mean = (total + _PRIOR_ROWS * np.maximum.outer(by_depth, by_salinity)) / (count + _PRIOR_ROWS)
        if measured:
            count, total = measured[equation][used].sum(axis=0)
            if count.sum() >= _CALIBRATION_ROWS:
                mean *= total.sum() / (count * mean).sum()
        sigma[:, equation - 1] = np.sqrt(np.pi / 2) * mean.ravel()
    nodes = np.stack(np.meshgrid(DEPTHS, SALINITIES, indexing="ij"), axis=-1).reshape(-1, 2)
    return UncertaintyTable(nodes, sigma, _triangles())


def _neighbours(values: np.ndarray, axis: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    position = np.interp(values, axis, np.arange(len(axis)))
    before = np.minimum(position.astype(int), len(axis) - 2)
    return [(before, before + 1 - position), (before + 1, position - before)]


def _filled(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Mean errors along one axis. Where there are no bottles, the largest of them."""
    mean = total / np.maximum(count, 1e-9)
    return np.where(count >= 1, mean, mean[count >= 1].max())


def _triangles() -> np.ndarray:
    """Two for each cell of the grid, so that no triangle reaches past a row of nodes."""
    index = np.arange(DEPTHS.size * SALINITIES.size, dtype=np.int32).reshape(DEPTHS.size, -1)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    return np.stack([a, b, d, a, c, d], axis=-1).reshape(-1, 3)
