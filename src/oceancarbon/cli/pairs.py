"""Options written NAME=VALUE, which may be repeated."""

from typing import Annotated

from cyclopts import Parameter

from oceancarbon.errors import InputError
from oceancarbon.readers.options import DateOrder, DecimalMark, ReadOptions

Pairs = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)]


def parse_pairs(items: tuple[str, ...], option: str) -> dict[str, str]:
    for item in items:
        if "=" not in item:
            raise InputError(f"--{option} is {item!r}; write it as NAME=VALUE")
    return {name.strip().lower(): value.strip() for name, _, value in (item.partition("=") for item in items)}


def read_options(
    column: Pairs, unit: Pairs, date_order: DateOrder | None, decimal: DecimalMark | None
) -> ReadOptions:
    """From the four options of every command that reads a user's file."""
    return ReadOptions(parse_pairs(column, "column"), parse_pairs(unit, "unit"), date_order, decimal)
