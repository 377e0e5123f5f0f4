"""The method `trees`: boosted trees alone."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import field_validator

from oceancarbon.learning.boosting import BoostingSettings, fit_boosted_trees
from oceancarbon.store.pieces import Result
from oceancarbon.surface.method import Files, Fitted, Method, Rows, Sample, feature_names, matrix

if TYPE_CHECKING:
    from oceancarbon.learning.trees import Forest


@dataclass(frozen=True)
class FittedTrees:
    features: list[str]
    forest: "Forest"

    def predict(self, rows: Rows) -> np.ndarray:
        return self.forest.predict(matrix(rows, self.features))


@dataclass(frozen=True)
class AboveAir:
    """fCO2 from a model of fCO2 less xCO2. Trees cannot extrapolate, so the rise in CO2 is kept outside them."""

    excess: Fitted

    def predict(self, rows: Rows) -> np.ndarray:
        return self.excess.predict(rows) + rows["xco2"]


class BoostedMethod(Method):
    """A method that uses boosted trees."""

    boosting: BoostingSettings

    @field_validator("boosting", mode="before")
    @classmethod
    def _keep_other_defaults(cls, given: Any) -> Any:
        return cls.model_fields["boosting"].default.model_dump() | given if isinstance(given, dict) else given

    def fit_trees(self, rows: Rows, target: np.ndarray, seed: int) -> Files:
        names = feature_names(rows)
        trees = fit_boosted_trees(matrix(rows, names), target, self.boosting, seed)
        return {"features.json": json.dumps(names).encode(), "trees.txt": trees.encode()}

    def load_trees(self, files: Files) -> FittedTrees:
        from oceancarbon.learning.trees import Forest  # Reading a configuration need not wait for numba.

        return FittedTrees(
            json.loads(files["features.json"]), Forest.from_lightgbm(files["trees.txt"].decode())
        )


class Trees(BoostedMethod):
    """Quicker than the default, and less accurate."""

    refit: ClassVar[bool] = False

    name: Literal["trees"] = "trees"
    boosting: BoostingSettings = BoostingSettings(
        trees=500, leaves=63, learning_rate=0.1, min_leaf_rows=40, feature_fraction=0.3, huber_delta=100
    )

    def fit(self, sample: Sample, seed: int, choices: Result | None = None) -> Files:
        return self.fit_trees(sample.rows, sample.fco2 - sample.rows["xco2"], seed)

    def load(self, files: Files) -> Fitted:
        return AboveAir(self.load_trees(files))

    def describe(self, choices: Result) -> str:
        return "boosted trees"
