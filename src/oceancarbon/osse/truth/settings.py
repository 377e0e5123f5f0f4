"""Which ocean is the truth."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from oceancarbon.settings import Settings, as_list
from oceancarbon.store.sources import Source

Variable = Literal[
    "pco2", "fco2", "sst", "sss", "mld", "chl", "xco2", "wind", "wind_moment2", "slp", "ice", "u", "v", "area"
]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-360, le=720)]


def _first_and_last(years: tuple[int, int]) -> tuple[int, int]:
    if years[0] > years[1]:
        raise ValueError(f"{years[0]} is after {years[1]}; give the first year, then the last")
    return years


Years = Annotated[
    tuple[int, int],
    BeforeValidator(lambda given: (given, given) if isinstance(given, int) else given),
    AfterValidator(_first_and_last),
]
"""The first and the last year, or a single one."""


class Point(Settings):
    lat: Latitude
    lon: Longitude


class Box(Settings):
    """It reaches eastward from `west` to `east`, so 170 to -170 spans the date line."""

    south: Latitude = -90
    north: Latitude = 90
    west: Longitude = -180
    east: Longitude = 180

    @model_validator(mode="after")
    def _has_an_inside(self) -> Self:
        if self.south >= self.north:
            raise ValueError(f"south ({self.south:g}) must lie below north ({self.north:g}); 50°S is -50")
        return self

    @property
    def width(self) -> float:
        return (self.east - self.west) % 360 or 360

    @property
    def square_degrees(self) -> float:
        return self.width * (self.north - self.south)

    def holds(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        return (lat >= self.south) & (lat <= self.north) & ((lon - self.west) % 360 <= self.width)


class RegionalTruth(Settings):
    """The simulated ocean of 40-50°S, 10°W-10°E, for a year. `step` is in days."""

    kind: Literal["regional"] = "regional"
    resolution: float = Field(default=1 / 12, ge=0.04, le=2.5)
    step: int = Field(default=1, ge=1, le=30)


class Zoned(Settings):
    """A part of a wider ocean, and its zones. `front` is a latitude, or points along a line."""

    region: Box = Box()
    front: Latitude | Annotated[list[Point], Field(min_length=1)] | None = None
    zones: dict[str, Box] = Field(default_factory=dict, max_length=50)


class GlobalTruth(Zoned):
    """The simulated global ocean, by month."""

    kind: Literal["global"] = "global"
    resolution: float = 2.0
    years: Years = (1982, 2021)


class ModelTruth(Zoned):
    """A model's output. A URL may hold `*`, and `{member}` where each member has files of its own."""

    kind: Literal["model"] = "model"
    files: Annotated[list[Source], BeforeValidator(as_list), Field(min_length=1)]
    variables: dict[Variable, str] = Field(default_factory=dict)
    """The files' names for our variables, where the known spellings fail."""
    units: dict[Variable, str] = Field(default_factory=dict)
    years: Years | None = None
    members: Annotated[list[str | int], Field(min_length=1)] | None = None
    """Labels along the members' dimension, or what `{member}` stands for. By default all."""
    stamps: Literal["start", "middle", "end"] | None = None
    """Where in its period a step is dated, for files without time bounds."""
    thin: int = Field(default=1, ge=1)
    """Keep one row and one column in so many."""
    stage: bool = False
    """Copy the files to the store first, for workers that cannot reach them."""
    xco2: float | None = Field(default=None, ge=150, le=2500)
    """A constant in ppm, for output without the air's CO2."""


TruthSettings = Annotated[RegionalTruth | GlobalTruth | ModelTruth, Field(discriminator="kind")]
