"""The configuration of `oceancarbon update`."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from oceancarbon.readers.options import DateOrder
from oceancarbon.readers.table_source import TableSource
from oceancarbon.seawater.flux import DEFAULT_LAW, TRANSFER_LAWS
from oceancarbon.settings import Settings, as_list
from oceancarbon.store.providers.origins import UPSTREAM
from oceancarbon.store.providers.periods import Month, last_ended_month
from oceancarbon.store.sources import CatalogName, Source
from oceancarbon.surface.inputs import NEEDED_EVERY_MONTH
from oceancarbon.surface.methods import AnyMethod, Blend

LATE_MONTHS = {"sst": 1, "xco2": 24, "ice": 3, "wind_moment2": 3, "wind": 3, "slp": 3, "chl": 12}
"""How long each driver may be carried, a little over its provider's usual delay."""
USUAL_LATE_MONTHS = 6
DUE_AFTER_DAYS = 7
"""ERA5's preliminary data take about so long."""


class ObservationSource(TableSource):
    first: Month | None = Field(None, description="Earlier observations are neither fitted nor scored.")
    last: Month | None = Field(None, description="Nor are later ones.")
    deeper_than: float | None = Field(None, ge=0, description="Nor are those in shallower cells; in m.")
    own_drivers: dict[str, str] = Field(
        default_factory=dict,
        description="For a feature, the column of the table that replaces the grid's values in training and scoring.",
    )
    required: list[str] = Field(
        default_factory=list, description="Own drivers without which a row is left out."
    )

    @model_validator(mode="after")
    def _required_are_own(self) -> Self:
        if strangers := [name for name in self.required if name not in self.own_drivers]:
            raise ValueError(f"{strangers[0]!r} is required, but is none of `own_drivers`; add it there")
        return self


class GriddedSource(Source):
    variable: str | None = Field(None, description="Its name in the file, if that is not a known spelling.")
    units: str | None = Field(None, coerce_numbers_to_str=True, description="Overrides the file's unit.")


class DriverSource(GriddedSource):
    climatology: bool = Field(
        False, description="Average a dated file by calendar month, for use in every year."
    )
    blank_is_zero: bool = Field(
        False,
        description="For ice that is left blank over open water, in cells that have a value in the first year.",
    )
    date_order: DateOrder | None = Field(None, description="Of an index whose dates are like 03/04/2015.")


class RegionSource(GriddedSource):
    names: dict[Annotated[int, Field(ge=1, le=127)], str] = Field(
        min_length=1, description="By code in the file."
    )

    @field_validator("names")
    @classmethod
    def _distinct(cls, names: dict[int, str]) -> dict[int, str]:
        """Totals are kept by name, beside the globe's."""
        taken = {"Global"}
        for name in names.values():
            if name in taken:
                raise ValueError(f"the name {name!r} is taken; give each region its own")
            taken.add(name)
        return names


DriverSources = Annotated[list[DriverSource], BeforeValidator(as_list)]
_TAKEN_NAMES = re.compile(
    r"time|year|month|lat|lon|cell|fold|count|region|elevation|[fp]co2|(sin|cos|x)_.*"
    r"|.*_(anomaly|mean|season|range|tendency|seen)"
)


class Drivers(Settings):
    """One source each, or a list to splice. The last of a list is the reference, and wins where it has data."""

    sst: DriverSources = Field(min_length=1)
    sss: DriverSources = Field(min_length=1)
    xco2: DriverSources = Field(min_length=1)
    wind_moment2: DriverSources = Field(min_length=1)
    slp: DriverSources = Field(min_length=1)
    ice: DriverSources = Field(min_length=1)
    mld: DriverSources = Field(default_factory=list)
    chl: DriverSources = Field(default_factory=list)
    wind: DriverSources = Field(default_factory=list)
    other: dict[str, DriverSources] = Field(
        default_factory=dict, description="Further predictors by name: fields, or climate indices in a table."
    )

    @field_validator("other")
    @classmethod
    def _free_names(cls, other: dict[str, Any]) -> dict[str, Any]:
        for name in other:
            if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
                raise ValueError(f"{name!r} is no name; use lower-case letters, digits and _, as in `w_5m`")
            if name in cls.model_fields or _TAKEN_NAMES.fullmatch(name):
                raise ValueError(f"the name {name!r} has a meaning of its own here; choose another")
        return other

    def named(self) -> list[tuple[str, DriverSource]]:
        """Every source, with the name of its driver."""
        # Sorted, since a deployment's parameters do not keep their order, and that of features matters.
        drivers = {name: sources for name, sources in self if name != "other"} | dict(
            sorted(self.other.items())
        )
        return [(name, source) for name, sources in drivers.items() for source in sources]


class ModelSettings(Settings):
    method: AnyMethod = Blend()
    features: list[str] | None = Field(
        None, min_length=1, description="The only ones to use, with lat, sst and xco2."
    )
    folds: int = Field(
        4, ge=2, le=20, description="Fits for validation, each of which withholds every nth year."
    )
    block_folds: int = Field(4, ge=0, le=20, description="Fits that each withhold a share of the 20° blocks.")
    final_years: int = Field(2, ge=0, le=20, description="How many years one more fit withholds at the end.")
    seed: int = Field(0, ge=0, lt=2**30)

    @field_validator("block_folds")
    @classmethod
    def _some_blocks_remain(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("one fold would withhold every block; give 0 for none, or 2 or more")
        return folds


class FluxSettings(Settings):
    law: str = DEFAULT_LAW
    mean_transfer_velocity: float | None = Field(
        16.5,
        gt=0,
        description="cm/h over ice-free ocean, to which the law is scaled. null leaves it as published.",
    )
    transfer_uncertainty: float = Field(
        0.2, ge=0, le=1, description="Of the transfer velocity, as a share of it (Wanninkhof 2014)."
    )

    @field_validator("law")
    @classmethod
    def _known_law(cls, law: str) -> str:
        if law not in TRANSFER_LAWS:
            raise ValueError(f"unknown law {law!r}; choose from {', '.join(TRANSFER_LAWS)}")
        return law


class CarbonateSettings(Settings):
    salinity_uncertainty: float = Field(
        0.2, ge=0, description="Of the gridded salinity, which carries over to alkalinity and DIC."
    )


class Station(TableSource):
    """A table of bottles with time, DIC, alkalinity, temperature and salinity."""

    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=360)


class CheckSettings(Settings):
    fco2_range: tuple[float, float] = Field((10, 2000), description="µatm, of every cell.")
    monthly_flux_range: tuple[float, float] = Field((-2, 7), description="PgC/yr, of every month's total.")
    mean_flux_range: tuple[float, float] = Field((0, 5), description="PgC/yr, of the mean total.")
    max_rmse_ratio: float = Field(1.25, ge=1, description="Withheld RMSE over that of the previous version.")


class SurfaceConfig(Settings):
    catalog: CatalogName | None = None
    first_year: int = Field(ge=1950, le=2200, description="The product starts in its January.")
    through: Month | None = Field(None, description="The last month. By default the one that is due.")
    due_after_days: int | None = Field(
        None,
        ge=0,
        le=366,
        description="A month is due so long after its end. Without it: 7 with the catalog `upstream`, and otherwise "
        "when it has SST.",
    )
    late_months: dict[str, Annotated[int, Field(ge=0, le=120)] | None] = Field(
        default_factory=dict,
        description="By driver, how long it may be carried. null for a record that has ended: its climatology is used.",
    )
    resolution: float = Field(1.0, ge=0.25, le=10, description="Degrees.")
    observations: ObservationSource
    elevation: GriddedSource
    regions: RegionSource | None = None
    drivers: Drivers
    model: ModelSettings = ModelSettings()
    flux: FluxSettings = FluxSettings()
    carbonate: CarbonateSettings = CarbonateSettings()
    stations: dict[str, Station] = Field(
        default_factory=dict,
        description="By name. Their cells are kept out of every fit, and compared with the maps.",
    )
    checks: CheckSettings = CheckSettings()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if abs(180 / self.resolution - round(180 / self.resolution)) > 1e-9:
            raise ValueError(
                f"resolution {self.resolution:g} does not divide 180; choose one such as 0.5, 1 or 2"
            )
        if TRANSFER_LAWS[self.flux.law].linear and not self.drivers.wind:
            raise ValueError(f"the law {self.flux.law} has a linear term; add the driver `wind`")
        if self.through and int(self.through[:4]) < self.first_year:
            raise ValueError(f"through is {self.through}, before first_year; give a later month")
        drivers = sorted({name for name, _ in self.drivers.named()})
        for name, months in self.late_months.items():
            if name not in drivers:
                raise ValueError(f"late_months names {name!r}; the drivers are {', '.join(drivers)}")
            if months is None and name in NEEDED_EVERY_MONTH:
                raise ValueError(f"no climatology can stand in for {name}; give its late_months a number")
        return self

    @property
    def since(self) -> str:
        """The first month that is wanted of a series."""
        return f"{self.first_year}-01"

    def due_month(self) -> str | None:
        """By the calendar. None for a job that follows its SST instead."""
        if self.due_after_days is None:
            return last_ended_month(DUE_AFTER_DAYS) if self.catalog == UPSTREAM else None
        return last_ended_month(self.due_after_days)

    def late_limits(self) -> dict[str, int]:
        """Of the drivers that are carried when they are late."""
        limits = {name: LATE_MONTHS.get(name, USUAL_LATE_MONTHS) for name, _ in self.drivers.named()}
        return {name: months for name, months in (limits | self.late_months).items() if months is not None}

    def gridded_sources(self) -> list[tuple[str, GriddedSource]]:
        """Each with our name for the variable that it supplies."""
        regions = [("region", self.regions)] if self.regions else []
        return [("elevation", self.elevation), *regions, *self.drivers.named()]

    def sources(self) -> list[Source]:
        return [self.observations, *self.stations.values(), *(source for _, source in self.gridded_sources())]
