import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from oceancarbon.osse.comparison import differences, estimate, replicates


def test_a_pair_matches_the_paired_t_test():
    random = np.random.default_rng(0)
    truths = random.normal(10, 3, 12)
    scores = pd.DataFrame({"a": truths + 0.5 + random.normal(0, 0.2, 12), "b": truths})
    [pair] = differences(scores).itertuples()
    expected = stats.ttest_rel(scores["a"], scores["b"])
    assert (pair.better, pair.worse, pair.real) == ("b", "a", True)
    assert (pair.low, pair.high, pair.p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))
    assert stats.ttest_ind(scores["a"], scores["b"]).pvalue > 0.3


def test_among_equal_scenarios_a_false_finding_is_rare():
    random = np.random.default_rng(1)
    found = [differences(pd.DataFrame(random.normal(size=(10, 6))))["real"].any() for _ in range(100)]
    assert np.mean(found) <= 0.08  # Fifteen separate tests would give about 0.36.


def test_one_member_or_identical_scenarios_show_no_difference():
    assert np.isnan(estimate([3.0]).low)
    assert not differences(pd.DataFrame({"a": [1.0], "b": [9.0]}))["real"].any()
    assert not differences(pd.DataFrame({"a": [1.0, 2], "b": [1.0, 2]}))["real"].any()


def test_members_with_one_truth_count_once():
    product = xr.Dataset(
        {
            "rmse": (("scenario", "member"), [[1.0, 5, 3, 7, 100]]),
            "compared": ("member", [1, 1, 1, 1, 0]),
            "replicate": ("member", [0, 1, 0, 1, 0]),
        },
        {"scenario": ["a"]},
    )
    assert replicates(product, product["rmse"])["a"].tolist() == [2, 6]
