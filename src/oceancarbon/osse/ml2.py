"""ML2 (Djeutchouang et al. 2022, section 2.4): the mean of a network and boosted trees, each searched alone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oceancarbon.learning.boosting import BinnedFolds, BoostingSettings, fit_boosted_trees
from oceancarbon.learning.committee import Committee
from oceancarbon.learning.folds import folds_by_group
from oceancarbon.learning.network import committee_of, new_trainee
from oceancarbon.learning.network_minibatch import fit_minibatch
from oceancarbon.learning.search import Range, bayesian_search
from oceancarbon.learning.trees import Forest
from oceancarbon.osse.methods import Ml2

FEATURES = ("sst", "sss", "log_mld", "log_chl", "cos_day", "sin_day")
_DAY = slice(4, None)

NETWORK_SPACE = {"width": Range(5, 60, 20), "decay": Range(0.01, 3.0, 0.3), "rate": Range(0.003, 0.1, 0.02)}
_LEAST_STEPS, _ROWS_PER_STEP = 300, 20
_ROWS_PER_BIN, _BINS = 8, (32, 255)


def tree_space(settings: Ml2) -> dict[str, Range]:
    return {
        "leaves": Range(2, settings.leaves, min(8, settings.leaves)),
        "learning_rate": Range(0.01, 0.3, 0.05),
        "min_leaf_rows": Range(2, 50, 10),
        "feature_fraction": Range(0.5, 1.0, 0.8),
        "l2": Range(0.01, 30.0, 1.0),
    }


@dataclass(frozen=True, eq=False)
class FittedMl2:
    network: Committee
    forest: Forest
    validation_rmse: dict[str, float]
    """Of the best trial of each learner, in µatm. The search chose on these folds, so they flatter it."""

    def predict(self, table: np.ndarray) -> np.ndarray:
        """For a float64 `table` of (features, rows)."""
        width, rows = table.shape
        total = self.forest.predict(table.T)
        self.network.add_predictions(
            table, np.arange(width), np.arange(rows), np.ones(rows), total, "float32"
        )
        return total / 2


def fit_ml2(settings: Ml2, x: np.ndarray, y: np.ndarray, blocks: np.ndarray, seed: int) -> FittedMl2:
    """Fit `y` from `x` (rows, `FEATURES`). Validation never splits one of the `blocks`, unless it is random."""
    groups = blocks if settings.split == "blocks" else np.arange(len(y))
    fold = folds_by_group(groups, settings.folds, seed)
    withheld = [fold == number for number in range(settings.folds)]
    network, network_rmse = _search_network(settings, x, y, withheld, seed)
    forest, trees_rmse = _search_trees(settings, x, y, withheld, seed)
    return FittedMl2(network, forest, {"network": network_rmse, "trees": trees_rmse})


def _search_network(
    settings: Ml2, x: np.ndarray, y: np.ndarray, withheld: list[np.ndarray], seed: int
) -> tuple[Committee, float]:
    def error(trial: dict[str, Any]) -> float:
        misses = [_fit_network(x[~out], y[~out], seed, **trial).predict(x[out]) - y[out] for out in withheld]
        return _rms(np.concatenate(misses))

    best, rmse = bayesian_search(error, NETWORK_SPACE, settings.trials, seed)
    return _fit_network(x, y, seed, **best), rmse


def _fit_network(x: np.ndarray, y: np.ndarray, seed: int, width: int, decay: float, rate: float) -> Committee:
    start = new_trainee(x, y, [width], seed)
    # Scaled to the few days of one season, the rest of the year would lie dozens of spreads away.
    scale = start.x_scale.copy()
    scale[_DAY] = np.sqrt(0.5)
    steps = max(_LEAST_STEPS, len(y) // _ROWS_PER_STEP)
    trained = fit_minibatch(
        replace(start, x_scale=scale), x, y, steps=steps, rate=rate, decay=decay, seed=seed
    )
    return committee_of([trained], x)


def _search_trees(
    settings: Ml2, x: np.ndarray, y: np.ndarray, withheld: list[np.ndarray], seed: int
) -> tuple[Forest, float]:
    bins = int(np.clip(len(y) // _ROWS_PER_BIN, *_BINS))
    folds = BinnedFolds(x, y, withheld, bins)

    def boosting(trial: dict[str, Any]) -> BoostingSettings:
        return BoostingSettings(trees=settings.trees, max_bins=bins, **trial)

    best, rmse = bayesian_search(
        lambda trial: _rms(folds.errors(boosting(trial), seed)), tree_space(settings), settings.trials, seed
    )
    return Forest.from_lightgbm(fit_boosted_trees(x, y, boosting(best), seed)), rmse


def _rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))
