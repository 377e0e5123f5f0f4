"""A station's monthly record, the synthetic gaps that are cut into it, and the methods' answers to them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from oceancarbon.stations.gapped import COVARIATES, Covariate, Gapped, Timeline
from oceancarbon.stations.methods import METHODS, NEED_COVARIATES, fill

SCHEMES = {
    "Mar-May": (3, 4, 5),
    "Jun-Aug": (6, 7, 8),
    "Sep-Nov": (9, 10, 11),
    "Dec-Feb": (12, 1, 2),
    "Apr-Sep": (4, 5, 6, 7, 8, 9),
    "Oct-Mar": (10, 11, 12, 1, 2, 3),
    "bimonthly": (2, 4, 6, 8, 10, 12),
    "quarterly": (2, 3, 5, 6, 8, 9, 11, 12),
}
"""The calendar months that each of the paper's schemes withholds in every year."""
_MIN_KEPT = 6
_MONTHS_AT_ONCE = 10_000
"""Copies are filled in batches of about this many months, which stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class Record:
    """`table` has a row for every month, with `time`, `value`, and any covariates and their `NAME_gridded`."""

    table: pd.DataFrame
    seed: int = 0

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline.of(self.table["time"].to_numpy())

    @cached_property
    def values(self) -> np.ndarray:
        return self.table["value"].to_numpy(float)

    @cached_property
    def observed(self) -> np.ndarray:
        return np.isfinite(self.values)

    @cached_property
    def year(self) -> np.ndarray:
        return self.table["time"].dt.year.to_numpy()

    @cached_property
    def covariates(self) -> dict[str, Covariate]:
        found = {}
        for name in COVARIATES:
            own, gridded = self.table.reindex(columns=[name, f"{name}_gridded"]).to_numpy(float).T
            if np.isfinite([own, gridded]).any():
                found[name] = Covariate(own[None], gridded if np.isfinite(gridded).any() else None)
        return found

    def methods(self, case: str) -> list[str]:
        has_covariates = case != "none" and self.covariates
        return [method for method in METHODS if has_covariates or method not in NEED_COVARIATES]

    def gapped(self, withheld: np.ndarray, case: str, batch: int = 0) -> Gapped:
        """A copy for each row of `withheld`. In the case `gridded`, those months lose their covariates too."""
        covariates = {} if case == "none" else self.covariates
        if case == "gridded":
            covariates = {
                name: replace(covariate, own=np.where(withheld, np.nan, covariate.own))
                for name, covariate in covariates.items()
            }
        return Gapped(self.timeline, np.where(withheld, np.nan, self.values), covariates, (self.seed, batch))

    def refilled(self, withheld: np.ndarray, case: str) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Each method with its filled copies and their 1σ, which only `auto` has. All are fitted anew."""
        size = max(1, _MONTHS_AT_ONCE // len(self.values))
        batches = [
            self.gapped(withheld[row : row + size], case, row) for row in range(0, len(withheld), size)
        ]
        for method in self.methods(case):
            filled, errors = zip(*(fill(batch, method) for batch in batches), strict=True)
            unknown = np.broadcast_to(np.nan, withheld.shape)
            yield method, np.concatenate(filled), unknown if errors[0] is None else np.concatenate(errors)

    def schemes(self) -> dict[str, np.ndarray]:
        """The observed months that each scheme withholds, if it withholds some and keeps enough."""
        masks = {
            name: np.isin(self.timeline.month + 1, months) & self.observed for name, months in SCHEMES.items()
        }
        return {
            name: mask for name, mask in masks.items() if 0 < mask.sum() <= self.observed.sum() - _MIN_KEPT
        }

    def one_by_one(self) -> np.ndarray:
        return np.eye(len(self.values), dtype=bool)[self.observed]

    def full_years(self, min_months: int) -> list[int]:
        years, counts = np.unique(self.year[self.observed], return_counts=True)
        return years[counts >= min_months].tolist()

    def at_random(self, months: int, years: list[int], replicates: int) -> np.ndarray:
        """For each replicate, that many of the observed months of each of the years."""
        random = np.random.default_rng([self.seed, months])
        withheld = np.zeros((replicates, len(self.values)), bool)
        for year in years:
            places = np.flatnonzero((self.year == year) & self.observed)
            withheld[:, places] = random.permuted(
                np.tile(np.arange(len(places)) < months, (replicates, 1)), axis=1
            )
        return withheld
