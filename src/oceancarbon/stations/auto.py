"""The default method: a Gaussian process for each covariate, then one for the variable given them."""

import numpy as np

from oceancarbon.stations.gapped import Covariate, Gapped
from oceancarbon.stations.process import Estimate, fit_process

_MIN_PAIRS = 12
"""A covariate counts once this many observations have it."""
_LEAST_CHL = 0.01


def auto(gapped: Gapped) -> Estimate:
    """Where a covariate is missing, its estimate stands in, and passes its variance on."""
    years, observed = gapped.timeline.years, np.isfinite(gapped.values)
    regressors = []
    for name, covariate in gapped.covariates.items():
        # Beside temperature and salinity, chlorophyll adds more noise than skill.
        if name == "chl" and not gapped.chosen:
            continue
        estimate = _estimated(years, _logarithm(covariate) if name == "chl" else covariate, observed)
        regressors += [] if estimate is None else [estimate]
    return fit_process(years, gapped.values, regressors)


def _logarithm(chl: Covariate) -> Covariate:
    gridded = None if chl.gridded is None else np.log(np.maximum(chl.gridded, _LEAST_CHL))
    return Covariate(np.log(np.maximum(chl.own, _LEAST_CHL)), gridded)


def _estimated(years: np.ndarray, covariate: Covariate, observed: np.ndarray) -> Estimate | None:
    """The covariate at all times. A gridded one is regressed on the station's, which measures its error."""

    def completed(values: np.ndarray, regressors: list[Estimate]) -> Estimate | None:
        known = np.isfinite(values)
        if (known & observed).sum(axis=1).min() < _MIN_PAIRS:
            return None
        if known.all():
            return Estimate(values, np.zeros(values.shape))
        fit = fit_process(years, values, regressors)
        return Estimate(np.where(known, values, fit.mean), np.where(known, 0, fit.variance))

    gridded = None if covariate.gridded is None else completed(covariate.gridded[None], [])
    return completed(covariate.own, [] if gridded is None else [gridded]) or gridded
