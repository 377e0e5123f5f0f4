"""What a user can say about a file that the file itself leaves open."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypedDict, get_args

from oceancarbon.errors import InputError
from oceancarbon.readers.names import NAMES, canonical_name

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
        for option in ("columns", "units"):
            object.__setattr__(self, option, _by_our_names(option, getattr(self, option) or {}))
        for option, choices in (("date_order", get_args(DateOrder)), ("decimal", get_args(DecimalMark))):
            if getattr(self, option) not in (None, *choices):
                raise InputError(f"{option} is {getattr(self, option)!r}; use {' or '.join(choices)}")


class Reading(TypedDict, total=False):
    """`ReadOptions` as keywords, for a call that takes a table."""

    columns: Mapping[str, str]
    units: Mapping[str, str]
    date_order: DateOrder | None
    decimal: DecimalMark | None


def _by_our_names(option: str, given: object) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise InputError(f"{option} is {given!r}; give a mapping from our names, such as oxygen")
    named = {}
    for name, text in given.items():
        if not (ours := canonical_name(str(name))):
            raise InputError(f"{name!r} is not one of our names, which are {', '.join(NAMES)}")
        named[ours] = str(text or "")
    return named


def unit_option(name: str, unit: str) -> str:
    """How to declare a unit, for messages."""
    return _pair_option("unit", name, unit)


def column_option(name: str, heading: str) -> str:
    """How to name a column, for messages."""
    return _pair_option("column", name, heading)


def choice_option(option: str, choice: str) -> str:
    """How to give `date_order` or `decimal`, for messages."""
    flag = option.replace("_", "-")
    return f'--{flag} {choice} (in Python, {option}="{choice}"; in YAML, {option}: {choice})'


def _pair_option(option: str, name: str, text: str) -> str:
    python, yaml = f'{option}s={{"{name}": "{text}"}}', f"{option}s: {{{name}: '{text}'}}"
    return f'--{option} "{name}={text}" (in Python, {python}; in YAML, {yaml})'
