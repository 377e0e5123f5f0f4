"""The methods that see only a gap's neighbours. Beyond the ends of the observations all are constant."""

from collections.abc import Callable
from functools import wraps

import numpy as np

from oceancarbon.stations.gapped import Gapped

_HALF_WINDOW = 2
Curve = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""From the times wanted, the times observed and their values, to the values wanted."""


def _for_each_copy(curve: Curve) -> Callable[[Gapped], np.ndarray]:
    @wraps(curve)
    def fill(gapped: Gapped) -> np.ndarray:
        steps, filled = gapped.timeline.steps, gapped.values.copy()
        for row, gaps in zip(filled, np.isnan(filled), strict=True):
            row[gaps] = curve(steps[gaps], steps[~gaps], row[~gaps])
        return filled

    return fill


def _bracket(at: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The observation that begins each wanted time's interval, and the distances to both of its ends."""
    at = at.clip(x[0], x[-1])
    left = np.maximum(np.searchsorted(x, at) - 1, 0)
    return left, at - x[left], x[left + 1] - at


@_for_each_copy
def linear(at: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.interp(at, x, y)


@_for_each_copy
def spline(at: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Cubic; each end has the third derivative of the cubic through its four points (Forsythe et al. 1977)."""
    from scipy.linalg.lapack import dgtsv

    if len(x) == 2:
        return np.interp(at, x, y)
    width = np.diff(x)
    bend = np.diff(np.diff(y) / width)
    third = np.diff(bend / (x[2:] - x[:-2])) / (x[3:] - x[:-3]) if len(x) > 3 else [0]
    diagonal = np.concatenate([-width[:1], 2 * (width[:-1] + width[1:]), -width[-1:]])
    wanted = np.concatenate([width[:1] ** 2 * third[0], bend, -(width[-1:] ** 2) * third[-1]])
    curvature = dgtsv(width, diagonal, width, wanted)[3]  # A sixth of the second derivative.
    left, after, before = _bracket(at, x)
    span = after + before
    sag = curvature[left] * (span + before) + curvature[left + 1] * (span + after)
    return np.interp(at, x, y) - after * before * sag / span


@_for_each_copy
def stineman(at: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Stineman (1980), with slopes from circles through three points once both axes span 0 to 1."""
    line, height = np.interp(at, x, y), y.max() - y.min()
    if len(x) == 2 or height == 0:
        return line
    dx, dy = np.diff(x), np.diff(y)
    secant, chord = dy / dx, (dx / (x[-1] - x[0])) ** 2 + (dy / height) ** 2
    inner = (dy[:-1] * chord[1:] + dy[1:] * chord[:-1]) / (dx[:-1] * chord[1:] + dx[1:] * chord[:-1])
    slope = np.concatenate([[_end_slope(secant[0], inner[0])], inner, [_end_slope(secant[-1], inner[-1])]])
    left, after, before = _bracket(at, x)
    first, second = (slope[left] - secant[left]) * after, (secant[left] - slope[left + 1]) * before
    product = first * second
    inflection = np.where(product < 0, (after - before) / (after + before), 1)
    divisor = np.where(product < 0, first - second, first + second)
    return line + product * inflection / np.where(product == 0, 1, divisor)


def _end_slope(secant: float, inner: float) -> float:
    excess = secant - inner
    if secant * excess > 0:
        return secant + excess
    return secant + abs(secant) * excess / (abs(secant) + abs(excess) or 1)


@_for_each_copy
def moving_average(at: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Weights halve with each step. The window reaches two steps, or as far as it must to hold two values."""
    near = np.searchsorted(x, at)[:, None] + np.arange(-_HALF_WINDOW, _HALF_WINDOW)
    inside = near.clip(0, len(x) - 1)
    distance = np.where(near == inside, np.abs(x[inside] - at[:, None]), np.inf)
    ranked = np.sort(distance)
    weight = 0.5 ** (distance - ranked[:, :1]) * (distance <= np.maximum(ranked[:, 1:2], _HALF_WINDOW))
    return (weight * y[inside]).sum(axis=1) / weight.sum(axis=1)
