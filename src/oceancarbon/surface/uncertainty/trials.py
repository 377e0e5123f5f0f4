"""Trials: fits that withhold part of the observations, and are scored on that part."""

from collections.abc import Mapping

import numpy as np

from oceancarbon.learning.folds import folds_by_group, folds_by_year
from oceancarbon.surface.method import Fitted, Rows, Sample, month_numbers, take
from oceancarbon.surface.uncertainty.calibration import ErrorModel, distance_km

YEARS, BLOCKS, FINAL_YEARS = KINDS = ("years", "blocks", "final-years")
BLOCK_DEGREES = 20
_FEWEST_KEPT = 0.25
"""A fit on a smaller share of the observations says little about the fit on all of them."""


def withheld_by_trial(rows: Rows, folds: int, block_folds: int, final_years: int) -> dict[str, np.ndarray]:
    """The rows that each trial withholds. A trial of years is named by its fold alone.

    Ships repeat their routes, so withheld years flatter the unsampled ocean, for which withheld blocks stand in.
    The final years stand in for the months that an update maps before their observations arrive.
    """
    harder = {}
    block = (rows["lat"] + 90) // BLOCK_DEGREES * 360 + (rows["lon"] + 180) // BLOCK_DEGREES
    if 0 < block_folds <= len(np.unique(block)):
        fold_of_block = folds_by_group(block, block_folds)
        harder = {f"{BLOCKS}-{fold}": fold_of_block == fold for fold in range(block_folds)}
    if final_years:
        months = month_numbers(rows)
        harder[FINAL_YEARS] = months > months.max() - 12 * final_years
    fold_of_year = folds_by_year(rows["year"], folds)
    return {str(fold): fold_of_year == fold for fold in range(folds)} | {
        name: withheld for name, withheld in harder.items() if 1 - withheld.mean() >= _FEWEST_KEPT
    }


def kind_of(trial: str) -> str:
    return next((kind for kind in KINDS if trial.startswith(kind)), YEARS)


def fold_of(trial: str) -> int:
    return 0 if trial == FINAL_YEARS else int(trial.removeprefix(f"{BLOCKS}-"))


def run_trial(
    fitted: Fitted, kept: Sample, everything: Sample, withheld: np.ndarray
) -> dict[str, np.ndarray]:
    """For each withheld row of `everything`: its prediction and error, and how far it lies from the `kept` rows."""
    rows = take(everything.rows, withheld)
    predicted = fitted.predict(rows)
    return {
        "row": np.flatnonzero(withheld),
        "predicted": predicted,
        "error": predicted - everything.fco2[withheld],
        "distance": distance_km(kept.rows, rows),
        "months_ahead": np.maximum(month_numbers(rows) - month_numbers(kept.rows).max(), 0),
    }


def calibrate(rows: Rows, trials: Mapping[str, Rows], unseen: np.ndarray | None, seed: int) -> ErrorModel:
    """Fit to what `run_trial` gave for each trial, but to no error, of any trial, at the `unseen` rows."""
    labelled = [
        {**errors, "of_years": np.full(len(errors["row"]), kind_of(trial) == YEARS)}
        for trial, errors in trials.items()
    ]
    pooled: Rows = {name: np.concatenate([errors[name] for errors in labelled]) for name in labelled[0]}
    return ErrorModel.fit(rows, pooled if unseen is None else take(pooled, ~unseen[pooled["row"]]), seed)
