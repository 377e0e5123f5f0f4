"""Options written NAME=VALUE, which may be repeated."""

from typing import Annotated

from cyclopts import Parameter

from oceancarbon.errors import InputError

Pairs = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)]


def parse_pairs(items: tuple[str, ...], option: str) -> dict[str, str]:
    for item in items:
        if "=" not in item:
            raise InputError(f"--{option} is {item!r}; write it as NAME=VALUE")
    return {name.strip().lower(): value.strip() for name, _, value in (item.partition("=") for item in items)}
