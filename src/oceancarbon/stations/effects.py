"""What filling does to a record's trend, seasons and annual means (Vance et al. 2022, 2.6)."""

import numpy as np
from scipy import special

from oceancarbon.stations.empirical import calendar_means
from oceancarbon.stations.gapped import Timeline
from oceancarbon.stations.process import fit_process

EFFECTS = {
    "trend_error": ("trend", "{} year-1"),
    "amplitude_error": ("seasonal amplitude", "{}"),
    "maximum_error": ("seasonal maximum", "{}"),
    "minimum_error": ("seasonal minimum", "{}"),
    "maximum_timing_error": ("month of the maximum", "1"),
    "minimum_timing_error": ("month of the minimum", "1"),
    "seasonal_error": ("seasons, combined", "percent"),
    "annual_mean_error": ("annual means", "{}"),
    "interannual_error": ("interannual variability", "{}"),
}
"""What each is the error of, and its unit in terms of the variable's."""


def slope_weights(years: np.ndarray, month: np.ndarray) -> np.ndarray:
    """The weights whose sum over the values is their trend a year, beside a level for each calendar month.

    This is eq. 10 and least squares, with a climatology that uneven sampling of a trend cannot distort.
    """
    centred = years - calendar_means(years, month)[month]
    return centred / (centred @ centred)


def trend(timeline: Timeline, values: np.ndarray) -> dict[str, float]:
    """The trend a year with two 1σ errors: eq. 14, and one under the fitted autocorrelation."""
    seen = np.isfinite(values)
    years, month, observed = timeline.years[seen], timeline.month[seen], values[seen]
    weights = slope_weights(years, month)
    detrended = observed - (weights @ observed) * years
    residuals = detrended - calendar_means(detrended, month)[month]
    fit = fit_process(timeline.years, values[None])
    shared = (1 - fit.noise) * np.exp(-np.abs(years[:, None] - years) / fit.memory)
    covariance = fit.residual_variance * (shared + fit.noise * np.eye(len(years)))
    return {
        "trend": float(weights @ observed),
        "independent_error": float(np.sqrt(residuals @ residuals / (len(years) - 2) * (weights @ weights))),
        "error": float(np.sqrt(weights @ covariance @ weights)),
    }


def seasons(timeline: Timeline, values: np.ndarray) -> dict[str, float]:
    """Of the climatology; interannual variability is the mean standard deviation within a calendar month."""
    means = calendar_means(values, timeline.month)
    variances = calendar_means((values - means[timeline.month]) ** 2, timeline.month)
    return {
        "amplitude": float(np.nanmax(means) - np.nanmin(means)),
        "maximum": float(np.nanmax(means)),
        "minimum": float(np.nanmin(means)),
        "maximum_timing": int(np.nanargmax(means)) + 1,
        "minimum_timing": int(np.nanargmin(means)) + 1,
        "interannual": float(np.nanmean(np.sqrt(variances))),
    }


def effects(timeline: Timeline, observed: np.ndarray, filled: np.ndarray) -> dict[str, float]:
    """`EFFECTS`, as filled minus observed over the observed months, so that only the filling differs.

    Timing is in months around the circle, and counts in eq. 11 as a share of the year.
    """
    seen = np.isfinite(observed)
    before, after = seasons(timeline, observed), seasons(timeline, np.where(seen, filled, np.nan))
    errors, shares = {}, []
    for name, value in before.items():
        error = after[name] - value
        if name.endswith("timing"):
            error, value = (error + 6) % 12 - 6, 12
        errors[f"{name}_error"] = float(error)
        shares += [] if name == "interannual" else [error / (value or np.nan)]
    change, years = (filled - observed)[seen], timeline.years[seen]
    _, year, counts = np.unique(np.floor(years), return_inverse=True, return_counts=True)
    return errors | {
        "trend_error": float(slope_weights(years, timeline.month[seen]) @ change),
        "seasonal_error": float(100 * np.sqrt(np.nansum(np.square(shares)))),
        "annual_mean_error": float(np.sqrt(np.mean((np.bincount(year, change) / counts) ** 2))),
    }


def analysis_of_variance(table: np.ndarray) -> list[tuple[float, float]]:
    """F and p of each axis of a complete table, in the additive model. Both are NaN where undefined."""
    centred = table - table.mean()
    axes = range(table.ndim)
    parts = [centred.mean(axis=tuple(set(axes) - {axis}), keepdims=True) for axis in axes]
    freedom = np.array(table.shape) - 1
    left = table.size - 1 - freedom.sum()
    squares = np.array([table.size * np.mean(part**2) for part in parts])
    with np.errstate(invalid="ignore", divide="ignore"):
        ratios = (squares / freedom) / (np.sum((centred - sum(parts)) ** 2) / left)
    return list(zip(ratios.tolist(), special.fdtrc(freedom, left, ratios).tolist(), strict=True))
