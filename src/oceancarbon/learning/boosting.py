"""Fitting gradient-boosted regression trees with LightGBM."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field

from oceancarbon.errors import InputError


class BoostingSettings(BaseModel):
    """The size, pace and regularisation of one boosted model."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    trees: int = Field(default=500, ge=1, description="Rounds of boosting, one tree each.")
    leaves: int = Field(default=63, ge=2, le=4096, description="The most leaves in a tree.")
    learning_rate: float = Field(default=0.05, gt=0, le=1, description="The share of each tree that is kept.")
    min_leaf_rows: int = Field(default=20, ge=1, description="The fewest training rows in a leaf.")
    feature_fraction: float = Field(default=1.0, gt=0, le=1, description="The share of features a tree sees.")
    row_fraction: float = Field(default=1.0, gt=0, le=1, description="The share of rows a tree sees.")
    l2: float = Field(default=0.0, ge=0, description="The penalty on squared leaf values.")
    huber_delta: float | None = Field(
        default=None,
        gt=0,
        description="The error, in the target's unit, beyond which the loss is linear. None: squared error.",
    )
    max_bins: int = Field(default=255, ge=2, le=65535, description="The most bins a feature is cut into.")

    def lightgbm_parameters(self, seed: int) -> dict[str, object]:
        """The parameters of `lightgbm.train` for a repeatable fit on one thread."""
        loss = {"objective": "huber", "alpha": self.huber_delta} if self.huber_delta else {"objective": "l2"}
        return {
            **loss,
            "num_iterations": self.trees,
            "num_leaves": self.leaves,
            "learning_rate": self.learning_rate,
            "min_data_in_leaf": self.min_leaf_rows,
            "feature_fraction": self.feature_fraction,
            "bagging_fraction": self.row_fraction,
            "bagging_freq": int(self.row_fraction < 1),
            "lambda_l2": self.l2,
            "max_bin": self.max_bins,
            "seed": seed,
            "num_threads": 1,
            "deterministic": True,
            # Left to itself, LightGBM chooses its layout by timing both.
            "force_col_wise": True,
            "metric": "none",
            "verbosity": -1,
        }


def fit_boosted_trees(
    features: ArrayLike,
    target: ArrayLike,
    settings: BoostingSettings,
    seed: int,
    weights: ArrayLike | None = None,
) -> str:
    """Fit `target` from `features`, shaped (rows, features), and return text for `Forest.from_lightgbm`.

    Features may be NaN. The same arguments give the same text.
    """
    import lightgbm  # Slow to import, and configurations need only the settings.

    features, target = np.asarray(features), np.ascontiguousarray(target)
    if features.ndim != 2 or target.shape != features.shape[:1] or not features.size:
        raise InputError(
            f"The features have shape {features.shape} and the target {target.shape}; "
            "pass one row of features for each target, and at least one."
        )
    # LightGBM would take a missing target for zero.
    if unusable := np.count_nonzero(~np.isfinite(target)):
        raise InputError(f"{unusable} of {len(target)} targets are missing or infinite; drop those rows.")
    if weights is not None:
        weights = np.ascontiguousarray(weights)
        if (
            weights.shape != target.shape
            or not (np.isfinite(weights) & (weights >= 0)).all()
            or not weights.any()
        ):
            raise InputError(f"Pass {len(target)} finite weights, none negative and not all zero.")

    data = lightgbm.Dataset(features, target, weight=weights)
    return lightgbm.train(
        settings.lightgbm_parameters(seed), data, keep_training_booster=True
    ).model_to_string()


class BinnedFolds:
    """The folds of a search, binned once for all its trials."""

    def __init__(
        self, features: np.ndarray, target: np.ndarray, withheld: Iterable[np.ndarray], max_bins: int
    ) -> None:
        import lightgbm

        # The filter would tie the bins to one trial's `min_leaf_rows`.
        self._binning = {"max_bin": max_bins, "feature_pre_filter": False, "verbosity": -1}
        self._folds = [
            (lightgbm.Dataset(features[~out], target[~out], params=self._binning), features[out], target[out])
            for out in withheld
        ]

    def errors(self, settings: BoostingSettings, seed: int) -> np.ndarray:
        """Predicted minus target for the withheld rows, fold after fold."""
        import lightgbm

        parameters = settings.lightgbm_parameters(seed) | self._binning
        return np.concatenate(
            [
                lightgbm.train(parameters, data, keep_training_booster=True).predict(x, num_threads=1) - y
                for data, x, y in self._folds
            ]
        )
