"""The size of a map's error in each cell, learnt from the errors of the trials."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from oceancarbon.learning.boosting import BoostingSettings, fit_boosted_trees
from oceancarbon.learning.trees import Forest
from oceancarbon.readers.sphere import EARTH_RADIUS_KM, unit_vectors
from oceancarbon.surface.method import Files, Rows, feature_names, matrix, take

WIDTH_OF_95 = 1.96
"""The 95 % interval is this many uncertainties either side."""
_MEAN_COVERAGE = (0.6827 + 0.95) / 2

ERROR_TREES = BoostingSettings(
    trees=60, leaves=31, learning_rate=0.15, min_leaf_rows=200, feature_fraction=0.4, max_bins=63
)
_ERROR_FLOOR = 2.0
"""µatm added to errors before their logarithm is taken, about the accuracy of SOCAT's best data."""
_MOST_ROWS = 150_000
_GROWTH_KM, _GROWTH_MONTHS = 2000, 6
_DEGREES_OF_FREEDOM = 4


def distance_km(observed: Rows, rows: Rows) -> np.ndarray:
    """From each row to the nearest place that was observed, on any date."""
    places = np.unique(observed["lat"] + 1j * observed["lon"])
    chord, _ = KDTree(unit_vectors(places.real, places.imag)).query(unit_vectors(rows["lat"], rows["lon"]))
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord / 2, 1))


@dataclass(frozen=True)
class ErrorModel:
    """ln(uncertainty) = a + b local + c ln(1 + distance / 2000 km) + d ln(1 + months ahead / 6), with b, c, d >= 0.

    `local` comes from a few trees that tell calm waters from wild ones by the features.
    """

    features: list[str]
    trees: str
    coefficients: list[float]

    @classmethod
    def fit(cls, rows: Rows, errors: Rows, seed: int) -> "ErrorModel":
        """`errors` has `row` (of `rows`), `error`, `distance`, `months_ahead` and `of_years`, the trial's kind."""
        names, random = feature_names(rows), np.random.default_rng(seed)
        errors = take(errors, np.sort(random.permutation(len(errors["row"]))[:_MOST_ROWS]))
        features, sizes = matrix(take(rows, errors["row"]), names), np.abs(errors["error"])

        def fit_trees(chosen: np.ndarray) -> str:
            return fit_boosted_trees(
                features[chosen], np.log(sizes[chosen] + _ERROR_FLOOR), ERROR_TREES, seed
            )

        # Trees flatter themselves on their own rows, so the coefficients judge them on every other year.
        periods = np.unique(rows["year"][errors["row"]], return_inverse=True)[1]
        odd = (periods if periods.any() else np.arange(len(sizes))) % 2 == 1
        local = np.empty(len(sizes))
        for half in (odd, ~odd):
            local[half] = Forest.from_lightgbm(fit_trees(errors["of_years"] & ~half)).predict(features[half])
        terms = np.column_stack(_terms(local, errors["distance"], errors["months_ahead"]))
        return cls(names, fit_trees(errors["of_years"]), _fit_coefficients(terms, sizes))

    @cached_property
    def _forest(self) -> Forest:
        return Forest.from_lightgbm(self.trees)

    def predict(self, rows: Rows, distance: np.ndarray, ahead: np.ndarray | int) -> np.ndarray:
        """The half-width of the 68 % interval, in µatm."""
        return self.from_local(self._forest.predict(matrix(rows, self.features)), distance, ahead)

    def from_local(self, local: np.ndarray, distance: np.ndarray, ahead: np.ndarray | int) -> np.ndarray:
        return np.exp(sum(map(np.multiply, self.coefficients, _terms(local, distance, ahead))))

    def to_files(self) -> Files:
        about = {"features": self.features, "coefficients": self.coefficients}
        return {"error.json": json.dumps(about).encode(), "trees.txt": self.trees.encode()}

    @classmethod
    def from_files(cls, files: Files) -> "ErrorModel":
        return cls(trees=files["trees.txt"].decode(), **json.loads(files["error.json"]))


def _terms(local: np.ndarray, distance: np.ndarray, ahead: np.ndarray | int) -> list[np.ndarray]:
    return [np.ones_like(local), local, np.log1p(distance / _GROWTH_KM), np.log1p(ahead / _GROWTH_MONTHS)]


def _fit_coefficients(terms: np.ndarray, sizes: np.ndarray) -> list[float]:
    """The likeliest under Student's t, scaled so that the two intervals miss their coverage by as little."""
    sizes = np.maximum(sizes, 1e-3)

    def cost(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        log_scale = terms @ coefficients
        square, power = (sizes / np.exp(log_scale)) ** 2 / _DEGREES_OF_FREEDOM, _DEGREES_OF_FREEDOM + 1
        slope = 1 - power * square / (1 + square)
        return np.mean(power / 2 * np.log1p(square) + log_scale), slope @ terms / len(sizes)

    best = minimize(cost, [0, 1, 0, 0], jac=True, bounds=[(None, None), (0, 3), (0, 3), (0, 3)]).x
    ratios = sizes / np.exp(terms @ best)
    best[0] += np.log(np.quantile([ratios, ratios / WIDTH_OF_95], _MEAN_COVERAGE))
    return list(best.tolist())
