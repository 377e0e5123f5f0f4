"""A stored model: when it may serve another run, and its predictions."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.learning.folds import folds_by_year
from oceancarbon.learning.trees import Forest
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import code_version, digest
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.drivers import Arrays
from oceancarbon.surface.inputs import Inputs

MAX_REVISED_MONTHS = 24
"""Providers revise recent months. More than this in the training period is another data set."""


@dataclass(frozen=True)
class ModelRecord:
    """What a manifest says of the model behind its version."""

    folder: str
    basis: str
    trained_on: dict[str, str]
    """The fingerprint of the drivers of each training month, as they were then."""
    members: int
    features: list[str]
    error_scale: float
    transfer_scale: float
    splice_offsets: dict[str, float]
    skill: dict[str, Any]

    @property
    def last_observed(self) -> str:
        return max(self.trained_on)

    def serves(self, store: Store, config: SurfaceConfig, inputs: Inputs) -> bool:
        revised = [
            month
            for month, fingerprint in self.trained_on.items()
            if inputs.fingerprint(month) != fingerprint
        ]
        same_basis = self.basis == model_basis(config, inputs)
        return (
            same_basis
            and len(revised) <= MAX_REVISED_MONTHS
            and store.exists(f"{self.folder}/validation/done.json")
        )


def model_basis(config: SurfaceConfig, inputs: Inputs) -> str:
    """All that decides a model, but for the values of the monthly series, which grow and are revised."""
    return digest(
        code_version("surface", "learning", "seawater", "store"),
        config.model_dump(include={"first_year", "resolution", "model", "flux"}),
        config.regions and config.regions.names,
        inputs.geography_content,
        inputs.observations_content,
        inputs.training_months()[-1],
        {name: [source.content for source in sources] for name, sources in inputs.drivers.items()},
    )


def model_folder(config: SurfaceConfig, inputs: Inputs) -> str:
    series = {name: [source.months for source in inputs.series(name)] for name in inputs.drivers}
    return f"models/surface/{digest(model_basis(config, inputs), series)}"


def check_folds(config: SurfaceConfig, inputs: Inputs) -> None:
    years = sorted({int(month[:4]) for month in set(inputs.observed_months) & set(inputs.training_months())})
    folds = config.model.folds
    if len(set(folds_by_year(years, folds))) < folds:
        raise InputError(
            f"The observed years ({', '.join(map(str, years))}) leave one of {folds} folds empty (fold = year mod "
            f"{folds}); add years, or lower `model.folds`."
        )


@dataclass(frozen=True)
class ErrorModel:
    """The half-width, in µatm, of the interval that holds 68 % of withheld errors."""

    log_error: Forest
    scale: float

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.scale * np.exp(self.log_error.predict(features))


@lru_cache(maxsize=32)
def read_forest(store: Store, folder: str) -> Forest:
    return Forest.from_lightgbm(store.read(f"{folder}/trees.txt").decode())


def predict(store: Store, model: ModelRecord, features: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """fCO2 and its uncertainty, in µatm: the members' mean, and withheld error and their spread in quadrature."""
    matrix = np.array([features[name] for name in model.features], np.float32).T
    members = [
        read_forest(store, f"{model.folder}/member/{fold}").predict(matrix) for fold in range(model.members)
    ]
    error = ErrorModel(read_forest(store, f"{model.folder}/error/all"), model.error_scale).predict(matrix)
    return np.mean(members, axis=0) + features["xco2"], np.hypot(error, np.std(members, axis=0, ddof=1))
