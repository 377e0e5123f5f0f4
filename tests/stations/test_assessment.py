import numpy as np
import pandas as pd
import pytest
from scipy import stats

from oceancarbon.stations.assessment import bootstrap, paper_scores
from oceancarbon.stations.budget import normalisation_error, normalised
from oceancarbon.stations.demo import anomaly, simulated_months
from oceancarbon.stations.effects import analysis_of_variance, effects, trend
from oceancarbon.stations.record import Record


@pytest.fixture
def record():
    table = simulated_months(months=96).rename(columns={"dic": "value"})
    table.loc[[3, 13, 14, 15], "value"] = np.nan
    return Record(table.assign(salinity_gridded=table["salinity"] + 0.1 * np.sin(table.index)))


def test_the_seven_scores():
    observed, predicted = np.array([100.0, 200, 400]), np.array([110.0, 190, 420])
    expected = {"rmse": 200**0.5, "rrmse": 100 * (600 / 210_000) ** 0.5, "mae": 40 / 3, "bias": 20 / 3}
    expected |= {"n": 3, "pe": 10, "mape": 20 / 3, "r2": stats.pearsonr(observed, predicted)[0] ** 2}
    assert paper_scores(observed, predicted, np.full(3, 6)) == pytest.approx(expected | {"coverage": 200 / 3})


@pytest.mark.parametrize("case", ["known", "gridded", "none"])
def test_nothing_that_is_withheld_reaches_a_method(record, case):
    withheld, table = record.schemes()["Jun-Aug"], record.table.copy()
    table.loc[withheld, ["value"] if case == "known" else ["value", "temperature", "salinity", "chl"]] += 50
    pairs = zip(
        record.refilled(withheld[None], case), Record(table).refilled(withheld[None], case), strict=True
    )
    for (_, first, _), (_, second, _) in pairs:
        np.testing.assert_array_equal(first, second)


def test_the_bootstrap_withholds_as_many_months_in_each_full_year(record):
    years = record.full_years(10)
    withheld = record.at_random(3, years, 400)
    assert years == [2000, *range(2002, 2008)]
    assert (withheld.reshape(400, 8, 12).sum(axis=2) == [3, 0, 3, 3, 3, 3, 3, 3]).all()
    assert not withheld[:, 3].any()
    assert withheld[:, 24:].mean(axis=0) == pytest.approx(0.25, abs=0.08)

    gaps, series = record.at_random(3, years, 2)[1], record.table["value"]
    error = (series.mask(gaps).interpolate(limit_direction="both") - series)[gaps]
    assert bootstrap(record, "none", 3, years, 2)["linear"][1] == pytest.approx(np.sqrt(np.mean(error**2)))


def test_trend_errors_allow_for_autocorrelation():
    timeline, random = Record(simulated_months()).timeline, np.random.default_rng(0)
    fits = pd.DataFrame(
        trend(timeline, 2 * timeline.years + anomaly(random, 216, 0.8, 5) + random.normal(0, 3, 216))
        for _ in range(40)
    )
    assert fits["trend"].mean() == pytest.approx(2, abs=0.08)
    assert fits["error"].mean() == pytest.approx(fits["trend"].std(), rel=0.25)
    assert fits["independent_error"].mean() < 0.5 * fits["trend"].std()


def test_effects_and_circular_timing(record):
    timeline = record.timeline
    december, january = (100 + 10 * np.cos((timeline.month - peak) * np.pi / 6) for peak in (11, 0))
    shifted = effects(timeline, december, january)
    assert (shifted["maximum_timing_error"], shifted["minimum_timing_error"]) == (1, 1)
    assert shifted["seasonal_error"] == pytest.approx(100 * 2**0.5 / 12)
    assert effects(timeline, december, december + 0.5 * timeline.years)["trend_error"] == pytest.approx(0.5)
    assert effects(timeline, december, december + 2)["annual_mean_error"] == pytest.approx(2)
    assert effects(timeline, december, 2 * december)["amplitude_error"] == pytest.approx(20)


def test_analysis_of_variance_of_two_methods_is_the_paired_t_test():
    table = np.random.default_rng(0).normal(size=(2, 8)) + np.array([[0], [1]])
    paired = stats.ttest_rel(*table)
    assert analysis_of_variance(table[None])[1] == pytest.approx((paired.statistic**2, paired.pvalue))


def test_normalisation_removes_dilution_and_its_error_matches_monte_carlo(record):
    diluted = Record(record.table.assign(value=57 * record.table["salinity"]))
    assert normalised(diluted, "dic").values == pytest.approx(57 * record.table["salinity"].mean())
    assert normalised(diluted, "oxygen") is diluted

    drawn = np.random.default_rng(0).normal(35, 0.05, (4000, 200))
    spread = (2000 * drawn.mean(axis=1) / drawn[:, 0]).std()
    assert normalisation_error(np.full(200, 2000), np.full(200, 35), np.full(200, 0.05)) == pytest.approx(
        spread, rel=0.04
    )
