"""The method `blend`."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from oceancarbon.learning.boosting import BoostingSettings
from oceancarbon.store.formats import pack, unpack
from oceancarbon.store.pieces import Result
from oceancarbon.surface.boosted import AboveAir, BoostedMethod
from oceancarbon.surface.method import Files, Fitted, Rows, Sample, month_numbers

_LARGEST_RESIDUAL = 150
"""µatm. Kriging is linear, and would spread one estuary's thousands over its neighbours."""


def _dated(rows: Rows) -> Rows:
    """With the date in place of xCO2, whose next high values would pass for a northern winter of the training years."""
    return {name: rows[name] for name in rows if name != "xco2"} | {"date": month_numbers(rows)}


@dataclass(frozen=True)
class _Blended:
    trees: Fitted
    patchworks: list[Fitted]
    kriging: Fitted
    tree_share: float

    def predict(self, rows: Rows) -> np.ndarray:
        rows = _dated(rows)
        networks = np.mean([patchwork.predict(rows) for patchwork in self.patchworks], axis=0)
        kriged = networks + self.kriging.predict(rows)
        return self.tree_share * self.trees.predict(rows) + (1 - self.tree_share) * kriged


class Blend(BoostedMethod):
    """Networks by province, corrected by kriging their residuals, and averaged with boosted trees.

    Only the networks' residuals are kriged, since trees fit their training rows too closely to leave any.
    """

    name: Literal["blend"] = "blend"
    provinces: tuple[Annotated[int, Field(ge=1, le=100)], ...] = Field(
        default=(6, 12, 16, 24),
        min_length=1,
        description="How many each patchwork of networks has; fewer if rows are few.",
    )
    epochs: int = Field(default=12, ge=1, le=1000, description="Passes of each network over its rows.")
    tree_share: float = Field(default=0.45, ge=0, le=1)
    boosting: BoostingSettings = BoostingSettings(
        trees=600, leaves=127, learning_rate=0.06, min_leaf_rows=20, feature_fraction=0.3, huber_delta=100
    )

    def fit(self, sample: Sample, seed: int, choices: Result | None = None) -> Files:
        from oceancarbon.surface.blend.kriging import Kriging
        from oceancarbon.surface.blend.patchwork import Patchwork

        rows, target = _dated(sample.rows), sample.fco2 - sample.rows["xco2"]
        files, predictions = self.fit_trees(rows, target, seed), []
        for number, count in enumerate(self.provinces):
            random = np.random.default_rng([seed, number])
            patchwork = Patchwork.fit(rows, target, count, number % 2 == 0, self.epochs, random)
            files[f"patchwork-{number}.npz"] = pack(patchwork.to_arrays())
            predictions.append(patchwork.predict(rows))
        residuals = (target - np.mean(predictions, axis=0)).clip(-_LARGEST_RESIDUAL, _LARGEST_RESIDUAL)
        return files | {"kriging.npz": pack(Kriging.fit(rows, residuals).to_arrays())}

    def load(self, files: Files) -> Fitted:
        from oceancarbon.surface.blend.kriging import Kriging
        from oceancarbon.surface.blend.patchwork import Patchwork

        names = [f"patchwork-{number}.npz" for number in range(len(self.provinces))]
        patchworks: list[Fitted] = [Patchwork.from_arrays(unpack(files[name])) for name in names]
        kriging = Kriging.from_arrays(unpack(files["kriging.npz"]))
        return AboveAir(_Blended(self.load_trees(files), patchworks, kriging, self.tree_share))

    def describe(self, choices: Result) -> str:
        return "a blend of networks, kriging and boosted trees"
