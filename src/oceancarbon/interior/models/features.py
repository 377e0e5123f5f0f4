"""What the models read, derived once from position, date and the six inputs."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from oceancarbon.estimation.predictors import density, derive
from oceancarbon.estimation.regions import atlantic_weight
from oceancarbon.interior.config import NUTRIENTS

Features = dict[str, np.ndarray]

PLACE = ("x", "y", "lat", "atlantic", "depth", "log_depth")
PHYSICS = ("theta", "salinity", "stretched_salinity", "aou", "oxygen")


def describe(water: Any) -> Features:
    """From a table or mapping of `lat`, `lon`, `depth`, a decimal `year` and the inputs.

    Nutrients may be absent or NaN, to be completed by `NutrientChain`.
    """
    features = derive(water)
    count = len(features["depth"])
    for name in ("lon", "year", "temperature", "oxygen", *NUTRIENTS):
        given = np.asarray(water[name], np.float64) if name in water else np.nan
        features[name] = np.broadcast_to(given, count)
    width = np.cos(np.radians(features["lat"]))
    return features | {
        "x": width * features["cos_lon"],
        "y": width * features["sin_lon"],
        "atlantic": atlantic_weight(features["lon"], features["lat"]),
        "log_depth": np.log(features["depth"] + 30),
        # Most of the ocean lies within half a unit of 34.7, and estuaries thirty units away.
        "stretched_salinity": np.arcsinh(2 * (features["salinity"] - 34.7)),
        "sigma": density(features["salinity"], features["theta"], 0) - 1000,
    }


def matrix(features: Mapping[str, np.ndarray], names: Iterable[str]) -> np.ndarray:
    """(rows, names), with each column contiguous as the networks read it."""
    return np.array([features[name] for name in names]).T


def select(features: Mapping[str, np.ndarray], rows: np.ndarray | slice) -> Features:
    return {name: values[rows] for name, values in features.items()}
