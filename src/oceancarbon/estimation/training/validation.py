"""One property's errors on withheld cruises, found through the public `estimate`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.estimation.equations import DATED_VARIABLES, MEASUREMENTS
from oceancarbon.estimation.estimate import OUR_OXYGEN, estimate
from oceancarbon.estimation.outputs import Flag
from oceancarbon.estimation.parameters import ParameterSet
from oceancarbon.estimation.training.bottles import has_inputs, target
from oceancarbon.estimation.training.uncertainty import ErrorSums, uncertainty_table
from oceancarbon.estimation.uncertainty import UncertaintyTable
from oceancarbon.learning.scores import scores

OPEN_OCEAN_SALINITY = (30, 37)

_INPUTS = ["lon", "lat", "depth", "year", *MEASUREMENTS]
_KEPT = ["time", "lat", "lon", "depth", "salinity", "cruise", "fold"]


@dataclass(frozen=True, eq=False)
class Validation:
    tables: dict[str, UncertaintyTable]
    """By method, from the errors of all folds."""
    scores: list[dict[str, Any]]
    predictions: pd.DataFrame
    """For each measurement, the networks' estimate by the best equation that its bottle allows."""


def validate(
    bottles: pd.DataFrame,
    variable: str,
    equations: Mapping[str, Sequence[int]],
    fold_sets: Sequence[ParameterSet],
) -> Validation:
    """`fold_sets[k]` never saw fold `k`; nor does the uncertainty table that fold `k` is scored with.

    `equations` are those of each method. Scores are against measurements, for pH too.
    """
    measured = bottles[bottles[variable].notna()]
    if variable in DATED_VARIABLES:
        measured = measured.dropna(subset=["year", "temperature"] if variable == "ph" else ["year"])
    sums = {}
    for method, chosen in equations.items():
        against = partial(_error_sums, variable, chosen, method, fold_sets)
        fitted = against(bottles, target(bottles, variable), "calculated")
        sums[method] = (
            fitted,
            against(measured, measured["ph"].to_numpy(), "measured") if variable == "ph" else None,
        )
    fold_sets = [
        replace(parameters, uncertainties={(m, variable): uncertainty_table(*sums[m], fold) for m in sums})
        for fold, parameters in enumerate(fold_sets)
    ]
    both = [equation for equation in equations.get("lir", ()) if equation in equations.get("nn", ())]
    found = []
    for method, chosen in ({**equations, "mixed": both} if both else equations).items():
        estimates = _withheld(measured, variable, chosen, method, fold_sets)
        for equation in chosen:
            name = f"{variable}_eq{equation}"
            columns = measured[variable], estimates[name], estimates[f"{name}_uncertainty"]
            found += [
                {"variable": variable, "method": method, "equation": equation, "rows": label}
                | {
                    "cruises": measured["cruise"][rows].nunique(),
                    "spread": float(columns[0][rows].std(ddof=0)),
                }
                | scores(*(column.to_numpy()[rows] for column in columns))
                for label, rows in scored_rows(
                    measured, variable, equation, estimates[f"{name}_flag"]
                ).items()
                if rows.any()
            ]
    best = _withheld(measured, variable, None, next(iter(equations)), fold_sets)
    predictions = measured[_KEPT].assign(
        variable=variable,
        equation=best[f"{variable}_equation"],
        observed=measured[variable],
        predicted=best[f"{variable}_estimate"].astype(np.float32),
        uncertainty=best[f"{variable}_uncertainty"].astype(np.float32),
    )
    tables = {method: uncertainty_table(*sums[method]) for method in sums}
    return Validation(tables, found, predictions[predictions["equation"] > 0])


def scored_rows(
    measured: pd.DataFrame, variable: str, equation: int, flags: pd.Series
) -> dict[str, np.ndarray]:
    """The bottles behind each score. No outlier is dropped, but `estimate` refuses impossible inputs.

    "all" have the equation's inputs. "open ocean" also have a salinity of 30 to 37 and every predictor,
    so that all equations are compared on the same bottles.
    """
    allowed = has_inputs(measured, variable, equation) & (flags.to_numpy() & Flag.INPUT_REJECTED == 0)
    open_ocean = measured["salinity"].between(*OPEN_OCEAN_SALINITY).to_numpy() & has_inputs(
        measured, variable, 1
    )
    return {"all": allowed, "open ocean": allowed & open_ocean}


def _error_sums(
    variable: str,
    equations: Sequence[int],
    method: str,
    fold_sets: Sequence[ParameterSet],
    bottles: pd.DataFrame,
    values: np.ndarray,
    ph: str,
) -> dict[int, np.ndarray]:
    bottles, values = bottles[np.isfinite(values)], values[np.isfinite(values)]
    estimates = _withheld(bottles, variable, equations, method, fold_sets, uncertainty=False, ph=ph)
    sums = ErrorSums(
        bottles["depth"].to_numpy(),
        bottles["salinity"].to_numpy(),
        bottles["fold"].to_numpy(),
        len(fold_sets),
    )
    return {e: sums.of(estimates[f"{variable}_eq{e}"].to_numpy() - values) for e in equations}


def _withheld(
    bottles: pd.DataFrame,
    variable: str,
    equations: Sequence[int] | None,
    method: str,
    fold_sets: Sequence[ParameterSet],
    **options: Any,
) -> pd.DataFrame:
    options["units"] = OUR_OXYGEN
    parts = [
        estimate(
            bottles.loc[bottles["fold"] == fold, _INPUTS], variable, equations, method, parameters, **options
        )
        for fold, parameters in enumerate(fold_sets)
    ]
    return pd.concat(parts).reindex(bottles.index)
