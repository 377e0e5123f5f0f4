"""What every method fills: copies of one series, each with its own gaps."""

from dataclasses import dataclass

import numpy as np

COVARIATES = ("temperature", "salinity", "chl")
_DAYS_A_YEAR = 365.2425
_MONTH_TOLERANCE = 0.13
"""Stamps on the first, the middle or the last day of each month are this near to evenly spaced."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """Ascending, distinct times. A monthly series is evenly spaced, whatever the lengths of its months."""

    years: np.ndarray
    """Since 1970."""
    month: np.ndarray
    """0 is January."""
    steps: np.ndarray
    """Since the start, in months for a monthly series, and otherwise in its usual interval."""
    monthly: bool

    @classmethod
    def of(cls, times: np.ndarray) -> "Timeline":
        years = (times - np.datetime64("1970-01-01")) / np.timedelta64(1, "D") / _DAYS_A_YEAR
        months, elapsed = times.astype("datetime64[M]").astype(int), 12 * (years - years[0])
        whole = np.round(elapsed)
        if np.abs(elapsed - whole).max() < _MONTH_TOLERANCE and (np.diff(whole) > 0).all():
            months = months[0] + whole.astype(int)
            return cls((months + 0.5) / 12, months % 12, whole, True)
        intervals = (times - times[0]) / np.timedelta64(1, "s")
        return cls(years, months % 12, intervals / np.median(np.diff(intervals)), False)


@dataclass(frozen=True, eq=False)
class Covariate:
    own: np.ndarray
    """(copies, times), or (1, times) if all copies have the same. NaN where it was not measured."""
    gridded: np.ndarray | None = None
    """(times,): what can stand in for it."""

    def completed(self) -> np.ndarray:
        """The station's values, and elsewhere the gridded ones less their mean offset from the station's."""
        if self.gridded is None:
            return self.own
        difference = self.own - self.gridded
        pairs = np.isfinite(difference).sum(axis=1, keepdims=True)
        offset = np.nansum(difference, axis=1, keepdims=True) / np.maximum(pairs, 1)
        return np.where(np.isnan(self.own), self.gridded + offset, self.own)


@dataclass(frozen=True, eq=False)
class Gapped:
    timeline: Timeline
    values: np.ndarray
    """(copies, times), NaN in the gaps. Each copy has at least two observations."""
    covariates: dict[str, Covariate]
    seed: tuple[int, ...] = (0,)
    chosen: bool = False
    """Whether the user named the covariates."""

    def predictors(self) -> np.ndarray:
        """The completed covariates as (copies, times, covariates), standardised; NaN where there is none."""
        columns = [standardised(covariate.completed())[0] for covariate in self.covariates.values()]
        return np.stack([np.broadcast_to(column, self.values.shape) for column in columns], axis=-1)


def standardised(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row less its mean and over its standard deviation, with those two. A constant row becomes 0."""
    count = np.maximum(np.isfinite(values).sum(axis=-1, keepdims=True), 1)
    mean = np.nansum(values, axis=-1, keepdims=True) / count
    spread = np.sqrt(np.nansum((values - mean) ** 2, axis=-1, keepdims=True) / count)
    varies = spread > 1e-13 * np.abs(mean)
    return (values - mean) / np.where(varies, spread, np.inf), mean, spread * varies
