"""Withheld error, overall and by group."""

from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.learning.scores import scores
from oceancarbon.surface.geography import SHELF_DEPTH_M

BANDS = ("North of 30°N", "Tropics", "South of 30°S")
_SEASONS = ("Winter", "Spring", "Summer", "Autumn")


def band_of(lat: np.ndarray) -> np.ndarray:
    """The place in `BANDS`, the Global Carbon Budget's regions."""
    return (lat <= 30).astype(int) + (lat < -30)


def skill_tables(validation: pd.DataFrame) -> dict[str, Any]:
    """Scores of `all` rows, and by depth, region, band, season (of the row's hemisphere), year and fold."""

    def score(rows: pd.DataFrame) -> dict[str, float]:
        return scores(rows["observed"], rows["predicted"], rows["uncertainty"])

    lat, time = validation["lat"].to_numpy(), validation["time"].dt
    on_shelf = (validation["elevation"] >= -SHELF_DEPTH_M).to_numpy(int)
    groups = {
        "depth": pd.Categorical.from_codes(on_shelf, [f"Deeper than {SHELF_DEPTH_M} m", "Shelf"]),
        "region": validation["region"],
        "band": pd.Categorical.from_codes(band_of(lat), BANDS),
        "season": pd.Categorical.from_codes((time.month // 3 + 2 * (lat < 0)) % 4, _SEASONS),
        "year": time.year,
        "fold": validation["fold"],
    }
    return {"all": score(validation)} | {
        f"by_{name}": {str(key): score(rows) for key, rows in validation.groupby(group, observed=True)}
        for name, group in groups.items()
    }
