"""The method of Broullón et al. (2020): one hidden layer, a random split, and a choice among many networks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.interior.models.features import Features
from oceancarbon.interior.models.saving import Arrays, load_networks, network_arrays
from oceancarbon.learning.network import Trainee, new_trainee
from oceancarbon.learning.network_marquardt import fit_marquardt
from oceancarbon.learning.network_passes import layer_matrix

POSITION = ("lat", "cos_lon", "sin_lon", "depth")
READS = (*POSITION, "theta", "salinity", "phosphate", "nitrate", "silicate", "oxygen", "year")
"""Alkalinity's network does without the last."""

INDEPENDENT_SHARE = 0.1
WATCHED_SHARE = TEST_SHARE = 0.15
CURVATURE_ROWS_PER_WEIGHT = 30
# A width is overfitted if its test RMSE exceeds its training RMSE by this factor.
_OVERFITTED = 1.25
# A narrower network is preferred unless a wider one's test RMSE is lower by this factor.
_WORTH_WIDENING = 1.02


def paper_inputs(features: Features, count: int = len(READS)) -> np.ndarray:
    east = np.radians(features["lon"])
    own = features | {"cos_lon": np.cos(east), "sin_lon": np.sin(east), "year": np.floor(features["year"])}
    return np.array([own[name] for name in READS[:count]]).T


def random_split(count: int, seed: int, start: int) -> np.ndarray:
    """Each row's part. The independent rows are the same for every start, and the others are dealt anew."""
    shares = [1 - WATCHED_SHARE - TEST_SHARE, WATCHED_SHARE, TEST_SHARE]
    part = np.random.default_rng([seed, 1, start]).choice(["training", "watched", "test"], count, p=shares)
    return np.where(np.random.default_rng([seed, 0]).random(count) < INDEPENDENT_SHARE, "independent", part)


def new_network(x: np.ndarray, y: np.ndarray, units: int, seed: int) -> Trainee:
    """Inputs are scaled from -1 to 1, as in MATLAB. Scaled by its spread, fresh water would saturate every unit."""
    low, half = x.min(axis=0), np.ptp(x, axis=0) / 2
    return replace(
        new_trainee(x, y, (units,), seed), x_centre=low + half, x_scale=np.where(half > 0, half, 1.0)
    )


def fit_network(
    x: np.ndarray, y: np.ndarray, is_bottle: np.ndarray, units: int, start: int, iterations: int, seed: int
) -> tuple[Arrays, dict[str, Any]]:
    """One candidate, with its RMSE on each part of the split and the importance of its inputs."""
    part = random_split(len(y), seed, start)
    used = np.isin(part, ["training", "watched"])
    own_seed = int(np.random.default_rng([seed, units, start]).integers(2**31))
    trainee = new_network(x[used], y[used], units, own_seed)
    trainee = fit_marquardt(
        trainee,
        x[used],
        y[used],
        watched=part[used] == "watched",
        iterations=iterations,
        curvature_rows=CURVATURE_ROWS_PER_WEIGHT * len(trainee.weights),
        seed=own_seed,
    )
    squares = (trainee.predict(x) - y) ** 2
    groups = {
        "training": part == "training",
        "test": part == "test",
        "bottles": is_bottle,
        "independent_bottles": is_bottle & (part == "independent"),
        "surface": ~is_bottle,
        "independent_surface": ~is_bottle & (part == "independent"),
    }
    importance = dict(zip(READS, connection_importance(trainee).tolist(), strict=False))
    return network_arrays("network", [trainee]), {
        "units": units,
        "start": start,
        "rmse": {name: float(np.sqrt(squares[rows].mean())) for name, rows in groups.items() if rows.any()},
        "importance": importance,
        "position": sum(importance[name] for name in POSITION),
    }


def connection_importance(trainee: Trainee) -> np.ndarray:
    """Each input's share of Σ|Cᵢ|, where Cᵢ = Σₖ wᵢₖ wₖ (equation 1; Olden and Jackson 2002)."""
    hidden, output = (layer_matrix(trainee.weights, trainee.sizes, layer)[:, :-1] for layer in (0, 1))
    connection = np.abs(output[0] @ hidden)
    return connection / connection.sum()


def choose_network(candidates: Sequence[dict[str, Any]]) -> int:
    """The width that trades error against overfitting, and of that width the start that leans least on position."""
    widths = [candidate["units"] for candidate in candidates]
    rmse = pd.DataFrame([candidate["rmse"] for candidate in candidates]).groupby(np.array(widths)).mean()
    excess = rmse["test"] / rmse["training"]
    test = rmse["test"][excess <= max(_OVERFITTED, excess.min())]
    units = test.index[test <= _WORTH_WIDENING * test.min()].min()
    return min(
        (k for k, width in enumerate(widths) if width == units), key=lambda k: candidates[k]["position"]
    )


class FittedNetwork:
    def __init__(self, arrays: Arrays) -> None:
        self.network = load_networks(arrays, "network")

    def predict(self, features: Features) -> np.ndarray:
        return self.network.predict(paper_inputs(features, len(self.network.lowest)))
