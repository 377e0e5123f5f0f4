"""Tree prediction beside LightGBM, on one thread."""

import lightgbm
import numpy as np

from benchmarks.measure import best_seconds, report_ratio
from oceancarbon.learning.boosting import BoostingSettings, fit_boosted_trees
from oceancarbon.learning.trees import Forest

FEATURES = 16
ROWS = 10_000
# (trees, leaves): the surface job's sizes first, then ever deeper trees.
SIZES = [(2000, 31), (2000, 63), (200, 255), (50, 1024), (20, 4096)]


def make_rows(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, FEATURES)).astype(np.float32)
    target = np.sin(2 * features).sum(axis=1) + features[:, 0] * features[:, 1] + rng.normal(size=rows)
    features[rng.random(rows) < 0.2, 2] = np.nan
    return features, target


def compare(trees: int, leaves: int) -> None:
    settings = BoostingSettings(trees=trees, leaves=leaves, min_leaf_rows=3, feature_fraction=0.5)
    text = fit_boosted_trees(*make_rows(20_000, seed=0), settings, seed=0)
    forest, booster = Forest.from_lightgbm(text), lightgbm.Booster(model_str=text)
    rows, _ = make_rows(ROWS, seed=1)
    np.testing.assert_array_equal(forest.predict(rows), booster.predict(rows, num_threads=1))

    ours = best_seconds(lambda: forest.predict(rows))
    peer = best_seconds(lambda: booster.predict(rows, num_threads=1))
    case = f"Predict with {trees} trees of {leaves} leaves, against Booster.predict"
    report_ratio(case, 1e6 * ours / ROWS, 1e6 * peer / ROWS, target=4, unit="µs/row")
    print(f"  loading the model: {best_seconds(lambda: Forest.from_lightgbm(text)):.2f} s")


if __name__ == "__main__":
    for size in SIZES:
        compare(*size)
