"""The configuration of `oceancarbon climatology`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator, model_validator

from oceancarbon.learning.boosting import BoostingSettings
from oceancarbon.readers.table_source import TableSource
from oceancarbon.settings import Settings, as_list
from oceancarbon.store.sources import CatalogName, Source
from oceancarbon.surface.config import GriddedSource, RegionSource, Station

NUTRIENTS = ("nitrate", "phosphate", "silicate")
INPUTS = ("temperature", "salinity", "oxygen", *NUTRIENTS)
TARGETS = ("alkalinity", "dic")

Year = Annotated[int, Field(ge=1850, le=2100)]
Units = Annotated[tuple[Annotated[int, Field(ge=1, le=512)], ...], Field(min_length=1, max_length=8)]
AtlasSources = Annotated[list[GriddedSource], BeforeValidator(as_list)]


class BottleSource(TableSource):
    secondary_qc: bool = Field(False, description="Keep only what passed GLODAP's secondary quality control.")


class SpreadLimits(Settings):
    """The largest standard deviations within a cell and month, where the source gives them."""

    co2: float = Field(20.0, gt=0, description="In µatm.")
    temperature: float = Field(1.5, gt=0)
    salinity: float = Field(0.5, gt=0)


class SurfaceSource(TableSource):
    """Monthly means by cell of fCO2 or pCO2, with temperature and salinity."""

    rows: int = Field(55_000, ge=1, description="A random sample of at most this many is used.")
    spread: SpreadLimits = SpreadLimits()


class Atlas(Settings):
    """The sources of each input: annual means, months, or both. Sources given without a name serve all six."""

    temperature: AtlasSources = Field(min_length=1)
    salinity: AtlasSources = Field(min_length=1)
    oxygen: AtlasSources = Field(min_length=1)
    nitrate: AtlasSources = Field(default_factory=list)
    phosphate: AtlasSources = Field(default_factory=list)
    silicate: AtlasSources = Field(default_factory=list)


class Ensemble(Settings):
    """The default method: networks and boosted trees, averaged."""

    name: Literal["ensemble"] = "ensemble"
    members: int = Field(
        6, ge=1, le=32, description="Networks for DIC. Alkalinity, which is simpler, has half."
    )
    hidden: Units = (96, 48)
    steps: int = Field(16_000, ge=100, le=10_000_000, description="Of 256 rows each, for each network.")
    boosting: BoostingSettings = BoostingSettings(
        trees=400, leaves=127, learning_rate=0.08, feature_fraction=0.4, row_fraction=0.5
    )
    tree_share: float = Field(0.4, ge=0, le=1, description="The trees' weight in the average.")


class Broullon(Settings):
    """The paper's method: one hidden layer, chosen among widths and repeated starts."""

    name: Literal["broullon"] = "broullon"
    units: Units = (16, 32, 64, 128, 256)
    alkalinity_units: Units | None = Field(None, description="By default the same.")
    starts: int = Field(10, ge=1, le=100)
    iterations: int = Field(100, ge=1, le=10_000, description="The most Levenberg-Marquardt steps.")


def _method_name(given: Any) -> str:
    return given.get("name", "ensemble") if isinstance(given, dict) else getattr(given, "name", "")


Method = Annotated[
    Annotated[Ensemble, Tag("ensemble")] | Annotated[Broullon, Tag("broullon")],
    Discriminator(
        _method_name, custom_error_type="method", custom_error_message="its name is ensemble or broullon"
    ),
    BeforeValidator(lambda given: {"name": given} if isinstance(given, str) else given),
]


class MappedDic(GriddedSource):
    year: Year


class SurfacePco2(TableSource):
    """A table of `lat`, `lon`, `month` and `pco2`."""

    year: Year


class AnthropogenicSource(GriddedSource):
    """Anthropogenic carbon in 2002, for the paper's equation 2."""

    variable: str
    minus: str | None = Field(None, description="Pre-industrial DIC, if `variable` is total DIC.")


class Comparisons(Settings):
    anthropogenic: AnthropogenicSource | None = None
    dic: dict[str, MappedDic] = Field(default_factory=dict)
    pco2: dict[str, SurfacePco2] = Field(default_factory=dict)
    growth: tuple[Year, Year] = Field((1994, 2007), description="Between which the inventory is compared.")


class Checks(Settings):
    max_mae: float = Field(15.0, gt=0, description="Of withheld DIC and alkalinity, in µmol/kg.")
    coverage: tuple[float, float] = Field((0.55, 0.8), description="Of withheld errors by 1σ.")


class ClimatologyConfig(Settings):
    catalog: CatalogName | None = None
    bottles: BottleSource
    surface: SurfaceSource | None = None
    atlas: Atlas
    nutrients: Literal["atlas", "estimated"] = "atlas"
    oxygen_filter: Literal[1, 3, 5, 7, 9] | None = Field(
        None, description="Levels in the running median; 1 is none."
    )
    monthly_depth: float = Field(1500.0, ge=0, description="Deeper levels are annual means; in m.")
    max_filled: float = Field(0.05, ge=0, le=1, description="The share of cells that an input may lack.")
    brackish_seas: bool = Field(False, description="Map the Baltic, Black and Caspian Seas too.")
    seasons: Literal["trusted", "everywhere"] = "trusted"
    years: tuple[Year, ...] = Field((1995,), min_length=1)
    method: Method = Ensemble()
    anthropogenic: Literal["fit", "bundled"] = "fit"
    constants: Literal["lueker2000", "mehrbach_dickson_millero1987"] = "lueker2000"
    folds: int = Field(5, ge=3, le=20)
    seed: int = Field(0, ge=0)
    regions: RegionSource | None = None
    stations: dict[str, Station] = Field(default_factory=dict)
    comparisons: Comparisons = Comparisons()
    checks: Checks = Checks()

    @field_validator("atlas", mode="before")
    @classmethod
    def _one_source_for_all(cls, given: Any) -> Any:
        unnamed = isinstance(given, str | list) or (
            isinstance(given, dict) and {"source", "url"} & set(given)
        )
        return dict.fromkeys(INPUTS, given) if unnamed else given

    @field_validator("years", mode="before")
    @classmethod
    def _one_year_or_a_span(cls, given: Any) -> Any:
        if span := isinstance(given, str) and re.fullmatch(r"\s*(\d{4})\s*[-–]\s*(\d{4})\s*", given):
            return list(range(int(span[1]), int(span[2]) + 1))
        return as_list(given)

    @field_validator("years")
    @classmethod
    def _in_order(cls, years: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(years)))

    @model_validator(mode="after")
    def _nutrients_have_sources(self) -> Self:
        if lacking := [name for name, sources in self.atlas_sources().items() if not sources]:
            raise ValueError(f"atlas has no {' or '.join(lacking)}; add it, or set `nutrients: estimated`")
        return self

    def atlas_sources(self) -> dict[str, list[GriddedSource]]:
        """By input. Nutrients that are to be estimated are left out."""
        read = [name for name in INPUTS if self.nutrients == "atlas" or name not in NUTRIENTS]
        return {name: getattr(self.atlas, name) for name in read}

    def sources(self) -> list[Source]:
        compared = self.comparisons
        optional = [self.surface, self.regions, compared.anthropogenic]
        return [
            self.bottles,
            *(source for sources in self.atlas_sources().values() for source in sources),
            *(source for source in optional if source),
            *self.stations.values(),
            *compared.dic.values(),
            *compared.pco2.values(),
        ]
