import re
import subprocess
import sys

import lightgbm
import numpy as np
import pytest

from oceancarbon.errors import InputError
from oceancarbon.learning.trees import Forest

TINY = float(np.float32(1e-35))
SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, TINY, -TINY, 1e-36, -1e-36, 2e-35, -2e-35, 3e38, -3e38]


def train(rows=3000, rounds=20, dataset=None, **parameters):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(rows, 6))
    features[:, 4] = rng.integers(0, 5, rows)
    target = 5 + np.sin(3 * features).sum(axis=1) ** 2 + rng.random(rows)
    for column, value in ((0, np.nan), (1, 0.0), (2, np.inf)):
        features[rng.random(rows) < 0.15, column] = value
    target += 4 * np.isnan(features[:, 0]) + 5 * (features[:, 4] == 2)
    settings = {"objective": "l2", "min_data_in_leaf": 1, "verbosity": -1, "num_threads": 1} | parameters
    return lightgbm.train(settings, lightgbm.Dataset(features, target, **dataset or {}), rounds)


def hard_rows(booster, dtype, rows=3001):
    """Rows made of the thresholds, their neighbours in `dtype`, and the special values."""
    rng = np.random.default_rng(1)
    text = booster.model_to_string()
    feature, threshold = (
        np.array(" ".join(re.findall(rf"\n{name}=(.*)", text)).split(), float)
        for name in ("split_feature", "threshold")
    )
    columns = []
    for column in range(booster.num_feature()):
        on = np.append(threshold[(feature == column) & (abs(threshold) < 1e38)], 1).astype(dtype)
        near = np.concatenate([on, np.nextafter(on, np.inf), np.nextafter(on, -np.inf)])
        columns.append(np.where(rng.random(rows) < 0.2, rng.choice(SPECIAL, rows), rng.choice(near, rows)))
    return np.column_stack(columns).astype(dtype)


def assert_same(booster, rows):
    predicted = Forest.from_lightgbm(booster.model_to_string()).predict(rows)
    np.testing.assert_array_equal(predicted, booster.predict(rows, num_threads=1), strict=True)


@pytest.mark.parametrize("leaves", [2, 3, 31, 32, 33, 64, 255, 256, 257, 1000])
def test_equals_lightgbm_for_every_tree_size(leaves):
    booster = train(num_leaves=leaves)
    assert f"num_leaves={leaves}\n" in booster.model_to_string()
    for dtype in (np.float32, np.float64):
        assert_same(booster, hard_rows(booster, dtype))


@pytest.mark.parametrize(
    "parameters",
    [
        {"zero_as_missing": True},
        {"use_missing": False},
        {"max_bin": 2000, "min_data_in_bin": 1},
        {"objective": "huber"},
        {"objective": "quantile"},
        {"boosting": "dart"},
        {"min_gain_to_split": 3000, "learning_rate": 0.5},  # trees of many sizes
        {"min_gain_to_split": 1e30},  # a single leaf
    ],
    ids=str,
)
def test_equals_lightgbm_under_other_settings(parameters):
    booster = train(**parameters)
    for dtype in (np.float32, np.float64):
        assert_same(booster, hard_rows(booster, dtype))


@pytest.fixture(scope="module")
def booster():
    return train()


@pytest.mark.parametrize("rows", [1, 511, 512, 513, 20_000])
def test_any_number_of_rows(booster, rows):
    assert_same(booster, hard_rows(booster, np.float32, rows))


def test_any_memory_layout_and_no_rows(booster):
    rows = hard_rows(booster, np.float64)
    forest = Forest.from_lightgbm(booster.model_to_string())
    expected = booster.predict(rows)
    for layout in (np.asfortranarray(rows), rows.astype(">f8"), np.repeat(rows, 2, axis=1)[:, ::2]):
        layout.flags.writeable = False
        np.testing.assert_array_equal(forest.predict(layout), expected)
    assert forest.predict(rows[:0]).shape == (0,)


@pytest.mark.parametrize("shape", [(6,), (3, 5), (3, 7)])
def test_refuses_features_of_the_wrong_shape(booster, shape):
    with pytest.raises(InputError, match=r"expected \(rows, 6\)"):
        Forest.from_lightgbm(booster.model_to_string()).predict(np.zeros(shape))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"objective": "poisson"}, "poisson"),
        ({"reg_sqrt": True}, "sqrt"),
        ({"linear_tree": True}, "linear leaves"),
        ({"boosting": "rf", "feature_fraction": 0.5}, "averaged"),
        ({"dataset": {"categorical_feature": [4]}}, "categorical"),
    ],
)
def test_refuses_models_that_are_no_plain_sum(parameters, cause):
    with pytest.raises(InputError, match=cause):
        Forest.from_lightgbm(train(rounds=3, **parameters).model_to_string())


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"(?s)Tree=5.*", ""),
        (r"(?s).*", "end of trees"),
        (r"left_child=\S+", "left_child=0"),
        (r"left_child=\S+", "left_child=-999"),
        (r"left_child=\S+", "left_child=-1"),
        (r"split_feature=\S+", "split_feature=6"),
        (r"threshold=\S+ ", "threshold="),
        (r"leaf_value=\S+", "leaf_value=x"),
    ],
)
def test_refuses_damaged_text(booster, pattern, replacement):
    with pytest.raises(InputError, match="not a whole LightGBM model"):
        Forest.from_lightgbm(re.sub(pattern, replacement, booster.model_to_string(), count=1))


def test_predicts_without_importing_lightgbm(booster):
    script = (
        "import sys, oceancarbon.learning.boosting; from oceancarbon.learning.trees import Forest;"
        "print(Forest.from_lightgbm(sys.stdin.read()).predict([[1] * 6])[0], 'lightgbm' in sys.modules)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script], input=booster.model_to_string(), text=True
    )
    assert output.split() == [str(booster.predict(np.ones((1, 6)))[0]), "False"]
