"""What each candidate would add to a trained network, for all candidates at the cost of one training step.

Adding an input x changes a network, to first order, by x times a weighted sum of its hidden units' slopes. The
weights are one Gauss-Newton step, whose matrix is taken as the slopes' covariance times the variance of x, so that
all candidates share it. A step function of x then catches what a first-order change misses, such as a seasonal peak.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oceancarbon.learning.network import Trainee
from oceancarbon.learning.network_passes import layer_matrix

_RESIDUAL_LIMIT_UATM = 25
_BINS, _BIN_WIDTH = 12, 0.4
_BIN_PRIOR_ROWS = 50


class _Linearised(NamedTuple):
    residual: np.ndarray
    known: np.ndarray
    """(rows, terms) that the network already has, so that a candidate gains nothing by resembling them."""
    factors: np.ndarray
    """(rows, terms) by which a new input would be multiplied."""


def errors_after_adding(
    network: Trainee | None,
    inputs: Sequence[int],
    candidates: Sequence[int],
    x: np.ndarray,
    y: np.ndarray,
    withheld_x: np.ndarray,
    withheld_y: np.ndarray,
) -> np.ndarray:
    """For each candidate, a column of the standardised `x`, the summed absolute error on the withheld rows."""
    fitted = _linearise(network, x[:, inputs], y, y.mean())
    scored = _linearise(network, withheld_x[:, inputs], withheld_y, y.mean())
    new, withheld_new = x[:, candidates], withheld_x[:, candidates]

    overlap = _ridge(fitted.known, fitted.known.T @ new, 1e-3)
    novel, withheld_novel = new - fitted.known @ overlap, withheld_new - scored.known @ overlap
    step = _ridge(fitted.factors, fitted.factors.T @ (novel * fitted.residual), 1e-2)
    change = fitted.factors @ step * novel
    step_size = (change * fitted.residual).sum(axis=0) / ((change * change).sum(axis=0) + 1e-9)
    left = fitted.residual - step_size * change
    withheld_left = scored.residual - step_size * (scored.factors @ step) * withheld_novel

    bins, size = _bins(new).ravel(), _BINS * len(candidates)
    means = np.bincount(bins, left.ravel(), size) / (np.bincount(bins, minlength=size) + _BIN_PRIOR_ROWS)
    return np.abs(withheld_left - means[_bins(withheld_new)]).sum(axis=0)


def _linearise(network: Trainee | None, x: np.ndarray, y: np.ndarray, mean: float) -> _Linearised:
    ones = np.ones((len(y), 1), np.float32)
    if network is None:
        return _Linearised((y - mean).astype(np.float32)[:, None], ones, ones)
    hidden, output = (layer_matrix(network.weights, network.sizes, layer) for layer in (0, 1))
    scaled = ((x - network.x_centre) / network.x_scale).astype(np.float32)
    units = np.tanh(scaled @ hidden[:, :-1].T + hidden[:, -1])
    residual = y - network.y_centre - network.y_scale * (units @ output[0, :-1] + output[0, -1])
    return _Linearised(
        residual.clip(-_RESIDUAL_LIMIT_UATM, _RESIDUAL_LIMIT_UATM).astype(np.float32)[:, None],
        np.hstack([scaled, units, ones]),
        np.hstack([1 - units * units, units, ones]),
    )


def _ridge(terms: np.ndarray, moments: np.ndarray, penalty: float) -> np.ndarray:
    gram = terms.T @ terms + penalty * len(terms) * np.eye(terms.shape[1])
    return np.linalg.solve(gram, moments).astype(np.float32)


def _bins(columns: np.ndarray) -> np.ndarray:
    """Each value's bin, numbered so that no two columns share one."""
    own = (columns / _BIN_WIDTH + _BINS / 2).clip(0, _BINS - 1).astype(np.intp)
    return own + _BINS * np.arange(columns.shape[1])
