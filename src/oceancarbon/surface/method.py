"""What a way of mapping fCO2 has to provide. Methods see plain arrays, so they also run without a store.

files = method.fit(Sample(rows, fco2), seed=0)
mapped = method.load(files).predict(other_rows)
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Protocol

import numpy as np

from oceancarbon.settings import Settings
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Result, RunPieces

if TYPE_CHECKING:
    from oceancarbon.reports.page import Section

Rows = Mapping[str, np.ndarray]
"""Columns of equal length: `year`, `month` (1 to 12), `lat`, `lon`, `sst`, `xco2`, and any further features."""

Files = dict[str, bytes]

PLACE_AND_DATE = ("year", "month", "lon")
"""Columns that locate a row, and are no features: they jump at the new year and at the date line."""
ON_REQUEST = ("region", "chl_seen", "xco2_anomaly")
"""Columns that a method uses only by name: labels, and a second copy of the trend."""


def take(rows: Rows, chosen: np.ndarray) -> Rows:
    return {name: column[chosen] for name, column in rows.items()}


def feature_names(rows: Rows) -> list[str]:
    return [name for name in rows if name not in (*PLACE_AND_DATE, *ON_REQUEST)]


def matrix(rows: Rows, names: Sequence[str]) -> np.ndarray:
    """Float32, (rows, names)."""
    return np.array([rows[name] for name in names], np.float32).T


def month_numbers(rows: Rows) -> np.ndarray:
    """Months since January of the year 0."""
    return 12 * np.asarray(rows["year"], np.int64) + np.asarray(rows["month"], np.int64) - 1


@dataclass(frozen=True)
class Sample:
    """All that a fit may know. Withheld observations are simply absent."""

    rows: Rows
    fco2: np.ndarray
    """µatm."""
    ocean: Rows | None = None
    """Every ocean cell in each month of a climatological year, month by month, where there is a grid."""

    def without(self, withheld: np.ndarray) -> "Sample":
        return replace(self, rows=take(self.rows, ~withheld), fco2=self.fco2[~withheld])


class Fitted(Protocol):
    def predict(self, rows: Rows) -> np.ndarray:
        """fCO2 in µatm. A row's value does not depend on the other rows."""


class Method(Settings):
    """A method is its settings. Each has a literal `name`, by which a configuration selects it."""

    refit: ClassVar[bool] = True
    """Whether maps come from one more fit, on every observation, or else from the mean of the year folds' fits."""

    def choose(self, run: RunPieces, samples: Mapping[str, Callable[[Store], Sample]], folder: str) -> Result:
        """Any search that comes before the fits, as pieces under `folder`. Runs on the driver, once for a model.

        `samples` lets a worker read the sample of each fit to come. The result, small and JSON-ready, goes to `fit`.
        """
        return {}

    @abstractmethod
    def fit(self, sample: Sample, seed: int, choices: Result | None = None) -> Files:
        """The same arguments give the same model. No file is a pickle."""

    @abstractmethod
    def load(self, files: Files) -> Fitted:
        """The model that `fit` wrote."""

    def report(self, store: Store, model_folder: str, choices: Result) -> list["Section"]:
        """The method's own part of the report."""
        return []

    @abstractmethod
    def describe(self, choices: Result) -> str:
        """A phrase for the product's `source` attribute."""
