"""All that was fitted without one fold, or to all rows: from water to DIC and alkalinity."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oceancarbon.estimation.fields import AnthropogenicCarbon
from oceancarbon.estimation.loading import load_parameters
from oceancarbon.estimation.training.regressions import GRID
from oceancarbon.interior.config import INPUTS
from oceancarbon.interior.models.broullon import FittedNetwork
from oceancarbon.interior.models.ensemble import FittedEnsemble
from oceancarbon.interior.models.features import Features, describe
from oceancarbon.interior.models.nutrients import NutrientChain
from oceancarbon.interior.models.saving import Arrays
from oceancarbon.seawater.carbonate import carbonate
from oceancarbon.store.formats import read_arrays
from oceancarbon.store.location import Store

LOWEST = 50.0
"""µmol/kg. An estimate for nearly fresh water must still give a carbonate system."""


def solve(features: Features, constants: str, outputs: list[str], **pair: Any) -> dict[str, np.ndarray]:
    """The carbonate system of described water, in situ, from a `pair` such as `dic` and `alkalinity`."""
    state: dict[str, Any] = {name: features[name] for name in ("temperature", "salinity", "pressure")}
    state |= {name: features[name].clip(0) for name in ("phosphate", "silicate")}
    return dict(carbonate(**state, **pair, constants=constants, outputs=outputs))


class Groundwork:
    """What both targets rest on: nutrients where they lack, anthropogenic carbon, and the range of the data."""

    def __init__(self, arrays: Arrays) -> None:
        self._nutrients, self._usual = NutrientChain(arrays), arrays["usual"]
        self._carbon = AnthropogenicCarbon(GRID, arrays["cant"]) if "cant" in arrays else None

    def describe(self, water: Any) -> Features:
        return self._nutrients.complete(describe(water))

    def gained(self, features: Features) -> np.ndarray:
        """The DIC gained since 2002, in µmol/kg."""
        carbon = self._carbon or load_parameters("bundled").anthropogenic
        return carbon.change(features["lon"], features["lat"], features["depth"], features["year"])

    def is_unusual(self, features: Features) -> np.ndarray:
        """Whether an input lies where hardly any bottle does."""
        limits = zip(INPUTS, *self._usual, strict=True)
        return np.any(
            [(features[name] < low) | (features[name] > high) for name, low, high in limits], axis=0
        )


@dataclass(frozen=True)
class Model:
    groundwork: Groundwork
    estimators: dict[str, FittedEnsemble | FittedNetwork]

    @classmethod
    def load(cls, store: Store, groundwork: str, **folders: str) -> "Model":
        """From the folders of their pieces; `folders` are by target."""
        arrays = {name: read_arrays(store, f"{folder}/fit.npz") for name, folder in folders.items()}
        estimators = {
            name: (FittedEnsemble if "trees" in own else FittedNetwork)(own) for name, own in arrays.items()
        }
        return cls(Groundwork(read_arrays(store, f"{groundwork}/fit.npz")), estimators)

    def estimate(self, features: Features, target: str) -> np.ndarray:
        """In µmol/kg, for the result of `Groundwork.describe`."""
        estimator = self.estimators[target]
        values = estimator.predict(features)
        if target == "dic" and isinstance(estimator, FittedEnsemble):
            values += self.groundwork.gained(features)
        return values.clip(LOWEST)
