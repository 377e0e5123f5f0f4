"""Nutrients from temperature, salinity and oxygen, for bottles and atlases that lack them."""

import numpy as np

from oceancarbon.interior.config import NUTRIENTS
from oceancarbon.interior.models.features import PHYSICS, PLACE, Features, matrix, select
from oceancarbon.interior.models.saving import Arrays, load_networks, network_arrays
from oceancarbon.learning.network import new_trainee
from oceancarbon.learning.network_minibatch import fit_minibatch

# Each nutrient also reads those before it: a measured nitrate says much about a missing phosphate.
_READS = {name: (*PLACE, *PHYSICS, *NUTRIENTS[:number]) for number, name in enumerate(NUTRIENTS)}
_HUBER = {"nitrate": 0.3, "phosphate": 0.02, "silicate": 1.0}
_HIDDEN = (64, 32)


def fit_nutrients(bottles: Features, steps: int, seed: int) -> Arrays:
    arrays: dict[str, np.ndarray] = {}
    for name, reads in _READS.items():
        x, y = matrix(bottles, reads), bottles[name]
        rows = np.isfinite(x).all(axis=1) & np.isfinite(y)
        start = new_trainee(x[rows], y[rows], _HIDDEN, seed)
        fitted = fit_minibatch(
            start, x[rows], y[rows], steps=steps, huber=_HUBER[name], decay=0.008, seed=seed
        )
        arrays |= network_arrays(name, [fitted])
    return arrays


class NutrientChain:
    def __init__(self, arrays: Arrays) -> None:
        self._networks = {name: load_networks(arrays, name) for name in NUTRIENTS}

    def complete(self, features: Features) -> Features:
        """With estimates in place of missing nutrients, and with the features that are made of nutrients."""
        features = dict(features)
        for name, reads in _READS.items():
            if (lacking := np.isnan(features[name])).any():
                features[name] = features[name].copy()
                estimates = self._networks[name].predict(matrix(select(features, lacking), reads))
                features[name][lacking] = estimates.clip(0)
        return features | {
            "root_silicate": np.sqrt(features["silicate"].clip(0)),
            "excess_nitrate": features["nitrate"] - 15 * features["phosphate"],
        }
