import numpy as np
import pydantic
import pytest

from oceancarbon.errors import InputError
from oceancarbon.learning.boosting import BoostingSettings, fit_boosted_trees
from oceancarbon.learning.trees import Forest

FEATURES = np.random.default_rng(0).uniform(-1, 1, (2000, 4))
TARGET = 350 + 30 * np.sin(3 * FEATURES[:, 0]) + 20 * FEATURES[:, 1] * FEATURES[:, 2]


def fitted(target=TARGET, weights=None, seed=0, **settings):
    settings = BoostingSettings(**{"trees": 60, "leaves": 15, "learning_rate": 0.2} | settings)
    text = fit_boosted_trees(FEATURES[:1500], target[:1500], settings, seed, weights)
    return Forest.from_lightgbm(text).predict(FEATURES[1500:])


def test_learns_a_smooth_function():
    assert np.std(fitted() - TARGET[1500:]) < 0.15 * TARGET.std()


def test_the_seed_decides_the_model():
    settings = BoostingSettings(trees=10, feature_fraction=0.5, row_fraction=0.5)
    assert fit_boosted_trees(FEATURES, TARGET, settings, 1) == fit_boosted_trees(
        FEATURES, TARGET, settings, 1
    )
    assert np.abs(fitted(seed=1, row_fraction=0.5) - fitted(seed=2, row_fraction=0.5)).max() > 1


@pytest.mark.parametrize(
    "change",
    [
        {"trees": 5},
        {"leaves": 3},
        {"learning_rate": 0.01},
        {"min_leaf_rows": 300},
        {"feature_fraction": 0.3},
        {"row_fraction": 0.3},
        {"l2": 100},
        {"huber_delta": 1},
        {"max_bins": 4},
    ],
    ids=str,
)
def test_every_setting_reaches_lightgbm(change):
    assert np.abs(fitted(**change) - fitted()).max() > 1


def test_rows_of_zero_weight_do_not_count():
    spoilt = np.arange(2000) % 2 == 0
    predicted = fitted(TARGET + 100 * spoilt, weights=1.0 - spoilt[:1500])
    assert abs(np.mean(predicted - TARGET[1500:])) < 1


def test_refuses_unusable_rows():
    with pytest.raises(InputError, match="1 of 1500 targets"):
        fitted(np.append(np.nan, TARGET))
    with pytest.raises(InputError, match="one row of features for each target"):
        fitted(TARGET[:10])
    with pytest.raises(InputError, match="none negative"):
        fitted(weights=np.full(1500, -1))


@pytest.mark.parametrize("settings", [{"num_leaves": 31}, {"leaves": 1}, {"row_fraction": 0}])
def test_refuses_bad_settings(settings):
    with pytest.raises(pydantic.ValidationError):
        BoostingSettings(**settings)
