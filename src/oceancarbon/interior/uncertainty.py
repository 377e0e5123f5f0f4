"""Uncertainty that follows place and water mass, learnt from the errors on withheld cruises."""

import numpy as np

from oceancarbon.interior.models.features import Features, matrix
from oceancarbon.interior.models.saving import Arrays, load_trees, tree_array
from oceancarbon.learning.boosting import BoostingSettings, fit_boosted_trees

ONE_SIGMA = 0.6827
READS = ("x", "y", "lat", "depth", "theta", "salinity", "aou")

# Few and coarse trees, since the errors of a cruise are alike and must not be learnt by heart.
_TREES = BoostingSettings(trees=40, leaves=15, learning_rate=0.15, min_leaf_rows=100, max_bins=63)
_MOST_ROWS = 100_000
_LEAST_ROOT = 0.1


def fit_spread(x: np.ndarray, errors: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Trees give the typical size of an error from `READS`, and one factor makes that cover 68 % of them."""
    rows = np.random.default_rng(seed).permutation(len(errors))[:_MOST_ROWS]
    size = np.abs(errors[rows])
    # The mean root is in proportion to the root of the spread, and a few wild bottles hardly move it.
    trees = tree_array(fit_boosted_trees(x[rows], np.sqrt(size), _TREES, seed))
    typical = Spread({"trees": trees, "factor": np.ones(())}).of_rows(x[rows])
    return {"trees": trees, "factor": np.quantile(size / typical, ONE_SIGMA)}


def cross_fitted(x: np.ndarray, errors: np.ndarray, fold: np.ndarray, seed: int) -> np.ndarray:
    """Each row's 1σ from the errors of the other folds, so that its coverage is a test."""
    sigma = np.empty(len(errors))
    for number in np.unique(fold):
        own = fold == number
        sigma[own] = Spread(fit_spread(x[~own], errors[~own], seed)).of_rows(x[own])
    return sigma


class Spread:
    """The half-width of the 68 % interval, in µmol/kg."""

    def __init__(self, arrays: Arrays) -> None:
        self.trees, self.factor = load_trees(arrays["trees"]), float(arrays["factor"])

    def of_rows(self, x: np.ndarray) -> np.ndarray:
        return self.factor * self.trees.predict(x).clip(_LEAST_ROOT) ** 2

    def of(self, features: Features) -> np.ndarray:
        return self.of_rows(matrix(features, READS))
