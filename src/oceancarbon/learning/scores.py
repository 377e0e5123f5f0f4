"""Skill of predictions against withheld observations."""

import numpy as np
from numpy.typing import ArrayLike


def scores(
    observed: ArrayLike, predicted: ArrayLike, uncertainty: ArrayLike | None = None
) -> dict[str, float]:
    """`n`, `rmse`, `mae` and `bias` (predicted minus observed), in the units of the data.

    With `uncertainty`, also `coverage`: the share of errors no larger than it. No row is dropped,
    so a missing prediction shows as NaN.
    """
    error = np.asarray(predicted, np.float64) - np.asarray(observed, np.float64)
    result = {
        "n": error.size,
        "rmse": float(np.sqrt(np.mean(error**2))),
        "mae": float(np.mean(np.abs(error))),
        "bias": float(np.mean(error)),
    }
    if uncertainty is not None:
        result["coverage"] = float(np.mean(np.abs(error) <= np.asarray(uncertainty)))
    return result
