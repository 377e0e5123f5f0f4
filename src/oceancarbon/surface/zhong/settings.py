"""The settings of Zhong's method. The defaults are the paper's."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from oceancarbon.settings import Settings
from oceancarbon.surface.zhong.predictors import SETS, without_chlorophyll

FixedSet = Literal["landschutzer2014", "denvil_sommer2019"]
_Side = Annotated[int, Field(ge=1, le=10)]


class ZhongSettings(Settings):
    predictors: str | list[str] = Field(
        "zhong2022", description=f"The pool: a list of names, or one of {', '.join(SETS)}."
    )
    search: Literal["race", "exhaustive", "none"] = Field(
        "race", description="How predictors are selected from the pool; `none` uses them all."
    )
    widths: list[Annotated[int, Field(ge=1, le=1000)]] = Field(
        [*range(5, 50, 5), *range(50, 100, 10), *range(100, 301, 50)],
        min_length=1,
        description="Hidden units to try.",
    )
    provinces: Literal["som", "regions"] = Field(
        "som", description="`regions` takes the job's mask of that name."
    )
    som_shape: tuple[_Side, _Side] = (3, 4)
    island_cells: int = Field(10, ge=1, description="A smaller patch joins the nearest province.")
    min_observations: int = Field(1000, ge=50, description="A province with fewer joins a neighbour.")
    boundary_cells: int = Field(
        5, ge=0, le=100, description="How far beyond its border a province is trained."
    )
    compare: list[FixedSet] = Field(
        ["landschutzer2014", "denvil_sommer2019"],
        description="Fixed sets that are scored beside the selection.",
    )
    search_seed: int = Field(0, ge=0, lt=2**30, description="The fixed start of every network in the search.")

    @field_validator("predictors")
    @classmethod
    def _usable_pool(cls, pool: str | list[str]) -> str | list[str]:
        if isinstance(pool, str):
            if pool not in SETS:
                raise ValueError(
                    f"{pool!r} is no set; give a list such as [sst, xco2], or one of {', '.join(SETS)}"
                )
            return pool
        if not without_chlorophyll(pool):
            raise ValueError("add a predictor other than chlorophyll, which is not measured everywhere")
        return list(dict.fromkeys(pool))
