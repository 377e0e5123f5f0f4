"""What each kind of platform can be told. Times are in days, speeds in knots and errors in µatm."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from oceancarbon.errors import InputError
from oceancarbon.osse.truth.settings import Box, Latitude, Longitude, Point, Years
from oceancarbon.readers.table_source import TableSource
from oceancarbon.settings import Settings, as_list
from oceancarbon.store.sources import Source

Months = Annotated[list[Annotated[int, Field(ge=1, le=12)]], BeforeValidator(as_list), Field(min_length=1)]
Period = Annotated[float, Field(ge=0.001, le=3660)]
Share = Annotated[float, Field(ge=0, le=1)]
Knots = Annotated[float, Field(ge=0.01, le=50)]


class Instrument(Settings):
    """What all platforms share."""

    number: int = Field(default=1, ge=1, le=5000)
    months: Months | None = None
    years: Years | None = None
    noise: float = Field(default=0, ge=0)
    """The standard deviation of each sample's error."""
    bias: float = 0
    bias_spread: float = Field(default=0, ge=0)
    """The standard deviation of each vehicle's own bias."""
    failure: Share = 0
    """The chance, in each year, that a vehicle falls silent at some time and stays so until the year's end."""
    dropout: Share = 0
    """The chance that a sample is lost."""
    off_ocean: Literal["refuse", "skip"] = "refuse"
    """What becomes of a track that touches land or leaves the truth."""

    @property
    def source(self) -> Source | None:
        """The file that holds the positions, if any."""
        return None

    @property
    def needs(self) -> tuple[str, ...]:
        """The truth's variables that steer it."""
        return ()

    def changed(self, **settings: Any) -> Self:
        try:
            return self.model_validate(self.model_dump() | settings)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise InputError(f"A platform cannot take {settings}: {problem}.") from None


class Ship(Instrument):
    """It leaves once in each of `months`, and sails its `route` out and back in turn."""

    kind: Literal["ship"] = "ship"
    route: list[Point] = Field(min_length=2)
    period: Period = 1 / 24
    speed: Knots = 10
    day: float = Field(default=15, ge=1, le=31)
    """Of the month, on which it leaves."""
    delay: float = Field(default=7, ge=0, le=31)
    """Each departure is up to so many days early or late."""
    spacing: float = 2
    """Degrees of longitude from each of `number` lines to the next."""


class Float(Instrument):
    """Launched at a point, or anywhere in the ocean of a box, and again there once it leaves the truth."""

    kind: Literal["float"] = "float"
    start: Point | None = None
    launch: Box | None = None
    period: Period = 10
    drift: Literal["walk", "currents"] = "walk"
    side: Literal["north", "south"] | None = None
    """Of the front, on which it is launched. A walk stays on the side where it began."""
    eastward: float = Field(default=0.045, ge=-2, le=2)
    """A walk's mean speed in m/s."""
    wander: float = Field(default=25, ge=0, le=500)
    """The standard deviation in km, in each direction, of ten days' walk."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.start and self.launch:
            raise ValueError("give either `start`, a point, or `launch`, a box")
        return self

    @property
    def needs(self) -> tuple[str, ...]:
        return ("u", "v") if self.drift == "currents" else ()


class Station(Instrument):
    lat: Latitude
    lon: Longitude
    period: Period = 1
    spacing: float = 2


class Mooring(Station):
    kind: Literal["mooring"] = "mooring"


class Glider(Station):
    """A Wave Glider that circles its station on a hexagon of `radius` km."""

    kind: Literal["glider"] = "glider"
    radius: float = Field(default=20, gt=0, le=1000)
    speed: Knots = 1


class Saildrone(Instrument):
    """It zigzags east across `box` in so many `legs` and back, or on and on if the box circles the globe."""

    kind: Literal["saildrone"] = "saildrone"
    box: Box
    legs: int = Field(default=8, ge=1, le=1000)
    period: Period = 1
    speed: Knots = 2


class FromFile(Instrument):
    file: TableSource
    number: int = Field(default=1, ge=1, le=1)

    @property
    def source(self) -> Source:
        return self.file


class Track(FromFile):
    """A table of time, latitude and longitude. Each cruise in it is a vehicle."""

    kind: Literal["track"] = "track"
    period: Period | None = None
    """Keep the first row of each such period. By default all rows count."""
    every_year: bool = False
    """Sail it in each year of the truth, whatever years the file gives."""


class Mask(FromFile):
    """The cells and months that hold observations of fCO2, or in which a gridded `variable` is above zero."""

    kind: Literal["mask"] = "mask"
    variable: str | None = None
    off_ocean: Literal["refuse", "skip"] = "skip"


Platform = Annotated[Ship | Float | Glider | Saildrone | Mooring | Track | Mask, Field(discriminator="kind")]
