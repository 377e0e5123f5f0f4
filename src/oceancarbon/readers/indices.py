"""Climate indices, such as the Oceanic Niño Index: one value a month for the whole ocean."""

import re
from pathlib import Path

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.readers.cells import parse_numbers
from oceancarbon.readers.files import decode, format_of, open_bytes
from oceancarbon.readers.names import plain, split_unit
from oceancarbon.readers.options import DateOrder, ReadOptions
from oceancarbon.readers.raw import open_raw
from oceancarbon.readers.standard import standardise
from oceancarbon.readers.units import FILL_VALUES, SMALL_FILL_VALUES

_FILL_VALUES = (*FILL_VALUES, *(mark for mark in SMALL_FILL_VALUES if mark != -9))
"""Indices are standardised, and never reach these. Some forms of the Southern Oscillation's do reach -9."""
_LIST_BYTES = 1_000_000
_LIST_HEAD = re.compile(r"\s*(\d{4}\s+\d{4}|(year\s+)?jan\w*\s+feb.*dec\w*)\s*", re.IGNORECASE)
_YEAR_ROW = re.compile(r"\s*\d{4}(\s+[-+]?\d*\.?\d+){1,12}\s*")


def read_index(path: Path, column: str, date_order: DateOrder | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The months (datetime64[M], ascending) and values of `column` in a table that has dates, or years and months.

    A list with a row for each year, as NOAA's and the British Antarctic Survey's are, needs no `column`.
    """
    months, values = _by_year(path) or _by_month(path, column, ReadOptions(date_order=date_order))
    months, order = np.unique(months, return_index=True)
    if len(months) < len(values):
        raise InputError("it has several rows in one month; average it to months first")
    return months, np.where(np.isin(values, _FILL_VALUES), np.nan, values)[order]


def _by_year(path: Path) -> tuple[np.ndarray, np.ndarray] | None:
    """Under a line of the first and last year, or of the months' names: a year and up to twelve values a row."""
    if format_of(path) != "text":
        return None
    with open_bytes(path) as stream:
        head, *lines = decode(stream.read(_LIST_BYTES)).strip().splitlines() or [""]
    rows = [line.split() for line in lines if _YEAR_ROW.fullmatch(line)]
    if not (_LIST_HEAD.fullmatch(head) and rows):
        return None
    # Only the current year may be short: elsewhere a blank would shift the months after it.
    if short := [row[0] for row in rows[:-1] if len(row) < 13]:
        raise InputError(f"its row for {short[0]} has fewer than 12 values; write -99.9 for a missing one")
    months = [f"{year}-{month:02d}" for year, *values in rows for month in range(1, len(values) + 1)]
    return np.array(months, "datetime64[M]"), np.array([value for row in rows for value in row[1:]], float)


def _by_month(path: Path, column: str, options: ReadOptions) -> tuple[np.ndarray, np.ndarray]:
    raw = open_raw(path, options)
    headings = [heading for heading in raw.headings if plain(split_unit(heading)[0]) == plain(column)]
    if len(headings) != 1:
        raise InputError(
            f"it needs one column {column!r}; set `variable` to one of {', '.join(raw.headings)}"
        )
    times = standardise(raw, options, ["time"]).get("time")
    if times is None or times.isna().all():
        raise InputError(
            "it has no dates; give an index a row for each month, with `time` or with `year` and `month`"
        )
    cells = raw.column(headings[0])
    values = (parse_numbers(cells, raw.decimal) if raw.from_text else cells.to_numpy(float))[times.notna()]
    return times.dropna().to_numpy().astype("datetime64[M]"), values
