"""Intervals over members, and which paired differences are more than chance."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A mean over members with Student's interval. One member gives a mean alone."""

    mean: float
    low: float
    high: float
    p: float
    """Two-sided, for a true mean of zero."""


def estimate(values: ArrayLike, among: int = 1) -> Estimate:
    """The intervals of `among` such estimates hold together (Bonferroni)."""
    values = np.asarray(values, float)
    mean, freedom = float(values.mean()), len(values) - 1
    if not freedom:
        return Estimate(mean, np.nan, np.nan, np.nan)
    error = float(values.std(ddof=1) / np.sqrt(len(values)))
    half = error * float(stdtrit(freedom, 1 - (1 - CONFIDENCE) / (2 * among)))
    p = 2 * float(stdtr(freedom, -abs(mean) / error)) if error else float(mean == 0)
    return Estimate(mean, mean - half, mean + half, p)


def replicates(product: xr.Dataset, scores: xr.DataArray) -> pd.DataFrame:
    """`scores` (scenario, member) with a column for each scenario and a row for each independent trial.

    Members that failed or chose the deployments are left out, and those that share a truth are averaged.
    """
    compared = product["compared"].to_numpy() == 1
    table = pd.DataFrame(scores.transpose("member", "scenario").to_pandas()).astype(float)
    return table[compared].groupby(product["replicate"].to_numpy()[compared]).mean()


def ranked_score(product: xr.Dataset, name: str) -> pd.DataFrame:
    """The `replicates` of a score in the zone by which the experiment ranks, by default everywhere."""
    zone = product.attrs.get("ranked_zone")
    return replicates(product, product[f"{name}_by_zone"].sel(zone=zone) if zone else product[name])


def differences(scores: pd.DataFrame) -> pd.DataFrame:
    """Every pair of the scenarios in the columns, `worse` minus `better`, over the members in the rows.

    Intervals hold for all pairs together, and a difference is `real` if its interval leaves out zero.
    """
    pairs = list(combinations(scores.mean().sort_values(kind="stable").index, 2))
    table = pd.DataFrame(
        [(one, other, *estimate(scores[other] - scores[one], len(pairs))) for one, other in pairs],
        columns=["better", "worse", *Estimate._fields],
    )
    return table.assign(p=(table["p"] * len(pairs)).clip(upper=1), real=table["low"] > 0)
