"""The experiments of Vance et al. (2022) on one station's record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.learning.scores import scores
from oceancarbon.stations.budget import normalised, uncertainty_budget
from oceancarbon.stations.effects import EFFECTS, effects, seasons, trend
from oceancarbon.stations.methods import Z_95, fill, not_negative
from oceancarbon.stations.record import Record

LEAVE_ONE_OUT = "leave-one-out"
AIMS = {"trends": "trend_error", "seasons": "seasonal_error", "annual means": "annual_mean_error"}


@dataclass(frozen=True, eq=False)
class Assessment:
    """All but the bootstrap."""

    validation: pd.DataFrame
    """A row for each withheld month, by `covariates`, `method` and `fold`, which is a scheme or leave-one-out."""
    filled: pd.DataFrame
    """The record's own gaps: a column a method, and `auto`'s `uncertainty`."""
    summary: dict[str, Any]
    """JSON-ready; its lists are tables."""


def assess_record(record: Record, variable: str, cases: Sequence[str], case: str) -> Assessment:
    """`case` is the one of `cases` that the effects and the budget are for."""
    validation = pd.concat([_withheld_months(record, each) for each in cases], ignore_index=True)
    scored = pd.DataFrame(
        dict(zip(("covariates", "fold", "method"), key, strict=True))
        | paper_scores(*(rows[name].to_numpy() for name in ("observed", "predicted", "uncertainty")))
        for key, rows in validation.groupby(["covariates", "fold", "method"], sort=False)
    )
    errors = scored[(scored["covariates"] == case) & (scored["fold"] == LEAVE_ONE_OUT)]
    steady = normalised(record, variable)
    changes = pd.DataFrame(_effects(steady, case))
    filled: dict[str, np.ndarray] = {}
    for method, values, error in record.refilled(np.zeros((1, len(record.values)), bool), "known"):
        filled[method] = not_negative(variable, values[0], record.values)
        if method == "auto":
            filled["uncertainty"] = error[0]
    summary = {
        "months": len(record.values),
        "observed_months": int(record.observed.sum()),
        "salinity_normalised": steady is not record,
        "observed": trend(steady.timeline, steady.values) | seasons(steady.timeline, steady.values),
        "scores": _plain(scored),
        "omission": _omission(record),
        "gridded_errors": _gridded_errors(record),
        "effects": _plain(changes),
        "best": {aim: _ranking(changes, effect) for aim, effect in AIMS.items()},
        "budget": uncertainty_budget(
            record, steady, dict(zip(errors["method"], errors["rmse"], strict=True))
        ),
    }
    return Assessment(validation, pd.DataFrame(filled), summary)


def bootstrap(
    record: Record, case: str, months: int, years: list[int], replicates: int
) -> dict[str, np.ndarray]:
    """Each method's RMSE in each replicate, with `months` withheld at random in each of `years`."""
    withheld = record.at_random(months, years, replicates)
    return {
        method: np.sqrt(np.mean((filled - record.values) ** 2, axis=1, where=withheld))
        for method, filled, _ in record.refilled(withheld, case)
    }


def paper_scores(
    observed: np.ndarray, predicted: np.ndarray, uncertainty: np.ndarray | None = None
) -> dict[str, float]:
    """Eqs. 2 to 8, of which `pe` is the largest; and the `coverage` of 95 % intervals. Shares are in per cent."""
    reach = Z_95 * uncertainty if uncertainty is not None and np.isfinite(uncertainty).all() else None
    result = scores(observed, predicted, reach)
    with np.errstate(invalid="ignore", divide="ignore"):
        percent = 100 * np.abs((predicted - observed) / observed)
        first, second = observed - observed.mean(), predicted - predicted.mean()
        result |= {
            "r2": (first @ second) ** 2 / (first @ first) / (second @ second),
            "rrmse": 100 * result["rmse"] / np.sqrt(np.mean(observed**2)),
            "pe": percent.max(),
            "mape": percent.mean(),
        }
    if reach is not None:
        result["coverage"] *= 100
    return {name: value for name, value in result.items() if np.isfinite(value)}


def _withheld_months(record: Record, case: str) -> pd.DataFrame:
    folds = {name: mask[None] for name, mask in record.schemes().items()} | {
        LEAVE_ONE_OUT: record.one_by_one()
    }
    time, tables = record.table["time"].to_numpy(), []
    for fold, withheld in folds.items():
        month = np.nonzero(withheld)[1]
        common = {"time": time[month], "observed": record.values[month], "fold": fold, "covariates": case}
        for method, filled, error in record.refilled(withheld, case):
            own = {"predicted": filled[withheld], "uncertainty": error[withheld], "method": method}
            tables.append(pd.DataFrame(common | own))
    return pd.concat(tables)


def _effects(record: Record, case: str) -> list[dict[str, Any]]:
    return [
        {"scheme": scheme, "method": method} | effects(record.timeline, record.values, filled[0])
        for scheme, withheld in record.schemes().items()
        for method, filled, _ in record.refilled(withheld[None], case)
    ]


def mean_sizes(changes: pd.DataFrame) -> pd.DataFrame:
    """For each method, the size of each of `EFFECTS`, averaged over the schemes."""
    return changes[list(EFFECTS)].abs().groupby(changes["method"], sort=False).mean()


def _ranking(changes: pd.DataFrame, effect: str) -> list[str]:
    return list(mean_sizes(changes)[effect].sort_values(kind="stable").index)


def _omission(record: Record) -> list[dict[str, Any]]:
    """The regression's leave-one-out scores with all its predictors, and without each."""
    withheld, rows = record.one_by_one(), []
    whole = record.gapped(withheld, "known")
    for omitted in ["nothing", *whole.covariates] if len(whole.covariates) > 1 else []:
        kept = {name: covariate for name, covariate in whole.covariates.items() if name != omitted}
        filled, _ = fill(replace(whole, covariates=kept), "regression")
        rows.append({"omitted": omitted} | paper_scores(record.values[record.observed], filled[withheld]))
    return rows


def _gridded_errors(record: Record) -> list[dict[str, Any]]:
    rows = []
    for name, covariate in record.covariates.items():
        if (
            covariate.gridded is not None
            and (both := np.isfinite(covariate.own[0] + covariate.gridded)).any()
        ):
            rows.append({"covariate": name} | scores(covariate.own[0, both], covariate.gridded[both]))
    return rows


def _plain(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in row.items() if pd.notna(value)} for row in table.to_dict("records")
    ]
