import numpy as np
import pytest
from sklearn import metrics

from oceancarbon.learning.folds import folds_by_group
from oceancarbon.learning.scores import scores


def test_a_cruise_keeps_one_fold_whatever_the_order_of_rows():
    cruises = np.random.default_rng(0).integers(0, 50, 2000).astype(str)
    folds = folds_by_group(cruises, 5)
    assert len(set(zip(cruises, folds, strict=True))) == 50
    assert [len(set(cruises[folds == fold])) for fold in range(5)] == [10] * 5
    assert (folds_by_group(cruises[::-1], 5) == folds[::-1]).all()


def test_scores_match_scikit_learn_and_the_normal_distribution():
    observed, noise = np.random.default_rng(0).normal(size=(2, 20_000))
    predicted = observed + 3 * noise + 0.1
    result = scores(observed, predicted, 3)
    assert result["rmse"] == pytest.approx(metrics.root_mean_squared_error(observed, predicted))
    assert result["mae"] == pytest.approx(metrics.mean_absolute_error(observed, predicted))
    assert result["bias"] == pytest.approx(0.1, abs=0.05)
    assert result["coverage"] == pytest.approx(0.683, abs=0.01)
