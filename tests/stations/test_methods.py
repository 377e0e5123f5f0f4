"""The paper's methods against R's imputeTS and mice, and against plain formulas."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

import oceancarbon as oc
from oceancarbon.stations import kalman, mice
from oceancarbon.stations.demo import simulated_months
from oceancarbon.stations.gapped import Gapped, Timeline
from oceancarbon.stations.methods import METHODS, fill
from oceancarbon.stations.record import Record

IN_R = {"linear": "linear", "spline": "spline_at_index", "stineman": "stine", "moving_average": "ma_exp_k2"}


def filled(series, method):
    months = pd.date_range("1998-01", periods=len(series), freq="MS").to_numpy()
    return fill(Gapped(Timeline.of(months), np.array([series], float), {}), method)[0][0]


@pytest.mark.parametrize("method", IN_R)
def test_interpolation_matches_r(golden, method):
    for _, rows in golden("univariate").groupby(["site", "pattern"]):
        seen = np.flatnonzero(rows["input"].notna())
        compared = slice(seen[0], seen[-1]) if method == "spline" else slice(None)
        expected = rows[IN_R[method]].to_numpy()
        np.testing.assert_allclose(
            filled(rows["input"], method)[compared], expected[compared], atol=1e-9, rtol=0
        )


def test_short_series_match_r(golden):
    ours, compared = (
        {"linear": "linear", "stine": "stineman", "ma_exp_k2": "moving_average", "spline": "spline"},
        0,
    )
    for (_, method), rows in golden("edge_cases").groupby(["case", "method"]):
        stretched = method == "spline" and rows["input"].iloc[[0, -1]].isna().any()
        if method in ours and rows["message"].isna().all() and not stretched:
            np.testing.assert_allclose(filled(rows["input"], ours[method]), rows["output"], atol=1e-9, rtol=0)
            compared += 1
    assert compared > 20


def models_of_r(golden):
    series = golden("univariate").groupby(["site", "pattern"])
    for model in golden("kalman_parameters").itertuples():
        variances = np.nan_to_num([model.var_level, model.var_slope, model.var_seasonal, model.var_obs])
        yield model, series.get_group((model.site, model.pattern)), variances, 11 * (model.model == "bsm")


def test_the_smoother_matches_r_at_its_variances_and_start(golden):
    for model, rows, variances, seasons in models_of_r(golden):
        start = np.zeros((kalman.STATES, kalman.STATES))
        start[: 2 + seasons, : 2 + seasons] = model.p0
        series = rows["input"].to_numpy() - model.a0_level
        series[0] = 0  # R takes the first observation for a missing first value.
        signal, gaps = kalman.smooth(series, np.ones(216), seasons, start, variances), np.isnan(series)
        expected = rows[f"kalman_{model.model}"].to_numpy()
        np.testing.assert_allclose(signal[gaps] + model.a0_level, expected[gaps], atol=1e-6, rtol=0)


def test_our_variances_are_as_likely_as_those_of_r(golden):
    for _, rows, variances, seasons in models_of_r(golden):
        series = ((rows["input"] - rows["input"].mean()) / rows["input"].std()).to_numpy()
        unknowns = rows.dropna(subset="input")["month"].nunique() + 1 if seasons else 2
        model, freedom = (
            (series, np.ones(216), seasons, kalman.diffuse_start(seasons)),
            rows["input"].count() - unknowns,
        )
        ours = kalman.deviance(*model, kalman.fit_variances(*model, freedom), freedom)
        assert ours < kalman.deviance(*model, variances / variances.sum(), freedom) + 0.05


def test_our_start_survives_seasonal_gaps_that_ruin_that_of_r(golden):
    table = golden("univariate")
    for pattern in ("mam", "jja", "son", "djf"):
        rows = table[(table["site"] == "BATS") & (table["pattern"] == pattern)]
        estimates = pd.DataFrame({"ours": filled(rows["input"], "kalman"), "r": rows["kalman_bsm"]})
        rmse = (estimates.sub(rows["observed"], axis=0)[rows["input"].isna()] ** 2).mean() ** 0.5
        assert rmse["ours"] < 0.9 * rmse["r"]


def test_mice_draws_observed_values_as_r_does(golden):
    inputs = golden("monthly_inputs").groupby("site")
    for (site, _), rows in golden("mice_pmm").groupby(["site", "pattern"]):
        table = np.vstack([np.ones(216), inputs.get_group(site)[["temp", "sal", "chl"]].T, rows["input"]])
        table[1:] -= np.nanmean(table[1:], axis=1, keepdims=True)
        draws = mice.imputations(table, np.random.default_rng(0))
        withheld = (rows["input"].isna() & rows["observed"].notna()).to_numpy()
        assert np.isin(draws, table[-1]).all()
        if withheld.any():
            truth, theirs = rows["observed"].to_numpy(), rows.filter(like="draw").to_numpy().T
            ours, theirs = (draws + rows["input"].mean() - truth)[:, withheld], (theirs - truth)[:, withheld]
            assert ours.std() == pytest.approx(theirs.std(), rel=0.15)
            assert ks_2samp(ours.ravel(), theirs.ravel()).statistic < 0.15


def test_regression_is_least_squares_on_the_covariates_that_a_month_has():
    frame = simulated_months()
    frame.loc[[5, 6], "dic"] = frame.loc[6, "chl"] = np.nan
    result, known = oc.fill_gaps(frame, "dic", "regression"), frame.dropna().assign(one=1)
    for row, names in ((5, ["temperature", "salinity", "chl"]), (6, ["temperature", "salinity"])):
        *slopes, level = np.linalg.lstsq(known[[*names, "one"]], known["dic"])[0]
        assert result.loc[row, "dic"] == pytest.approx(frame.loc[row, names] @ slopes + level, abs=1e-6)


def test_a_month_never_sampled_lies_between_its_neighbours():
    series = np.tile(np.arange(12.0) ** 2, 3) + np.repeat([-1, 0, 1], 12)
    series[[0, 12, 24, 17]] = np.nan
    assert filled(series, "monthly_mean")[[0, 17]] == pytest.approx([(121 + 1) / 2, 25])


@pytest.mark.parametrize("method", METHODS)
def test_no_method_diverges_at_the_ends(method):
    frame = simulated_months()
    frame.loc[np.r_[:40, 170:216], "dic"] = np.nan
    result, span = oc.fill_gaps(frame, "dic", method), frame["dic"].max() - frame["dic"].min()
    assert result["dic"].between(frame["dic"].min() - span / 2, frame["dic"].max() + span / 2).all()


def test_copies_are_filled_as_each_would_be_alone():
    record = Record(simulated_months(months=72).rename(columns={"dic": "value"}))
    withheld = record.at_random(5, record.full_years(12), 3)
    for method in set(METHODS) - {"mice"}:
        together, _ = fill(record.gapped(withheld, "gridded"), method)
        np.testing.assert_allclose(
            together[2:], fill(record.gapped(withheld[2:], "gridded"), method)[0], atol=1e-6, rtol=0
        )
