"""The methods by name. Each is imported when it is used, so that the default needs neither numba nor scipy."""

from importlib import import_module
from typing import Literal, get_args

import numpy as np

from oceancarbon.readers.names import canonical_name
from oceancarbon.stations.gapped import Gapped

Method = Literal[
    "auto", "monthly_mean", "linear", "spline", "stineman", "moving_average", "kalman", "mice", "regression"
]
METHODS: tuple[Method, ...] = get_args(Method)
NEED_COVARIATES = ("mice", "regression")
Z_95 = 1.96
"""Half a 95 % interval, in units of 1σ."""
_AMOUNTS = ("salinity", "sss", "dic", "alkalinity", "oxygen", "nitrate", "phosphate", "silicate", "chl")
_MODULES = dict.fromkeys(("linear", "spline", "stineman", "moving_average"), "interpolation")
_MODULES |= dict.fromkeys(("monthly_mean", "regression"), "empirical")


def fill(gapped: Gapped, method: str) -> tuple[np.ndarray, np.ndarray | None]:
    """(copies, times) with the gaps filled and the rest untouched; and its 1σ, if the method has its own."""
    result = getattr(import_module(f"oceancarbon.stations.{_MODULES.get(method, method)}"), method)(gapped)
    estimate, error = (result.mean, np.sqrt(result.variance)) if method == "auto" else (result, None)
    return np.where(np.isnan(gapped.values), estimate, gapped.values), error


def not_negative(variable: str, filled: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """A concentration is never filled with less than zero, unless it is observed well below: as an anomaly."""
    if canonical_name(variable) not in _AMOUNTS or np.nanmin(observed) < -np.nanmax(observed) / 20:
        return filled
    return np.where(np.isnan(observed), np.maximum(filled, 0), filled)
