"""The reconstructions that an experiment may name."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from oceancarbon.settings import Settings
from oceancarbon.surface.blend.method import Blend
from oceancarbon.surface.boosted import Trees
from oceancarbon.surface.zhong.method import Zhong


class Ml2(Settings):
    """The paper's network and boosted trees, averaged."""

    name: Literal["ml2"] = "ml2"
    trials: int = Field(20, ge=1, le=1000, description="Of the Bayesian search, for each learner.")
    folds: int = Field(4, ge=2, le=20)
    split: Literal["blocks", "random"] = Field(
        "blocks", description="Withhold blocks of track, or single samples as the paper does."
    )
    trees: int = Field(200, ge=1, le=10_000)
    leaves: int = Field(31, ge=2, le=4096, description="The most that the search may give a tree.")


def _with_name(given: Any) -> Any:
    if isinstance(given, str):
        return {"name": given}
    return {"name": "ml2"} | given if isinstance(given, dict) else given


Reconstruction = Annotated[
    Ml2 | Blend | Trees | Zhong, Field(discriminator="name"), BeforeValidator(_with_name)
]
