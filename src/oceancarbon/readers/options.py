"""What a user can say about a file that the file itself leaves open."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from oceancarbon.errors import InputError
from oceancarbon.readers.names import NAMES

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class ReadOptions:
    """`columns` maps our names to the file's headings (empty for none), and `units` to their units."""

    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None

    def __post_init__(self) -> None:
        for name in (*self.columns, *self.units):
            if name not in NAMES:
                raise InputError(f"{name!r} is not one of our names, which are {', '.join(NAMES)}")
        for option, choices in (("date_order", get_args(DateOrder)), ("decimal", get_args(DecimalMark))):
            if getattr(self, option) not in (None, *choices):
                raise InputError(f"{option} is {getattr(self, option)!r}; use {' or '.join(choices)}")


def unit_option(name: str, unit: str) -> str:
    """How to declare a unit, for messages."""
    return f'--unit "{name}={unit}" (in Python, units={{"{name}": "{unit}"}})'


def column_option(name: str, heading: str) -> str:
    """How to name a column, for messages."""
    return f'--column "{name}={heading}" (in Python, columns={{"{name}": "{heading}"}})'
