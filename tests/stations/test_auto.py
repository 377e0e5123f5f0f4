import numpy as np
import pandas as pd
import pytest

import oceancarbon as oc
from oceancarbon.stations import process
from oceancarbon.stations.demo import anomaly, simulated_months
from oceancarbon.stations.effects import effects
from oceancarbon.stations.record import SCHEMES, Record


def test_the_filter_and_smoother_equal_dense_kriging():
    random = np.random.default_rng(0)
    years, column = np.sort(random.uniform(0, 5, 40)), random.normal(size=40)
    extra, noise = np.where(random.random(40) < 0.3, np.inf, random.random(40)), np.array([[0.2]])
    decay = np.exp(-np.diff(years, prepend=-np.inf)[:, None, None] / 0.7)
    filtered = process._filter(column[:, None, None], decay, noise, extra[:, None])
    gram, volume = process._gram(filtered[0], filtered[2])
    left, variance = process._smooth(*filtered, decay)

    seen, shared = np.isfinite(extra), 0.8 * np.exp(-np.abs(years[:, None] - years) / 0.7)
    inverse = np.linalg.inv(shared[np.ix_(seen, seen)] + np.diag(0.2 + extra[seen]))
    weights = shared[:, seen] @ inverse
    assert gram.item() == pytest.approx(column[seen] @ inverse @ column[seen])
    assert volume.item() == pytest.approx(-np.linalg.slogdet(inverse)[1])
    assert left.ravel() == pytest.approx(column - weights @ column[seen])
    assert variance.ravel() == pytest.approx(np.diag(shared - weights @ shared[seen]))


def test_it_keeps_both_the_trend_and_the_seasons():
    record = Record(simulated_months().rename(columns={"dic": "value"}))
    withheld = np.array(list(record.schemes().values()))
    errors = {
        method: pd.DataFrame(effects(record.timeline, record.values, row) for row in filled).abs().mean()
        for method, filled, _ in record.refilled(withheld, "known")
    }
    assert errors["auto"]["trend_error"] < 0.1 < 0.3 < errors["regression"]["trend_error"]
    assert errors["auto"]["amplitude_error"] < errors["linear"]["amplitude_error"] / 2


def test_each_month_uses_the_covariates_that_it_has():
    truth = simulated_months(3, 600)
    frame, kind = truth.copy(), np.arange(600) % 7
    frame.loc[kind.clip(0, 3) % 3 > 0, "dic"] = np.nan
    frame.loc[np.isin(kind, (2, 5)), ["temperature", "salinity"]] = np.nan
    result = oc.fill_gaps(frame, "dic")
    error, stated = result["dic"] - truth["dic"], result["dic_uncertainty"]
    assert stated[kind == 2].mean() > 1.3 * stated[kind == 1].mean()
    for rows in (kind == 1, kind == 2):
        assert (error / stated)[rows].std() == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("regular", [True, False])
def test_daily_and_irregular_series_get_honest_intervals(regular):
    random, days = np.random.default_rng(1), np.arange(3000)
    truth = (
        5 * np.sin(days / 58.13) + days / 500 + anomaly(random, 3000, 0.95, 1) + random.normal(0, 0.2, 3000)
    )
    frame = pd.DataFrame({"time": pd.Timestamp("2001") + pd.to_timedelta(days, "D"), "truth": truth})
    frame = frame if regular else frame.sample(900, random_state=0)
    frame["oxygen"] = frame["truth"].where(random.random(len(frame)) > 0.3)
    gaps = oc.fill_gaps(frame, "oxygen").query("oxygen_filled")
    assert ((gaps["oxygen"] - gaps["truth"]) / gaps["oxygen_uncertainty"]).std() == pytest.approx(1, abs=0.12)
    assert (gaps["oxygen"] - gaps["truth"]).std() < (0.4 if regular else 0.6)


@pytest.mark.parametrize(
    ("site", "known", "overall", "linear"), [("HOT", 4.4, 4.4, 9.83), ("BATS", 5.0, 5.35, 9.96)]
)
def test_accuracy_over_the_gap_schemes(golden, site, known, overall, linear):
    """`known` and `linear` are over the months with temperature and salinity, which some at BATS lack."""
    truth, rmse, covered = golden("monthly_inputs").query("site == @site"), [], []
    for months in SCHEMES.values():
        frame = truth.assign(dic=truth["dic"].mask(truth["month"].isin(months)))
        ours, line = oc.fill_gaps(frame, "dic"), oc.fill_gaps(frame, "dic", "linear")
        estimates = pd.DataFrame({"known": ours["dic"], "linear": line["dic"]})
        estimates = estimates.where(truth[["temp", "sal"]].notna().all(axis=1), axis=0).assign(
            overall=ours["dic"]
        )
        errors = estimates.sub(truth["dic"], axis=0)[ours["dic_filled"] & truth["dic"].notna()]
        rmse.append((errors**2).mean() ** 0.5)
        covered += list(errors["overall"].abs() <= 1.96 * ours["dic_uncertainty"][errors.index])
    mean = pd.DataFrame(rmse).mean()
    assert mean["known"] <= known
    assert mean["overall"] <= overall
    assert mean["linear"] == pytest.approx(linear, abs=0.01)
    assert 0.90 <= np.mean(covered) <= 0.98
