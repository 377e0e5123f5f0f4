"""The methods that learn from the whole record and know nothing of the order of its months."""

import numpy as np

from oceancarbon.stations.gapped import Gapped

_SPARE_ROWS = 3
"""A regression needs this many observations more than it has coefficients."""


def calendar_means(values: np.ndarray, month: np.ndarray) -> np.ndarray:
    """(..., 12) from (..., times); NaN for a month without values."""
    of_month = np.eye(12)[month]
    with np.errstate(invalid="ignore"):
        return (np.nan_to_num(values) @ of_month) / (np.isfinite(values) @ of_month)


def monthly_mean(gapped: Gapped) -> np.ndarray:
    """The calendar month's mean. One that was never sampled lies on the line between its neighbours."""
    means = calendar_means(gapped.values, gapped.timeline.month)
    for row in np.flatnonzero(np.isnan(means).any(axis=1)):
        sampled = np.flatnonzero(np.isfinite(means[row]))
        means[row] = np.interp(np.arange(12), sampled, means[row, sampled], period=12)
    return means[:, gapped.timeline.month]


def regression(gapped: Gapped) -> np.ndarray:
    """Vance et al. (2022), eq. 1, on the covariates that each time has. With none, the monthly mean."""
    predictors, observed = gapped.predictors(), np.isfinite(gapped.values)
    present, filled = np.isfinite(predictors), monthly_mean(gapped)
    bits = 1 << np.arange(predictors.shape[-1])
    patterns, values = present @ bits, np.nan_to_num(gapped.values)[..., None]
    for pattern in np.unique(patterns[~observed & (patterns > 0)]):
        design = np.insert(np.nan_to_num(predictors[..., pattern & bits > 0]), 0, 1, axis=-1)
        rows = observed & (patterns & pattern == pattern)
        fitted = (design * rows[..., None]).swapaxes(1, 2)
        coefficients = np.linalg.pinv(fitted @ design, 1e-12, hermitian=True) @ (fitted @ values)
        enough = rows.sum(axis=1, keepdims=True) >= design.shape[-1] + _SPARE_ROWS
        filled = np.where(enough & (patterns == pattern), (design @ coefficients)[..., 0], filled)
    return filled
