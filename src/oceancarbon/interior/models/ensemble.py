"""The default method: deep networks and boosted trees, each fitted to what a simple law leaves over."""

import numpy as np

from oceancarbon.interior.config import NUTRIENTS, Ensemble
from oceancarbon.interior.models.features import PHYSICS, PLACE, Features, matrix
from oceancarbon.interior.models.saving import Arrays, load_networks, load_trees, network_arrays, tree_array
from oceancarbon.learning.boosting import fit_boosted_trees
from oceancarbon.learning.network import new_trainee
from oceancarbon.learning.network_minibatch import fit_minibatch

NETWORK_READS = (*PLACE, *PHYSICS, *NUTRIENTS, "root_silicate", "excess_nitrate")
TREE_READS = (*NETWORK_READS, "sigma")
LINEAR_READS = ("salinity", "theta", "aou", *NUTRIENTS)
PER_SALINITY = 50.0
"""µmol/kg. Networks level off beyond their data; this carries dilution on into fresher water."""
SURFACE_CELL = -1
"""In place of a cruise's number."""

_HUBER = 4.0
_DECAY = 0.008
# About a degree in x, y and latitude, lest a network learn single tracks.
_BLUR = np.array([0.02, 0.02, 0.75])
# A cruise's bottles share their errors, so each counts for less the more there are.
_CRUISE_SIZE_POWER = -0.4


def fit_ensemble(
    rows: Features, target: np.ndarray, cruise: np.ndarray, settings: Ensemble, seed: int
) -> Arrays:
    weight = np.ones(len(target))
    bottle = cruise != SURFACE_CELL
    weight[bottle] = np.bincount(cruise[bottle])[cruise[bottle]] ** _CRUISE_SIZE_POWER
    weight[bottle] /= weight[bottle].mean()

    x, members = matrix(rows, NETWORK_READS), []
    y = target - PER_SALINITY * rows["salinity"]
    for number in range(settings.members):
        random = np.random.default_rng([seed, number])
        blurred = x.copy()
        blurred[:, : len(_BLUR)] += random.standard_normal((len(x), len(_BLUR))) * _BLUR
        first, second = random.integers(2**31, size=2).tolist()
        start = new_trainee(x, y, settings.hidden, first)
        members.append(
            fit_minibatch(
                start,
                blurred,
                y,
                steps=settings.steps,
                weight=weight,
                huber=_HUBER,
                decay=_DECAY,
                seed=second,
            )
        )

    design = np.c_[matrix(rows, LINEAR_READS), np.ones(len(target))]
    slopes = np.linalg.lstsq(design[bottle], target[bottle])[0]
    trees = fit_boosted_trees(
        matrix(rows, TREE_READS), target - design @ slopes, settings.boosting, seed, weight
    )
    return network_arrays("networks", members) | {
        "slopes": slopes,
        "trees": tree_array(trees),
        "tree_share": np.array(settings.tree_share),
    }


class FittedEnsemble:
    def __init__(self, arrays: Arrays) -> None:
        self.networks, self.trees = load_networks(arrays, "networks"), load_trees(arrays["trees"])
        self.slopes, self.tree_share = arrays["slopes"], float(arrays["tree_share"])

    def predict(self, features: Features) -> np.ndarray:
        x = matrix(features, TREE_READS)
        by_networks = self.networks.predict(x[:, : len(NETWORK_READS)]) + PER_SALINITY * features["salinity"]
        by_trees = self.trees.predict(x) + matrix(features, LINEAR_READS) @ self.slopes[:-1] + self.slopes[-1]
        return by_networks + self.tree_share * (by_trees - by_networks)
