"""Multiple imputation by chained equations, with predictive mean matching (van Buuren 2018, 3.4 and 4.5)."""

import numpy as np
from numba import njit

from oceancarbon.stations.gapped import Gapped, standardised

CHAINS, ITERATIONS, DONORS = 5, 20, 5
_RIDGE = 1e-5
_SHORT = 400
"""Up to this length, mending the last order by insertion beats sorting anew."""


def mice(gapped: Gapped) -> np.ndarray:
    """The mean of the chains' imputations, each of which is an observed value."""
    values, mean, spread = standardised(gapped.values)
    predictors, random = gapped.predictors(), np.random.default_rng(gapped.seed)
    for row, covariates in zip(values, predictors.swapaxes(1, 2), strict=True):
        usable = np.isfinite(covariates).sum(axis=1) > len(covariates) + 1
        table = np.vstack([np.ones_like(row), covariates[usable], row])
        row[:] = imputations(table, random).mean(axis=0)
    return mean + spread * values


@njit(cache=True)
def imputations(table: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(chains, times) of the last row of `table`, which holds a row of ones and then a row a variable."""
    seen = [np.flatnonzero(~np.isnan(row)) for row in table]
    gaps = [np.flatnonzero(np.isnan(row)) for row in table]
    gappy = [row for row in range(len(table)) if len(gaps[row])]
    drawn, work = np.empty((CHAINS, table.shape[1])), table.copy()
    for chain in range(CHAINS):
        for row in gappy:
            for gap in gaps[row]:
                work[row, gap] = work[row, seen[row][int(random.random() * len(seen[row]))]]
        # With one gappy variable, no iteration depends on the one before.
        for _ in range(ITERATIONS if len(gappy) > 1 else 1):
            for row in gappy:
                _impute(work, row, seen[row], gaps[row], random)
        for t in range(table.shape[1]):
            drawn[chain, t] = work[-1, t]
    return drawn


@njit(cache=True, fastmath=True, error_model="numpy")
def _impute(
    work: np.ndarray, row: int, seen: np.ndarray, gaps: np.ndarray, random: np.random.Generator
) -> None:
    """Give each gap the value of a donor whose fitted value is near the gap's under drawn coefficients."""
    size = len(work) - 1
    factor = _cholesky_of_gram(work, row, gaps)
    scatter = factor[size, size] / np.sqrt(random.chisquare(max(len(seen) - size, 1)))
    best, drawn = np.zeros(size), np.zeros(size)
    for i in range(size - 1, -1, -1):
        best[i], drawn[i] = factor[size, i], factor[size, i] + scatter * random.standard_normal()
        for j in range(i + 1, size):
            best[i] -= factor[j, i] * best[j]
            drawn[i] -= factor[j, i] * drawn[j]
        best[i] /= factor[i, i]
        drawn[i] /= factor[i, i]
    fitted, wanted = np.zeros(len(seen)), np.zeros(len(gaps))
    for i in range(size):
        predictor = work[i + (i >= row)]
        for k in range(len(seen)):
            fitted[k] += best[i] * predictor[seen[k]]
        for k in range(len(gaps)):
            wanted[k] += drawn[i] * predictor[gaps[k]]
    _sort_together(fitted, seen)
    for k in range(len(gaps)):
        rank = int(random.random() * min(DONORS, len(seen)))
        work[row, gaps[k]] = work[row, seen[_nearest(fitted, wanted[k], rank)]]


@njit(cache=True, fastmath=True, error_model="numpy")
def _cholesky_of_gram(work: np.ndarray, row: int, gaps: np.ndarray) -> np.ndarray:
    """Over the times at which `row` is observed, with that row last: its pivot is the residuals' norm."""
    size = len(work)
    factor = np.zeros((size, size))
    for i in range(size):
        first = work[row if i == size - 1 else i + (i >= row)]
        for j in range(i + 1):
            second, total = work[row if j == size - 1 else j + (j >= row)], 0.0
            for t in range(len(first)):
                total += first[t] * second[t]
            for t in gaps:
                total -= first[t] * second[t]
            total += _RIDGE * (total + 1) * (i == j)
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = np.sqrt(total) if i == j else total / factor[j, j]
    return factor


@njit(cache=True)
def _sort_together(keys: np.ndarray, items: np.ndarray) -> None:
    if len(keys) > _SHORT:
        order, unsorted_keys, unsorted_items = np.argsort(keys), keys.copy(), items.copy()
        for k in range(len(keys)):
            keys[k], items[k] = unsorted_keys[order[k]], unsorted_items[order[k]]
        return
    for k in range(1, len(keys)):
        key, item, place = keys[k], items[k], k
        while place and keys[place - 1] > key:
            keys[place], items[place] = keys[place - 1], items[place - 1]
            place -= 1
        keys[place], items[place] = key, item


@njit(cache=True, fastmath=True)
def _nearest(ascending: np.ndarray, value: float, rank: int) -> int:
    """The place of the value that is nearest but `rank`."""
    below, span = -1, len(ascending) + 1
    while span > 1:
        half = span // 2
        below += half * (ascending[below + half] < value)
        span -= half
    above, chosen = below + 1, 0
    for _ in range(rank + 1):
        if above == len(ascending) or (below >= 0 and value - ascending[below] < ascending[above] - value):
            chosen, below = below, below - 1
        else:
            chosen, above = above, above + 1
    return chosen
