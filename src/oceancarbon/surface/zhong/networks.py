"""The network that maps a province, and the search for its width."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oceancarbon.learning.folds import folds_by_year
from oceancarbon.learning.network import Trainee, new_trainee
from oceancarbon.learning.network_minibatch import fit_minibatch

INNER_FOLDS = 4
HUBER_UATM = 8.0
"""Larger residuals count by their size, so that a fit aims at the absolute error by which it is judged."""
_DECAYS = (0.05, 0.2, 0.8)
_USUAL_WIDTH = 25
_RATE, _LEAST_STEPS, _ROWS_PER_STEP = 0.04, 500, 30
_PROGRESS = 0.997
"""A wider network shows that width still pays if its error is below this share of the last that did."""


class Shape(NamedTuple):
    width: int
    decay: float


def inner_folds(years: np.ndarray) -> list[np.ndarray]:
    """Masks that each withhold every fourth of the years present."""
    fold = folds_by_year(np.unique(years, return_inverse=True)[1], INNER_FOLDS)
    return [fold == number for number in np.unique(fold)]


def fit_network(x: np.ndarray, y: np.ndarray, shape: Shape, seed: int) -> Trainee:
    """By minibatch steps: a Levenberg-Marquardt step costs the square of the width, which goes up to 300."""
    steps = max(_LEAST_STEPS, len(y) // _ROWS_PER_STEP)
    start = new_trainee(x, y, [shape.width], seed)
    return fit_minibatch(start, x, y, steps=steps, huber=HUBER_UATM, rate=_RATE, decay=shape.decay, seed=seed)


def search_shape(
    x: np.ndarray, y: np.ndarray, years: np.ndarray, widths: Sequence[int], seed: int, exhaustive: bool
) -> tuple[Shape, dict[int, float]]:
    """The weight decay and then the width of the lowest cross-validated MAE, and that MAE by width.

    Unless `exhaustive`, the search ends once doubling the width has brought no progress.
    """
    folds = [((x[~out], y[~out]), out) for out in inner_folds(years)]

    def error(shape: Shape) -> float:
        misses = (fit_network(*kept, shape, seed).predict(x[out]) - y[out] for kept, out in folds)
        return float(sum(np.abs(miss).sum() for miss in misses) / len(y))

    decay = min(_DECAYS, key=lambda each: error(Shape(_USUAL_WIDTH, each)))
    errors: dict[int, float] = {}
    paying = min(widths)
    for width in sorted(widths):
        if not exhaustive and width > 2 * max(paying, _USUAL_WIDTH):
            break
        errors[width] = error(Shape(width, decay))
        if errors[width] < _PROGRESS * errors[paying]:
            paying = width
    return Shape(min(errors, key=errors.__getitem__), decay), errors
