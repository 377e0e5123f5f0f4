"""What is known of a truth before its fields are read, and one member's truth."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.osse.truth.cells import Cells
from oceancarbon.osse.truth.settings import Box, Zoned
from oceancarbon.osse.truth.timeline import Timeline

MAX_CELL_STEPS = 200_000_000
"""For one member. Each of its fields takes four bytes for each."""

_BANDS = {
    "Southern Ocean": Box(north=-35),
    "35°S to 35°N": Box(south=-35, north=35),
    "North of 35°N": Box(south=35),
}


@dataclass(frozen=True, eq=False)
class Front:
    """A front's mean position, straight between points."""

    lat: np.ndarray
    lon: np.ndarray

    def __call__(self, lon: np.ndarray) -> np.ndarray:
        return np.interp(lon, self.lon, self.lat, period=360)


@dataclass(frozen=True, eq=False)
class Layout:
    """The same for all members."""

    name: str
    cells: Cells
    timeline: Timeline
    variables: tuple[str, ...]
    zone: np.ndarray
    """For each cell, an index into `zone_names`. No zone is empty."""
    zone_names: tuple[str, ...]
    front: Front | None = None
    members: int | None = None
    """How many different truths there are, or None if each member has a new one."""

    def __post_init__(self) -> None:
        if not len(self.cells):
            raise InputError(f"The truth ({self.name}) has no ocean in the `region`; widen or move it.")
        if self.size > MAX_CELL_STEPS:
            raise InputError(
                f"A member of the truth ({self.description}) has {self.size:,} values of each variable, and the "
                f"limit is {MAX_CELL_STEPS:,}; choose a smaller `region`, fewer `years` or a coarser grid."
            )

    @property
    def size(self) -> int:
        return len(self.timeline) * len(self.cells)

    @property
    def description(self) -> str:
        return f"{self.name}: {len(self.cells):,} ocean cells in {self.timeline.describe()}"

    def require(self, names: Iterable[str], purpose: str) -> None:
        """`purpose` is what needs these variables, such as "the reconstruction"."""
        if missing := [name for name in names if name not in self.variables]:
            raise InputError(
                f"The truth ({self.name}) lacks {' and '.join(missing)}, which {purpose} needs; it has "
                f"{', '.join(self.variables)}. For a model's output, add the file to `files`, or name the variable "
                f"there, as in `variables: {{{missing[0]}: NAME}}`."
            )


@dataclass(frozen=True, eq=False)
class Truth:
    """One member's ocean. Each field is float32, (steps, cells), finite and in the project's units."""

    layout: Layout
    fields: Mapping[str, np.ndarray]
    member: int
    seed: int


def zoning(settings: Zoned, cells: Cells) -> tuple[np.ndarray, tuple[str, ...], Front | None]:
    """The user's zones, else the two sides of the front, else bands of latitude."""
    front = None
    if isinstance(settings.front, list):
        front = Front(*np.array([(point.lat, point.lon) for point in settings.front]).T)
    elif settings.front is not None:
        front = Front(np.array([settings.front]), np.zeros(1))

    if front and not settings.zones:
        north = cells.lat > front(cells.lon)
        parts = {"North of the front": north, "South of the front": ~north}
    else:
        # Of zones that overlap the smaller counts. Their order may not: neither JSON nor a piece's key keeps it.
        own = sorted(settings.zones.items(), key=lambda zone: (zone[1].square_degrees, zone[0]))
        parts = {name: box.holds(cells.lat, cells.lon) for name, box in own or _BANDS.items()}
    names = [*parts, "Elsewhere"]
    used, zone = np.unique(
        np.argmax([*parts.values(), np.ones(len(cells), bool)], axis=0), return_inverse=True
    )
    kept = tuple(names[number] for number in used)
    if len(cells) and (empty := [name for name in settings.zones if name not in kept]):
        raise InputError(
            f"The zone {empty[0]!r} has no ocean cell of its own in the truth; move or remove it."
        )
    return zone.astype(np.int8), kept, front
