"""A sensor's error against a reference, as straight pieces in time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

FEWEST_POINTS = 4
"""In one piece: a line takes two, and its scatter two more."""


@dataclass(frozen=True)
class Line:
    """error = offset + drift (year - start). `covariance` is that of offset and drift."""

    start: float
    end: float
    points: int
    offset: float
    drift: float
    covariance: np.ndarray
    scatter: float

    @classmethod
    def fit(cls, years: np.ndarray, errors: np.ndarray) -> "Line":
        design = np.column_stack([np.ones_like(years), years - years[0]])
        coefficients = np.linalg.lstsq(design, errors)[0]
        residuals = errors - design @ coefficients
        variance = residuals @ residuals / (len(years) - 2)
        # Neighbouring profiles sample the same water, so they count as fewer independent ones.
        lag_one = np.clip(residuals[1:] @ residuals[:-1] / (residuals @ residuals or 1), 0, 0.95)
        covariance = variance * (1 + lag_one) / (1 - lag_one) * np.linalg.pinv(design.T @ design)
        offset, drift = coefficients
        return cls(years[0], years[-1], len(years), offset, drift, covariance, np.sqrt(variance))


def evaluate(lines: Sequence[Line], years: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sensor's error at `years`, and its standard uncertainty for one profile.

    A time between or beyond the pieces belongs to the nearest.
    """
    borders = [(before.end + after.start) / 2 for before, after in pairwise(lines)]
    owner = np.searchsorted(borders, years)
    error, variance = np.empty_like(years), np.empty_like(years)
    for number, line in enumerate(lines):
        inside = owner == number
        age, c = years[inside] - line.start, line.covariance
        error[inside] = line.offset + line.drift * age
        variance[inside] = line.scatter**2 + c[0, 0] + age * (2 * c[0, 1] + age * c[1, 1])
    return error, np.sqrt(variance)


def tolerance(errors: np.ndarray, reference_uncertainty: float) -> float:
    """The misfit that is no news about the sensor: its own noise, or else the error of the reference."""
    steps = np.diff(errors)
    noise = 1.4826 * np.median(np.abs(steps - np.median(steps))) / np.sqrt(2)
    return float(max(noise, reference_uncertainty))


def spikes(errors: np.ndarray, sigma: float) -> np.ndarray:
    """Points more than four `sigma` from the median of their five neighbours. A step is no spike."""
    return (
        np.abs(errors - pd.Series(errors).rolling(5, center=True, min_periods=3).median().to_numpy())
        > 4 * sigma
    )


def find_breaks(years: np.ndarray, errors: np.ndarray, sigma: float) -> list[int]:
    """Where new pieces start: the split of least Bayesian information criterion, found exactly.

    A piece costs three parameters: its offset, its drift and its start.
    """
    count = len(years)
    x, y = years - years.mean(), (errors - errors.mean()) / sigma
    terms = np.stack([np.ones(count), x, y, x * x, x * y, y * y])
    sums = np.pad(terms.cumsum(axis=1), ((0, 0), (1, 0)))
    cost = np.append(0, np.full(count, np.inf))
    last_start = np.zeros(count + 1, int)
    for stop in range(FEWEST_POINTS, count + 1):
        n, sx, sy, sxx, sxy, syy = sums[:, [stop]] - sums[:, : stop - FEWEST_POINTS + 1]
        misfit = syy - sy**2 / n - (sxy - sx * sy / n) ** 2 / np.maximum(sxx - sx**2 / n, 1e-12)
        totals = cost[: len(n)] + misfit + 3 * np.log(count)
        last_start[stop] = totals.argmin()
        cost[stop] = totals.min()
    breaks = [count]
    while start := int(last_start[breaks[0]]):
        breaks.insert(0, start)
    return breaks[:-1]
