import numpy as np

from oceancarbon.learning.boosting import BinnedFolds, BoostingSettings, fit_boosted_trees
from oceancarbon.learning.search import Range, bayesian_search
from oceancarbon.learning.trees import Forest


def test_the_search_homes_in_on_a_minimum_far_from_its_start():
    tried = []

    def error(trial):
        tried.append(trial)
        return np.log(trial["rate"] / 0.2) ** 2 + np.log(trial["width"] / 40) ** 2

    space = {"rate": Range(0.001, 1.0, 0.002), "width": Range(2, 200, 3)}
    best, lowest = bayesian_search(error, space, 30, seed=0)
    assert len(tried) == 30
    assert tried[0] == {"rate": 0.002, "width": 3}
    assert isinstance(best["width"], int)
    assert lowest == error(best) < 0.1


def test_folds_that_are_binned_once_give_the_errors_of_fresh_fits():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 3))
    y, withheld = x[:, 0] * x[:, 1], [np.arange(200) % 2 == fold for fold in range(2)]
    folds = BinnedFolds(x, y, withheld, 32)
    for rows in (30, 3):
        settings = BoostingSettings(trees=20, leaves=7, min_leaf_rows=rows, max_bins=32)
        fresh = [
            Forest.from_lightgbm(fit_boosted_trees(x[~out], y[~out], settings, 1)).predict(x[out]) - y[out]
            for out in withheld
        ]
        np.testing.assert_allclose(folds.errors(settings, 1), np.concatenate(fresh), atol=1e-12)
