"""The configuration of `oceancarbon assess`."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from oceancarbon.readers.names import canonical_name
from oceancarbon.readers.table_source import TableSource
from oceancarbon.readers.units import UNITS
from oceancarbon.settings import Settings, as_list
from oceancarbon.stations.samples import AT_THE_SURFACE, MEASURED, PLACING
from oceancarbon.store.sources import CatalogName
from oceancarbon.surface.config import DriverSources, Month

MAX_STATIONS = 200
Case = Literal["known", "gridded", "none"]


class AlkalinityRelation(Settings):
    """Alkalinity = slope × salinity + intercept, in µmol/kg."""

    slope: float
    intercept: float
    uncertainty: float = Field(ge=0, description="The relation's RMSE.")


class Station(Settings):
    files: Annotated[list[TableSource], BeforeValidator(as_list)] = Field(
        min_length=1, description="Each variable comes from the first source that has it."
    )
    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=360)
    first: Month | None = None
    last: Month | None = None
    alkalinity: AlkalinityRelation | None = Field(
        None, description="For deriving DIC from pCO2 or pH. Without it, alkalinity is estimated."
    )


class Gridded(Settings):
    """One source each, or a list of which the last wins where it has data."""

    temperature: DriverSources = Field(default_factory=list)
    salinity: DriverSources = Field(default_factory=list)
    chl: DriverSources = Field(default_factory=list)


class Bootstrap(Settings):
    replicates: int = Field(1000, ge=0, le=10_000, description="For each count of withheld months.")
    min_months: int = Field(10, ge=2, le=12, description="Years with this many observed months are used.")

    @property
    def withheld(self) -> range:
        """The counts of months to withhold in each year."""
        return range(1, min(9, self.min_months) if self.replicates else 1)


class Uncertainty(Settings):
    """1σ in the variable's unit. The defaults are the paper's, for the variables that it names."""

    measurement: float | None = Field(None, ge=0)
    averaging: float | None = Field(None, ge=0, description="Of taking a few samples for a month's mean.")


class Checks(Settings):
    min_coverage: float = Field(0.8, ge=0, le=1, description="Of auto's 95 % intervals, over all stations.")


class StationsConfig(Settings):
    catalog: CatalogName | None = None
    variable: str = Field("dic", max_length=100, description="One of our names, or a column's heading.")
    units: str | None = Field(None, coerce_numbers_to_str=True, description="Of a variable we do not know.")
    stations: dict[Annotated[str, Field(min_length=1, max_length=60)], Station] = Field(
        min_length=1, max_length=MAX_STATIONS
    )
    gridded: Gridded = Gridded()
    covariates: Case | None = Field(None, description="In the bootstrap and the effects; see `case`.")
    bootstrap: Bootstrap = Bootstrap()
    uncertainty: Uncertainty = Uncertainty()
    checks: Checks = Checks()
    seed: int = Field(0, ge=0)

    @field_validator("variable")
    @classmethod
    def _our_name(cls, variable: str) -> str:
        name = canonical_name(variable)
        name = {surface: ours for ours, surface in AT_THE_SURFACE.items()}.get(name or "", name)
        if name in PLACING or not re.search("[A-Za-z]", variable):
            raise ValueError(f"{variable!r} is no measurement; name one, such as dic")
        return name if name in MEASURED else variable

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.variable in MEASURED and self.units not in (None, UNITS[self.variable]):
            raise ValueError(
                f"{self.variable} is in {UNITS[self.variable]}; declare a file's unit in its source"
            )
        if self.variable not in MEASURED and not self.units:
            raise ValueError(f"give the `units` of {self.variable!r}, or '1' for a pure number")
        if self.covariates == "gridded" and self.gridded == Gridded():
            raise ValueError("`covariates: gridded` needs sources under `gridded`; add them")
        return self

    @property
    def unit(self) -> str:
        return self.units or UNITS[self.variable]

    @property
    def cases(self) -> list[Case]:
        return ["known", "none"] if self.gridded == Gridded() else ["known", "gridded", "none"]

    @property
    def case(self) -> Case:
        """By default a gap takes the station's covariates too, and gridded ones stand in if there are any."""
        return self.covariates or self.cases[1]
