"""The methods that a configuration may name."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from oceancarbon.surface.blend.method import Blend
from oceancarbon.surface.boosted import Trees
from oceancarbon.surface.zhong.method import Zhong


def _with_name(given: Any) -> Any:
    """A bare name will do, and settings without a name are the default method's."""
    if isinstance(given, str):
        return {"name": given.lower()}
    return {"name": "blend"} | given if isinstance(given, dict) else given


AnyMethod = Annotated[Blend | Trees | Zhong, Field(discriminator="name"), BeforeValidator(_with_name)]
