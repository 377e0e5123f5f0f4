"""What ingest left in the store for one run: small enough to send to every worker."""

from dataclasses import dataclass, field
from functools import cached_property

from oceancarbon.errors import InputError
from oceancarbon.store.pieces import digest
from oceancarbon.store.providers.periods import add_months, month_range, months_between, this_month

NEEDED_EVERY_MONTH = ("sst", "xco2")
"""These carry the trend and the year-to-year signal, which no climatology can stand in for."""
RECENT_YEARS = 5
"""xCO2 is extended by its growth over so many years, which evens out El Niño."""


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
    due: str | None = None
    """The month that the calendar asks for, in a job that follows it."""
    late_limits: dict[str, int] = field(default_factory=dict)
    """For how many months past its last a driver is carried. One that has no limit takes its climatology."""

    def series(self, driver: str) -> list[Ingested]:
        return [source for source in self.drivers[driver] if source.months is not None]

    def months_of(self, driver: str) -> set[str]:
        return {month for source in self.series(driver) for month in source.months or ()}

    @cached_property
    def last_months(self) -> dict[str, str]:
        """Of each driver that is a series."""
        return {name: max(months) for name in self.drivers if (months := self.months_of(name))}

    def is_carried(self, driver: str, month: str) -> bool:
        last = self.last_months.get(driver, month)
        return 0 < months_between(last, month) <= self.late_limits.get(driver, 0)

    def carried(self, months: list[str]) -> dict[str, list[str]]:
        """For each late driver, those of `months` that it lacks."""
        late = {name: [month for month in months if self.is_carried(name, month)] for name in self.drivers}
        return {name: months for name, months in late.items() if months}

    def months(self, through: str | None = None) -> list[str]:
        """The product's months: to `through`, to the one that is due, or else to the last whole one with SST."""
        last_sst = self._last_needed("sst")
        whole = add_months(last_sst, -1) if last_sst == this_month() else last_sst
        wanted = self._from_first_year(through or self.due or whole)
        for driver, last in self.last_months.items():
            limit = self.late_limits.get(driver, 0 if driver in NEEDED_EVERY_MONTH else None)
            if limit is not None and (late := months_between(last, wanted[-1])) > limit:
                ended = "" if driver in NEEDED_EVERY_MONTH else " (null if its record has ended)"
                raise InputError(
                    f"{driver} has no data for {add_months(last, 1)} or later, so it is stale: {late} months late for "
                    f"{wanted[-1]}, where the limit is {limit}. Add a newer source, give --through, or raise "
                    f"`late_months.{driver}`{ended}."
                )
        last_xco2 = self._last_needed("xco2")
        if wanted[-1] > last_xco2 and not self.months_of("xco2").issuperset(
            month_range(add_months(last_xco2, -23), last_xco2)
        ):
            raise InputError(
                f"xco2 ends in {last_xco2}, and extending it takes two years of it; add a source."
            )
        return wanted

    def _last_needed(self, driver: str) -> str:
        if driver not in self.last_months:
            raise InputError(f"{driver} is a climatology; give it a monthly series with dates.")
        return self.last_months[driver]

    def _from_first_year(self, last: str) -> list[str]:
        """SST and xCO2 may be late, but may lack no month before that."""
        first = f"{self.first_year}-01"
        wanted = month_range(first, max(first, last))
        for driver in NEEDED_EVERY_MONTH:
            months, end = self.months_of(driver), max(first, self._last_needed(driver))
            if lacking := [month for month in wanted if month not in months and month <= end]:
                raise InputError(
                    f"{driver} has no data for {lacking[0]} (its sources span {min(months)} to {max(months)}); "
                    "add a source, or change `first_year` or --through."
                )
        return wanted

    def training_months(self) -> list[str]:
        """Up to the last observation that has SST and xCO2. `through` has no say, so one model serves them all."""
        months = self._from_first_year(min(map(self._last_needed, NEEDED_EVERY_MONTH)))
        usable = [month for month in self.observed_months if months[0] <= month <= months[-1]]
        if not usable:
            raise InputError(f"No observation falls between {months[0]} and {months[-1]}; check their dates.")
        return month_range(months[0], usable[-1])

    def fingerprint(self, month: str) -> str:
        """Changes when any series gains or revises `month`, or a month from which it is carried."""
        return digest(
            {
                name: [
                    (source.months or {}).get(used)
                    for used in self._months_used(name, month)
                    for source in self.series(name)
                ]
                for name in self.drivers
            }
        )

    def _months_used(self, driver: str, month: str) -> list[str]:
        if not self.is_carried(driver, month):
            return [month]
        last = self.last_months[driver]
        return [month, *(recent_months(last) if driver == "xco2" else [last])]


def recent_months(last: str) -> list[str]:
    """Those that give xCO2's growth from one year to the next in each of `RECENT_YEARS`."""
    return month_range(add_months(last, 1 - 12 * (RECENT_YEARS + 1)), last)
