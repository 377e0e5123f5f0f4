"""A field's variability by time scale. Fields are float32 (steps, cells), and every filter is a matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

LEAST_YEARS = {"seasonal": 1, "interannual": 5, "decadal": 20}
FLOAT_PERIOD_DAYS = 10
_WINDOW_MONTHS = {"decadal": 120, "interannual": 12}
_HARMONICS = 3
_CELLS_AT_ONCE = 2048


def means_by(labels: np.ndarray) -> np.ndarray:
    """The matrix that averages steps of the same label, in ascending order of the labels."""
    belongs = np.unique(labels)[:, None] == labels
    return (belongs / belongs.sum(axis=1, keepdims=True)).astype(np.float32)


def lowess(count: int, window: int) -> np.ndarray:
    """The matrix of Cleveland's (1979) local linear fit, with tricube weights on the nearest `window` steps."""
    offset = np.arange(count) - np.arange(count)[:, None]
    reach = np.sort(np.abs(offset))[:, [min(window, count) - 1]]
    weight = np.maximum(1 - (np.abs(offset) / reach) ** 3, 0) ** 3
    total, first, second = ((weight * offset**power).sum(axis=1, keepdims=True) for power in range(3))
    return np.asarray(weight * (second - first * offset) / (total * second - first**2))


def _projection(columns: np.ndarray) -> np.ndarray:
    return np.asarray(columns @ np.linalg.pinv(columns))


def _blocks(field: np.ndarray) -> list[np.ndarray]:
    return [field[:, start : start + _CELLS_AT_ONCE] for start in range(0, field.shape[1], _CELLS_AT_ONCE)]


@dataclass(frozen=True, eq=False)
class Timescales:
    year: np.ndarray
    month: np.ndarray
    season: np.ndarray
    """The angle of each step in its year, in radians."""

    @cached_property
    def _months(self) -> np.ndarray:
        return 12 * self.year.astype(int) + self.month - 1

    @cached_property
    def years(self) -> int:
        """Whole ones."""
        return len(np.unique(self._months)) // 12

    @property
    def names(self) -> list[str]:
        """The scales that the record is long enough for."""
        return [name for name, least in LEAST_YEARS.items() if self.years >= least]

    @cached_property
    def _filters(self) -> dict[str, np.ndarray]:
        """From monthly means to each scale, as in the Large Ensemble Testbed (Gloege et al. 2021)."""
        months = np.unique(self._months)
        calendar, rest = np.eye(12)[months % 12], np.eye(len(months))
        if self.years > 1:
            # Fitted together with the seasons, of which a line alone would take a part.
            line = (months - months.mean())[:, None]
            rest = rest - line @ np.linalg.pinv(np.column_stack([line, calendar]))[:1]
        rest = rest - rest.mean(axis=0)
        filters = {"seasonal": _projection(calendar) @ rest}
        rest = rest - filters["seasonal"]
        for name, window in _WINDOW_MONTHS.items():
            filters[name] = lowess(len(months), window) @ rest
            rest = rest - filters[name]
        return {name: (filters[name] - filters[name].mean(axis=0)).astype(np.float32) for name in self.names}

    def covariances(self, truth: np.ndarray, mapped: np.ndarray) -> np.ndarray:
        """(scales, 3, cells): the variance of the truth, that of the map, and their covariance."""
        monthly, parts = means_by(self._months), []
        for pair in zip(_blocks(truth), _blocks(mapped), strict=True):
            one, other = (monthly @ (block - block[0]) for block in pair)
            part = np.empty((len(self.names), 3, one.shape[1]))
            for scale, matrix in enumerate(self._filters.values()):
                a, b = matrix @ one, matrix @ other
                part[scale] = [(a * a).mean(axis=0), (b * b).mean(axis=0), (a * b).mean(axis=0)]
            parts.append(part)
        return np.concatenate(parts, axis=2)

    @cached_property
    def _bases(self) -> tuple[np.ndarray, np.ndarray]:
        """Orthonormal rows for the mean and trend, and for the mean seasonal cycle."""
        steps = np.arange(len(self.season))
        if self.years > 1:
            # One year is its own climatology, so there the cycle is taken to be its first harmonics.
            slow, cycle = [steps**0, steps], list(np.eye(12)[self.month - 1].T[1:])
        else:
            waves = np.arange(1, _HARMONICS + 1)[:, None] * self.season
            slow, cycle = [steps**0], [*np.cos(waves), *np.sin(waves)]
        basis = np.linalg.qr(np.transpose(slow + cycle))[0].T.astype(np.float32)
        return basis[: len(slow)], basis[len(slow) :]

    def reproducibility(self, field: np.ndarray) -> np.ndarray:
        """Each cell's correlation, once detrended, with its own mean seasonal cycle (Thomalla et al. 2011)."""
        slow, cycle = self._bases
        shares = []
        for block in _blocks(field):
            anomaly = block - block[0]
            anomaly -= slow.T @ (slow @ anomaly)
            total = np.einsum("tc,tc->c", anomaly, anomaly)
            shares.append(((cycle @ anomaly) ** 2).sum(axis=0) / np.maximum(total, 1e-12))
        return np.sqrt(np.concatenate(shares).clip(max=1))


def missed_variance(field: np.ndarray, step_days: float) -> np.ndarray:
    """Each cell's mean square about its 10-day running mean (the paper's section 4.3)."""
    window = round(FLOAT_PERIOD_DAYS / step_days)
    fast = (block - uniform_filter1d(block, window, axis=0, mode="nearest") for block in _blocks(field))
    return np.concatenate([(part * part).mean(axis=0) for part in fast])
