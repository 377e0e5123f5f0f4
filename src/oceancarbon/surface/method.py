"""What a way of mapping fCO2 has to provide. Methods see plain arrays, so they also run without a store.

files = method.fit(Sample(rows, fco2), seed=0)
mapped = method.load(files).predict(other_rows)
"""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from oceancarbon.settings import Settings
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece, Result

if TYPE_CHECKING:
    from oceancarbon.reports.page import Section

Rows = Mapping[str, np.ndarray]
"""Columns of equal length: `year`, `month` (1 to 12), `lat`, `lon`, `sst`, `xco2`, and any further features."""

Files = dict[str, bytes]
RunPieces = Callable[[str, Sequence[Piece]], list[Result]]

PLACE_AND_DATE = ("year", "month", "lon")
"""Columns that locate a row, and are no features: they jump at the new year and at the date line."""


def take(rows: Rows, chosen: np.ndarray) -> Rows:
    return {name: column[chosen] for name, column in rows.items()}


def feature_names(rows: Rows) -> list[str]:
    return [name for name in rows if name not in PLACE_AND_DATE]


def matrix(rows: Rows, names: Sequence[str]) -> np.ndarray:
    """Float32, (rows, names)."""
    return np.array([rows[name] for name in names], np.float32).T


@dataclass(frozen=True)
class Sample:
    """All that a fit may know. Withheld observations are simply absent."""

    rows: Rows
    fco2: np.ndarray
    """µatm."""
    ocean: Rows | None = None
    """Every ocean cell in each month of a climatological year, month by month, where there is a grid."""
    fold: int | None = None
    """The fold of years that was withheld, if that is how the sample was made."""

    def without(self, withheld: np.ndarray, fold: int | None = None) -> "Sample":
        return replace(self, rows=take(self.rows, ~withheld), fco2=self.fco2[~withheld], fold=fold)


class Fitted(Protocol):
    def predict(self, rows: Rows) -> np.ndarray:
        """fCO2 in µatm. A row's value does not depend on the other rows."""


class Method(Settings):
    """A method is its settings. Each has a literal `name`, by which a configuration selects it."""

    def choose(
        self, run: RunPieces, read_sample: Callable[[Store], Sample], folds: int, folder: str
    ) -> Result:
        """Any search that comes before the fits, as pieces under `folder`. Runs on the driver, once for a model.

        `read_sample` gives a worker every observation. The result, small and JSON-ready, is passed to `fit`.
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
