"""Climate indices, such as the Oceanic Niño Index: one value a month for the whole ocean."""

from pathlib import Path

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.readers.cells import parse_numbers
from oceancarbon.readers.names import plain, split_unit
from oceancarbon.readers.options import ReadOptions
from oceancarbon.readers.raw import open_raw
from oceancarbon.readers.standard import standardise
from oceancarbon.readers.units import FILL_VALUES, SMALL_FILL_VALUES

_FILL_VALUES = (*FILL_VALUES, *(mark for mark in SMALL_FILL_VALUES if mark != -9))
"""Indices are standardised, and never reach these. Some forms of the Southern Oscillation's do reach -9."""


def read_index(path: Path, column: str) -> tuple[np.ndarray, np.ndarray]:
    """The months (datetime64[M], ascending) and values of `column` in a table that has dates, or years and months."""
    options = ReadOptions()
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
    months, order = np.unique(times.dropna().to_numpy().astype("datetime64[M]"), return_index=True)
    if len(months) < len(values):
        raise InputError("it has several rows in one month; average it to months first")
    return months, np.where(np.isin(values, _FILL_VALUES), np.nan, values)[order]
