"""Months, written as `2020-08`. Such strings sort by date."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from typing import Annotated

from pydantic import BeforeValidator


def parse_month(given: object) -> str:
    """`2020-08`, from that or from `2020-8`, `2020/08` or a date in the month."""
    match = re.fullmatch(r"(\d{4})[-/](0?[1-9]|1[0-2])(?:[-/]\d\d?)?", str(given).strip())
    if match is None:
        raise ValueError(f"{str(given)!r} is not a month; write it as 2020-08")
    return f"{match[1]}-{int(match[2]):02d}"


def _month_or_year(month_of_year: str) -> BeforeValidator:
    return BeforeValidator(
        lambda given: parse_month(re.sub(r"^\d{4}$", rf"\g<0>-{month_of_year}", str(given)))
    )


Month = Annotated[str, BeforeValidator(parse_month)]
Since = Annotated[str, _month_or_year("01")]
"""A month, or a year, which stands for its January."""
Until = Annotated[str, _month_or_year("12")]


def _number(month: str) -> int:
    return 12 * int(month[:4]) + int(month[5:]) - 1


def add_months(month: str, count: int) -> str:
    year, rest = divmod(_number(month) + count, 12)
    return f"{year:04d}-{rest + 1:02d}"


def months_between(earlier: str, later: str) -> int:
    return _number(later) - _number(earlier)


def month_range(first: str, last: str) -> list[str]:
    """From `first` to `last` inclusive."""
    return [add_months(first, count) for count in range(months_between(first, last) + 1)]


def spans(months: Iterable[str]) -> str:
    """`2019-11, 2020-03 to 2020-06`."""
    numbered = enumerate(sorted(months))
    runs = ([month for _, month in run] for _, run in groupby(numbered, lambda it: _number(it[1]) - it[0]))
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)


def today() -> date:
    return datetime.now(UTC).date()


def this_month() -> str:
    return f"{today():%Y-%m}"


def last_ended_month(days_ago: int = 0) -> str:
    """The last month that has been over for so many days."""
    return add_months(f"{today() - timedelta(days_ago):%Y-%m}", -1)
