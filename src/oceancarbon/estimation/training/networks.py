"""The two regions' committees of one equation."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from oceancarbon.estimation.predictors import derive, network_inputs
from oceancarbon.estimation.regions import atlantic_weight
from oceancarbon.estimation.training.bottles import FEWEST_ROWS
from oceancarbon.estimation.training.config import NetworkSettings
from oceancarbon.learning.committee import Committee
from oceancarbon.learning.network import Trainee, committee_of, new_trainee
from oceancarbon.learning.network_minibatch import fit_minibatch

# About the error of a good measurement. Larger residuals count by their size, so outliers do not pull.
_HUBER = {
    "alkalinity": 1.5,
    "dic": 1.5,
    "ph": 0.003,
    "phosphate": 0.01,
    "nitrate": 0.15,
    "silicate": 0.5,
    "oxygen": 1.5,
}

_DECAY = 0.004
_FIRST_STEPS = 1600
# Positions are blurred by 1.5° of longitude and 0.75° of latitude, lest a network learn single cruise tracks.
_BLUR = np.array([np.radians(1.5), np.radians(1.5), 0.75])
# A cruise with this many bottles has half of its offset removed.
_HALF_TRUSTED_ROWS = 50


def fit_networks(
    bottles: pd.DataFrame,
    variable: str,
    values: np.ndarray,
    equations: Mapping[int, NetworkSettings],
    seed: int,
) -> Mapping[int, tuple[Committee, Committee]]:
    """For each equation, the Atlantic/Arctic committee and the other, fitted to `values`.

    Bottles in a blend zone train both. A region with too few bottles takes the other's committee.
    """
    derived = derive(bottles)
    share = atlantic_weight(bottles["lon"], bottles["lat"])
    cruise = bottles["cruise"].cat.codes.to_numpy()
    fitted = {}
    for equation, settings in equations.items():
        x = network_inputs(derived, variable, equation)
        usable = np.isfinite(values) & np.isfinite(x).all(axis=1)
        regions = [usable & (share > 0), usable & (share < 1)]
        if min(rows.sum() for rows in regions) < FEWEST_ROWS:
            regions = [usable]
        committees = []
        for rows in regions:
            randoms = [np.random.default_rng([seed, equation, k]) for k in range(settings.members)]
            data = x[rows], values[rows], cruise[rows]
            members = [_fit_member(*data, _HUBER[variable], settings, random) for random in randoms]
            committees.append(committee_of(members, data[0]))
        fitted[equation] = committees[0], committees[-1]
    return fitted


def _fit_member(
    x: np.ndarray,
    y: np.ndarray,
    cruise: np.ndarray,
    huber: float,
    settings: NetworkSettings,
    random: np.random.Generator,
) -> Trainee:
    """A short first fit, too smooth to follow single cruises, shows their offsets; the rest ignores them."""
    blurred = x.copy()
    blurred[:, :3] += random.standard_normal((len(x), 3), np.float32) * _BLUR
    start, first, second = random.integers(2**31, size=3).tolist()
    trainee = new_trainee(x, y, settings.hidden, start)
    early = min(settings.steps // 4, _FIRST_STEPS)
    trainee = fit_minibatch(trainee, blurred, y, steps=early, huber=huber, decay=_DECAY, seed=first)
    levelled = y - _cruise_offsets(y - trainee.predict(x), cruise)
    return fit_minibatch(
        trainee, blurred, levelled, steps=settings.steps - early, huber=huber, decay=_DECAY, seed=second
    )


def _cruise_offsets(residuals: np.ndarray, cruise: np.ndarray) -> np.ndarray:
    rows = np.bincount(cruise)[cruise]
    medians = pd.Series(residuals).groupby(cruise).transform("median").to_numpy()
    offsets = medians * rows / (rows + _HALF_TRUSTED_ROWS)
    return offsets - np.median(offsets)
