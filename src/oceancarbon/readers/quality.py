"""A column's usable numbers: fill values and flagged values removed, adjusted values preferred."""

from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.readers.cells import parse_numbers
from oceancarbon.readers.headings import stem
from oceancarbon.readers.raw import Raw, as_strings
from oceancarbon.readers.units import PLAUSIBLE, UNITS

FILL_VALUES = (-999, -999.9, -999.99, -9999, -99999, -32767, -32768, 9999, 99999)
# These mark a missing value only in a variable that cannot take them.
_SMALL_FILL_VALUES = (-9, -9.99, -99, -99.9, -99.99, 99, 99.9, 99.99, 999, 999.9)
_HUGE = 1e9
# A float's chemical sensors are biased until adjusted, whatever the flag says. Its CTD is not.
SENSORS = ("oxygen", "nitrate", "ph")
_FROM_BOTTLE = ("salnty", "bottlesalinity", "oxygen", "nitrat", "nitrate", "phspht", "phosphate", "silcat",
    "silicate", "tcarbn", "totalcarbon", "alkali", "totalalkalinity", "phtot", "phsws", "pco2")  # fmt: skip

# The flags that reject a value, by the ending of the flag's column. Argo, WOCE, GLODAP and QARTOD agree that
# 3, 4 and 9 are not good; they disagree on 0, 1 and 2, which is why those are never rejected unseen.
_BAD = (3, 4, 9)
_BAD_BY_ENDING = {"flagw": (1, 3, 4, 5, 9), "f": _BAD, "flag": _BAD, "qc": _BAD}
# In ODV's scheme 0 is good, 1 not inspected, 4 questionable and 8 bad. FloatViz gives 4 to a position
# interpolated under ice, which Argo counts as usable.
_BAD_IN_ODV = {"lat": (8,), "lon": (8,), **dict.fromkeys(SENSORS, (1, 4, 8))}
_FLAG_COLUMNS = {
    "lat": ("positionqc",),
    "lon": ("positionqc",),
    "fco2": ("woceco2water", "flag"),
}


def is_fill(values: Any, name: str) -> Any:
    """Where a value of the variable `name` is one of the usual marks for "missing"."""
    low, high = PLAUSIBLE.get(name, (0, np.inf))
    high = min(high, 900) if UNITS.get(name) == "umol kg-1" else high
    marks = [*FILL_VALUES, *(mark for mark in _SMALL_FILL_VALUES if not low <= mark <= high)]
    return values.isin(np.array(marks, dtype=values.dtype)) | (abs(values) > _HUGE)


class Quality:
    """Reads the columns of one file by the rules of the provider that its headings show."""

    def __init__(self, raw: Raw) -> None:
        self.raw = raw
        self.by_stem = {stem(heading): heading for heading in reversed(raw.headings)}
        self.is_argo = "presqc" in self.by_stem and "platformnumber" in self.by_stem
        self.is_odv = "qf" in self.by_stem
        self.is_unadjusted_floatviz = "//WMO ID" in raw.preamble and "ADJUSTED DATA" not in raw.preamble

    def numbers(self, heading: str, name: str = "") -> Any:
        """The column as floats, without fill values."""
        column = self.raw.column(heading)
        if column.dtype.kind not in "fiub":
            if self.raw.is_table:
                column = pd.Series(parse_numbers(column, self.raw.decimal, name), column.index, name=heading)
            else:
                cells = pd.Series(as_strings(column.to_numpy()).ravel(), name=heading)
                column = column.copy(data=parse_numbers(cells, "point", name).reshape(column.shape))
        elif column.dtype not in (np.float32, np.float64):
            column = column.astype(np.float64)
        return column.where(~is_fill(column, name))

    def good(self, heading: str, name: str) -> Any:
        """The values fit for use, adjusted where the provider has adjusted them."""
        values = self.numbers(heading, name)
        values = values.where(~self._rejected(heading, name))
        if name in SENSORS and (self.is_argo or self.is_unadjusted_floatviz):
            values = values * np.nan
        if adjusted := self.by_stem.get(stem(heading) + "adjusted"):
            better = self.numbers(adjusted, name)
            # A flag without a value means that the adjustment rejected the measurement.
            judged = better.notnull() | self._flagged(stem(adjusted) + "qc", (3, 4))
            values = better.where(~self._rejected(adjusted, name)).where(judged, values)
        return values

    def unadjusted(self, heading: str, name: str) -> Any | None:
        """A float sensor's values before adjustment, unless they are flagged as beyond repair."""
        if name not in SENSORS or not (self.is_argo or self.is_unadjusted_floatviz):
            return None
        values = self.numbers(heading, name)
        bad = (
            self._flagged_in_odv(heading, (8,))
            if self.is_odv
            else self._flagged(stem(heading) + "qc", (4, 9))
        )
        return values.where(~(values.isnull() | bad))

    def bad_times(self) -> Any:
        return self._flagged("juldqc", _BAD) | self._flagged("timeqc", _BAD)

    def _rejected(self, heading: str, name: str) -> Any:
        key = stem(heading)
        rejected = self.raw.column(heading).isnull()
        if self.is_odv:
            return rejected | self._flagged_in_odv(heading, _BAD_IN_ODV.get(name, (4, 8)))
        for ending, bad in _BAD_BY_ENDING.items():
            rejected = rejected | self._flagged(key + ending, bad)
        for flags in _FLAG_COLUMNS.get(name, ()):
            rejected = rejected | self._flagged(flags, _BAD)
        if key in _FROM_BOTTLE:
            rejected = (
                rejected | self._flagged("btlnbrflagw", (3, 4)) | self._flagged("bottlenumberqc", (3, 4))
            )
        if key.startswith("ctd"):
            rejected = rejected | (
                self._flagged(key + "qc", (1,)) if "bottlenumber" in self.by_stem else False
            )
        if name == "fco2":
            # SOCAT's cruises of grade A to D are accurate to 5 µatm; E and those under review are not.
            rejected = rejected | self._flagged("qcflag", tuple("EFNQSUX"))
        return rejected

    def _flagged_in_odv(self, heading: str, flags: tuple[int, ...]) -> Any:
        """In ODV's layout, a column's flags stand in the next column."""
        following = self.raw.headings[self.raw.headings.index(heading) + 1 :][:1]
        return self._among(following[0], flags) if following and stem(following[0]) == "qf" else False

    def _flagged(self, key: str, flags: tuple[object, ...]) -> Any:
        return self._among(self.by_stem[key], flags) if key in self.by_stem else False

    def _among(self, heading: str, flags: tuple[object, ...]) -> Any:
        column = self.raw.column(heading)
        if column.dtype.kind in "fiub":
            return column.isin([flag for flag in flags if isinstance(flag, int)])
        spellings = [f"{flag}{ending}" for flag in flags for ending in ("", ".", ".0", ",0")]
        if self.raw.is_table:
            return column.isin(spellings)
        return column.copy(data=np.isin(as_strings(column.to_numpy()), spellings))
