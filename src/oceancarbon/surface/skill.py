"""Withheld error, overall and by group."""

from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.learning.scores import scores
from oceancarbon.surface.geography import SHELF_DEPTH_M
from oceancarbon.surface.uncertainty.calibration import WIDTH_OF_95
from oceancarbon.surface.uncertainty.trials import KINDS

BANDS = ("North of 30°N", "Tropics", "South of 30°S")
_DISTANCES = {"0": 1, "to 200": 200, "200-400": 400, "400-800": 800, "over 800": np.inf}
"""The upper ends, in km, of classes of distance from the nearest training row."""
_SEASONS = ("Winter", "Spring", "Summer", "Autumn")


def band_of(lat: np.ndarray) -> np.ndarray:
    """The place in `BANDS`, the Global Carbon Budget's regions."""
    return (lat <= 30).astype(int) + (lat < -30)


def skill_tables(validation: pd.DataFrame) -> dict[str, Any]:
    """Scores of `all` rows, and by depth, region, band, season (of the row's hemisphere), year and fold."""
    lat, time = validation["lat"].to_numpy(), validation["time"].dt
    groups = {
        "depth": _depth(validation),
        "region": validation["region"],
        "band": pd.Categorical.from_codes(band_of(lat), BANDS),
        "season": pd.Categorical.from_codes((time.month // 3 + 2 * (lat < 0)) % 4, _SEASONS),
        "year": time.year,
        "fold": validation["fold"],
    }
    return _grouped(validation, groups)


def trial_tables(trials: pd.DataFrame) -> dict[str, Any]:
    """For each kind of trial, scores of `all` rows, and by depth, region and distance from the training rows."""
    tables = {}
    for kind in KINDS:
        rows = trials[trials["trial"] == kind].reset_index(drop=True)
        if len(rows):
            distance = pd.cut(rows["distance"], [-1, *_DISTANCES.values()], labels=list(_DISTANCES))
            tables[kind] = _grouped(
                rows, {"depth": _depth(rows), "region": rows["region"], "distance": distance}
            )
    return tables


def _depth(rows: pd.DataFrame) -> pd.Categorical:
    on_shelf = (rows["elevation"] >= -SHELF_DEPTH_M).to_numpy(int)
    return pd.Categorical.from_codes(on_shelf, [f"Deeper than {SHELF_DEPTH_M} m", "Shelf"])


def _grouped(table: pd.DataFrame, groups: dict[str, Any]) -> dict[str, Any]:
    table = table[["observed", "predicted", "uncertainty"]]
    return {"all": _score(table)} | {
        f"by_{name}": {str(key): _score(rows) for key, rows in table.groupby(group, observed=True)}
        for name, group in groups.items()
    }


def _score(rows: pd.DataFrame) -> dict[str, float]:
    """`coverage` is that of the 68 % interval."""
    narrow, wide = (
        scores(rows["observed"], rows["predicted"], k * rows["uncertainty"]) for k in (1, WIDTH_OF_95)
    )
    return narrow | {"coverage_95": wide["coverage"]}
