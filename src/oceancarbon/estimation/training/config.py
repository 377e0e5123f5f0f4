"""The configuration of `oceancarbon train`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from oceancarbon.estimation.equations import EQUATIONS, VARIABLES
from oceancarbon.estimation.request import SALINITY_EQUATION
from oceancarbon.readers.table_source import TableSource
from oceancarbon.settings import Settings
from oceancarbon.store.sources import CatalogName

Variable = Literal["alkalinity", "dic", "ph", "phosphate", "nitrate", "silicate", "oxygen"]
Equations = Annotated[tuple[Annotated[int, Field(ge=1, le=16)], ...], Field(min_length=1)]


class NetworkSettings(Settings):
    hidden: Annotated[tuple[Annotated[int, Field(ge=1, le=256)], ...], Field(min_length=1, max_length=4)] = (
        60,
        25,
    )
    """The units of each hidden layer."""
    members: int = Field(default=1, ge=1, le=16)
    """The networks averaged in each region."""
    steps: int = Field(default=6000, ge=100, le=10_000_000)
    """Training steps of each network, of 256 bottles each."""


class Emphasis(Settings):
    """Other network settings for the equations that matter most."""

    variables: tuple[Variable, ...]
    equations: Equations
    networks: NetworkSettings


class TrainingConfig(Settings):
    bottles: TableSource
    """A table that `read_table` reads, with a cruise, a position, a depth or pressure, and salinity."""
    catalog: CatalogName | None = None
    name: str = Field(default="trained", pattern=r"^\w[\w. -]{0,63}$")
    """How estimates name these parameters."""
    variables: Annotated[tuple[Variable, ...], Field(min_length=1)] | None = None
    """The properties that get networks; by default all that the table allows."""
    equations: Equations | None = None
    """Their equations; by default all that the table allows."""
    regressions: dict[Variable, Equations] = Field(default_factory=dict)
    """The equations of each property that also get locally interpolated regressions."""
    networks: NetworkSettings = NetworkSettings()
    emphasis: tuple[Emphasis, ...] = ()
    anthropogenic: Literal["fit", "bundled"] = "fit"
    """Fit the growth of anthropogenic carbon, which takes decades of cruises, or take the bundled term."""
    valid_years: int = Field(default=10, ge=0, le=30)
    """Dated estimates are flagged once they lie more than this after the year of the last DIC sample."""
    folds: int = Field(default=5, ge=3, le=20)
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _regressions_allow_dated_ph(self) -> Self:
        if "ph" in self.regressions and SALINITY_EQUATION not in self.regressions.get("alkalinity", ()):
            raise ValueError("regressions for ph need alkalinity's equation 16 to follow the date; add it")
        return self

    def networks_of(self, variable: str, equation: int) -> NetworkSettings:
        matches = (e.networks for e in self.emphasis if variable in e.variables and equation in e.equations)
        return next(matches, self.networks)

    def wanted(self) -> dict[str, dict[str, tuple[int, ...]]]:
        """The equations asked for, by method and variable."""
        networks = dict.fromkeys(self.variables or VARIABLES, self.equations or EQUATIONS)
        if "ph" in networks:
            networks["alkalinity"] = (*networks.get("alkalinity", ()), SALINITY_EQUATION)
        return {
            method: {name: tuple(sorted(set(equations))) for name, equations in chosen.items()}
            for method, chosen in (("nn", networks), ("lir", self.regressions))
        }
