"""A stored model: when it may serve another run, and its predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from oceancarbon.errors import InputError
from oceancarbon.learning.folds import folds_by_year
from oceancarbon.store.formats import read_arrays
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Result, code_version, digest
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.inputs import Inputs
from oceancarbon.surface.method import Files, Fitted, Method, Rows, month_numbers
from oceancarbon.surface.methods import AnyMethod
from oceancarbon.surface.uncertainty.calibration import ErrorModel
from oceancarbon.surface.uncertainty.covariance import ErrorCovariance
from oceancarbon.surface.uncertainty.totals import FluxErrors

MAX_REVISED_MONTHS = 24
"""Providers revise recent months. More than this in the training period is another data set."""


@dataclass(frozen=True)
class ModelRecord:
    """What a manifest says of the model behind its version."""

    folder: str
    basis: str
    trained_on: dict[str, str]
    """The fingerprint of the drivers of each training month, as they were then."""
    members: list[str]
    """The fits whose mean is the map."""
    choices: Result
    features: list[str]
    error_covariance: dict[str, Any]
    transfer_scale: float
    splice_offsets: dict[str, float]
    skill: dict[str, Any]

    @property
    def last_observed(self) -> str:
        return max(self.trained_on)

    def flux_errors(self, config: SurfaceConfig) -> FluxErrors:
        return FluxErrors(ErrorCovariance(**self.error_covariance), config.flux.transfer_uncertainty)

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
        code_version("surface", "learning", "readers/sphere.py", "seawater", "store"),
        config.model_dump(include={"first_year", "resolution", "model", "flux"}),
        config.regions and config.regions.names,
        list(config.observations.own_drivers),
        sorted((station.lat, station.lon) for station in config.stations.values()),
        inputs.geography_content,
        inputs.observations_content,
        inputs.training_months()[-1],
        {name: [source.content for source in sources] for name, sources in inputs.drivers.items()},
    )


def model_folder(config: SurfaceConfig, inputs: Inputs) -> str:
    series = {name: [source.months for source in inputs.series(name)] for name in inputs.drivers}
    return f"models/surface/{digest(model_basis(config, inputs), series, inputs.late_limits)}"


def check_folds(config: SurfaceConfig, inputs: Inputs) -> None:
    years = sorted({int(month[:4]) for month in set(inputs.observed_months) & set(inputs.training_months())})
    folds = config.model.folds
    if len(set(folds_by_year(years, folds))) < folds:
        raise InputError(
            f"The observed years ({', '.join(map(str, years))}) leave one of {folds} folds empty (fold = year mod "
            f"{folds}); add years, or lower `model.folds`."
        )


def write_files(store: Store, folder: str, files: Files) -> Result:
    """The result of the piece that owns `folder`."""
    for name, content in files.items():
        store.write(f"{folder}/{name}", content)
    return {"files": list(files)}


def read_files(store: Store, folder: str) -> Files:
    return {name: store.read(f"{folder}/{name}") for name in store.read_json(f"{folder}/done.json")["files"]}


@lru_cache(maxsize=1)
def _load(
    store: Store, folder: str, members: tuple[str, ...], method: str
) -> tuple[list[Fitted], ErrorModel, Rows]:
    """A worker maps many years with one model. `method` is JSON, since settings need not be hashable."""
    load = TypeAdapter[Method](AnyMethod).validate_json(method).load
    return (
        [load(read_files(store, f"{folder}/member/{name}")) for name in members],
        ErrorModel.from_files(read_files(store, f"{folder}/error/all")),
        read_arrays(store, f"{folder}/error/all/cells.npz"),
    )


def predictor(
    store: Store, model: ModelRecord, method: Method
) -> Callable[[Rows], tuple[np.ndarray, np.ndarray]]:
    """From the rows of every ocean cell in one month to fCO2 and its uncertainty, in µatm."""
    members, error, cells = _load(store, model.folder, tuple(model.members), method.model_dump_json())

    def predict(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        ahead = np.maximum(month_numbers(rows) - cells["last_month"], 0)
        fco2 = np.mean([member.predict(rows) for member in members], axis=0)
        return fco2, error.predict(rows, cells["distance"], ahead)

    return predict
