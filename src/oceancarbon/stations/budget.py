"""Normalisation to one salinity, and the uncertainty of a filled value (Vance et al. 2022, 2.7)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from oceancarbon.stations.derive import GRIDDED_ERRORS, MEASUREMENT_ERRORS
from oceancarbon.stations.record import Record

AVERAGING_ERRORS = {"dic": 4.0, "salinity": 0.05}
"""1σ of taking a cruise for its month's mean."""
_DILUTED = ("dic", "alkalinity")


def normalised(record: Record, variable: str) -> Record:
    """Eq. 9, for a variable that rain and evaporation change. Otherwise, or short of salinity, `record` itself."""
    if variable not in _DILUTED or "salinity" not in record.covariates:
        return record
    salinity = record.covariates["salinity"].completed()[0]
    usable = record.observed & (salinity > 0)
    if 2 * usable.sum() <= record.observed.sum():
        return record
    values = record.values * salinity[usable].mean() / np.where(usable, salinity, np.nan)
    return replace(record, table=record.table.assign(value=values))


def normalisation_error(value: np.ndarray, salinity: np.ndarray, salinity_error: np.ndarray) -> np.ndarray:
    """Eq. 13 as it should read: the relative errors of a month's and of the mean salinity, times the value."""
    of_mean = np.sqrt(np.sum(salinity_error**2)) / np.sum(salinity)
    return np.abs(value) * np.hypot(salinity_error / salinity, of_mean)


def uncertainty_budget(record: Record, steady: Record, rmse: Mapping[str, float]) -> dict[str, Any]:
    """Eq. 15: its terms as root mean squares over the observed months, and their sum for each method. All are 1σ.

    `steady` is the result of `normalised`.
    """
    terms = {name: record.table[name].to_numpy()[record.observed] for name in ("measurement", "averaging")}
    terms["normalisation"] = np.zeros(1)
    if steady is not record:
        salinity, seen = record.covariates["salinity"], steady.observed
        sampled = np.hypot(MEASUREMENT_ERRORS["salinity"], AVERAGING_ERRORS["salinity"])
        error = np.where(np.isnan(salinity.own[0]), GRIDDED_ERRORS["salinity"], sampled)
        terms["normalisation"] = normalisation_error(
            steady.values[seen], salinity.completed()[0, seen], error[seen]
        )
    sizes = {name: float(np.sqrt(np.mean(term**2))) for name, term in terms.items()}
    observed = float(np.linalg.norm(list(sizes.values())))
    return sizes | {"combined": {method: float(np.hypot(observed, error)) for method, error in rmse.items()}}
