"""A truth's steps in time, in the truth's own calendar."""

from dataclasses import dataclass, replace
from functools import cached_property

import cftime
import numpy as np
from numpy.typing import ArrayLike

CLIMATOLOGICAL_YEAR = 2001


@dataclass(frozen=True, eq=False)
class Timeline:
    """`edges` bound the steps, in days since 1 January of `first_year`, as do all days here."""

    first_year: int
    edges: np.ndarray
    calendar: str = "proleptic_gregorian"
    climatology: bool = False
    """Whether the steps are the months of no particular year."""

    @classmethod
    def monthly(cls, first_year: int, last_year: int, climatology: bool = False) -> "Timeline":
        edges = month_starts(first_year, last_year - first_year + 1, cls.calendar)
        return cls(first_year, edges, climatology=climatology)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def length(self) -> np.ndarray:
        """Of each step, in days."""
        return np.diff(self.edges)

    @property
    def middle(self) -> np.ndarray:
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def step(self) -> float:
        """The usual length of a step, in days."""
        return float(np.median(self.length))

    @property
    def span(self) -> float:
        return float(self.edges[-1] - self.edges[0])

    @property
    def is_one_year(self) -> bool:
        return 360 <= self.span <= 366

    @cached_property
    def year(self) -> np.ndarray:
        return self.date_of(self.middle)[0]

    @cached_property
    def month(self) -> np.ndarray:
        """From 1 to 12."""
        return self.date_of(self.middle)[1]

    @cached_property
    def phase(self) -> np.ndarray:
        """The share of its year that has passed in the middle of each step."""
        return self.years_since_start(self.middle) % 1

    @cached_property
    def time(self) -> np.ndarray:
        """The middle of each step as a real date: as far through the same month."""
        months = self._in_months(self.middle)
        month = (months.astype(int) + 12 * (self.first_year - 1970)).astype("datetime64[M]")
        start, end = month.astype("datetime64[s]"), (month + np.timedelta64(1, "M")).astype("datetime64[s]")
        return start + np.round((end - start).astype(float) * (months % 1)).astype("timedelta64[s]")

    @cached_property
    def _months(self) -> np.ndarray:
        return month_starts(self.first_year, int(self.edges[-1] // 360) + 2, self.calendar)

    def years_since_start(self, day: np.ndarray) -> np.ndarray:
        """Counted from 1 January of `first_year`."""
        new_years = self._months[::12]
        return np.interp(day, new_years, np.arange(len(new_years)))

    def date_of(self, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The year and month of each day."""
        months = np.searchsorted(self._months, day, "right") - 1
        return self.first_year + months // 12, months % 12 + 1

    def day_of(self, year: ArrayLike, month: ArrayLike, days_into_month: ArrayLike = 0) -> np.ndarray:
        """NaN far outside the truth. A date that the calendar lacks falls on its month's last day."""
        months = 12 * (np.asarray(year, int) - self.first_year) + np.asarray(month, int) - 1
        known = np.clip(months, 0, len(self._months) - 2)
        whole, part = np.divmod(days_into_month, 1)
        day = self._months[known] + np.minimum(whole, np.diff(self._months)[known] - 1) + part
        return np.where(months == known, day, np.nan)

    def same_dates(self, day: np.ndarray, other: "Timeline") -> np.ndarray:
        """Our days that lie as far through the same months as the `other`'s. NaN far outside."""
        months = other._in_months(day) + 12 * (other.first_year - self.first_year)
        return np.interp(months, np.arange(len(self._months)), self._months, left=np.nan, right=np.nan)

    def _in_months(self, day: np.ndarray) -> np.ndarray:
        return np.interp(day, self._months, np.arange(len(self._months)))

    def part(self, first: int, stop: int) -> "Timeline":
        return replace(self, edges=self.edges[first : stop + 1])

    def covers(self, day: np.ndarray) -> np.ndarray:
        return (day >= self.edges[0]) & (day < self.edges[-1])

    def step_of(self, day: ArrayLike) -> np.ndarray:
        """The step that holds each day, or the nearest."""
        return np.clip(np.searchsorted(self.edges, day, "right") - 1, 0, len(self) - 1)

    def describe(self) -> str:
        if self.climatology:
            return "the twelve months of a climatology"
        steps = (
            "months"
            if 28 <= self.step <= 31
            else "days"
            if self.step == 1
            else f"steps of {self.step:g} days"
        )
        first, last = (f"{self.year[end]:04}-{self.month[end]:02}" for end in (0, -1))
        return f"{len(self):,} {steps} from {first} to {last}"


def day_unit(year: int) -> str:
    return f"days since {year:04}-01-01"


def month_starts(first_year: int, years: int, calendar: str) -> np.ndarray:
    """The first day of each month of so many years, and of the January after them."""
    months = range(12 * first_year, 12 * (first_year + years) + 1)
    dates = [
        cftime.datetime(month // 12, month % 12 + 1, 1, calendar=calendar, has_year_zero=True)
        for month in months
    ]
    return np.asarray(cftime.date2num(dates, day_unit(first_year), calendar, has_year_zero=True), float)
