"""What ingest left in the store for one run: small enough to send to every worker."""

from dataclasses import dataclass, field

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.store.pieces import digest

NEEDED_EVERY_MONTH = ("sst", "xco2")
"""These carry the trend and the year-to-year signal, which no climatology can stand in for."""


def month_range(first: str, last: str) -> list[str]:
    """From `first` to `last` inclusive, as `2020-08`. Such strings sort by date."""
    end = np.datetime64(last, "M") + np.timedelta64(1, "M")
    return list(np.arange(np.datetime64(first, "M"), end).astype(str).tolist())


@dataclass(frozen=True)
class Ingested:
    """One source of a driver. A series has `months`, each with a fingerprint; a climatology has `content`."""

    name: str
    folder: str
    months: dict[str, str] | None = None
    content: str | None = None


@dataclass(frozen=True)
class Inputs:
    first_year: int
    geography: str
    geography_content: str
    observations: str
    observations_content: str
    observed_months: list[str]
    observations_on_land: int
    drivers: dict[str, list[Ingested]]
    stations: dict[str, str] = field(default_factory=dict)
    """The folder of each."""

    def series(self, driver: str) -> list[Ingested]:
        return [source for source in self.drivers[driver] if source.months is not None]

    def months_of(self, driver: str) -> set[str]:
        return {month for source in self.series(driver) for month in source.months or ()}

    def months(self, through: str | None = None) -> list[str]:
        """The product's months: to `through`, or else as far as the drivers go."""
        available = {driver: self.months_of(driver) for driver in NEEDED_EVERY_MONTH}
        for driver, months in available.items():
            if not months:
                raise InputError(f"{driver} is a climatology; give it a monthly series with dates.")
        first = f"{self.first_year}-01"
        wanted = month_range(first, through or max(first, min(map(max, available.values()))))
        for driver, months in available.items():
            if lacking := [month for month in wanted if month not in months]:
                raise InputError(
                    f"{driver} has no data for {lacking[0]} (its sources span {min(months)} to {max(months)}); "
                    "add a source, or change `first_year` or --through."
                )
        return wanted

    def training_months(self) -> list[str]:
        """Up to the last observation that has drivers. `through` has no say, so one model serves them all."""
        months = self.months()
        usable = [month for month in self.observed_months if months[0] <= month <= months[-1]]
        if not usable:
            raise InputError(f"No observation falls between {months[0]} and {months[-1]}; check their dates.")
        return month_range(months[0], usable[-1])

    def fingerprint(self, month: str) -> str:
        """Changes when any series gains or revises `month`."""
        return digest(
            {
                name: [(source.months or {}).get(month) for source in self.series(name)]
                for name in self.drivers
            }
        )
