"""A column's usable numbers: fill values and flagged values removed, adjusted values preferred."""

from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.readers.cells import parse_numbers
from oceancarbon.readers.headings import stem
from oceancarbon.readers.names import SENSORS
from oceancarbon.readers.raw import Raw, as_strings
from oceancarbon.readers.units import FILL_VALUES, HUGE, PLAUSIBLE, SMALL_FILL_VALUES, UNITS

_RANGES = PLAUSIBLE | dict.fromkeys(("month", "day", "hour", "minute", "second"), (0.0, 61.0))
_FROM_BOTTLE = ("salnty", "bottlesalinity", "oxygen", "nitrat", "nitrate", "phspht", "phosphate", "silcat",
    "silicate", "tcarbn", "totalcarbon", "alkali", "totalalkalinity", "phtot", "phsws", "pco2")  # fmt: skip

# The flags that reject a value, by the ending of the flag's column. Argo, WOCE, GLODAP and QARTOD agree that
# 3, 4 and 9 are not good; they disagree on 0, 1 and 2, which is why those are never rejected unseen.
_BAD = (3, 4, 9)
_BAD_BY_ENDING = {"flagw": (1, 3, 4, 5, 9), "f": _BAD, "flag": _BAD, "qc": _BAD}
# In ODV's scheme 0 is good, 1 not inspected, 4 questionable and 8 bad. FloatViz gives 4 to a position
# interpolated under ice, which Argo counts as usable.
_BAD_IN_ODV = {"lat": (8,), "lon": (8,), **dict.fromkeys(SENSORS, (1, 4, 8))}
_BAD_BY_NAME: dict[str, dict[str, tuple[object, ...]]] = {
    "lat": {"positionqc": _BAD},
    "lon": {"positionqc": _BAD},
    # SOCAT's cruises of grade A to D are accurate to 5 µatm; E and those under review are not.
    "fco2": {"woceco2water": _BAD, "flag": _BAD, "qcflag": tuple("EFNQSUX")},
}
_LEAKING_BOTTLE = {"btlnbrflagw": (3, 4), "bottlenumberqc": (3, 4)}


def without(values: Any, rejected: Any) -> Any:
    """`values`, missing where `rejected`. A file that lacks the flags in question gives a plain False."""
    return values if rejected is False else values.where(~rejected)


def _without_fill_values(values: Any, name: str) -> Any:
    low, high = _RANGES.get(name, (0, np.inf))
    high = min(high, 900) if UNITS.get(name) == "umol kg-1" else high
    marks = [*FILL_VALUES, *(mark for mark in SMALL_FILL_VALUES if not low <= mark <= high)]
    if isinstance(values, pd.Series):
        # Most columns reach few of the marks, and comparing is far quicker than pandas' `isin`.
        array = values.to_numpy()
        least, most = (extreme.reduce(array, initial=0) for extreme in (np.fmin, np.fmax))
        filled = np.abs(array) > HUGE if max(-least, most) > HUGE else np.zeros(array.size, bool)
        for mark in marks:
            if least - 1 <= mark <= most + 1:
                filled |= array == array.dtype.type(mark)
        return without(values, filled) if filled.any() else values
    return without(values, (abs(values) > HUGE) | values.isin(np.array(marks, dtype=values.dtype)))


class Quality:
    """Reads the columns of one file by the rules of the provider that its headings show."""

    def __init__(self, raw: Raw) -> None:
        self.raw = raw
        headings = raw.headings
        # The `dic_flag` that `estimate` adds is about `dic_estimate`, and says nothing of a measured `dic`.
        estimated = [name for name in UNITS if f"{name}_estimate" in headings]
        ours = {f"{name}_flag" for name in estimated if f"{name}_estimate_flag" not in headings}
        self.by_stem = {stem(heading): heading for heading in reversed(headings) if heading not in ours}
        self.is_argo = "platformnumber" in self.by_stem or "doxyqc" in self.by_stem
        self.is_unadjusted_floatviz = "//WMO ID" in raw.preamble and "ADJUSTED DATA" not in raw.preamble

    def numbers(self, heading: str, name: str = "") -> Any:
        """The column as floats, without fill values."""
        column = self.raw.column(heading)
        if column.dtype.kind not in "fiub":
            if self.raw.is_table:
                numbers = parse_numbers(column, self.raw.decimal, name)
                column = pd.Series(numbers, column.index, name=heading, copy=False)
            else:
                cells = pd.Series(as_strings(column.to_numpy()).ravel(), name=heading)
                column = column.copy(data=parse_numbers(cells, "point", name).reshape(column.shape))
        elif column.dtype not in (np.float32, np.float64):
            column = column.astype(np.float64)
        return _without_fill_values(column, name)

    def good(self, heading: str, name: str) -> Any:
        """The values fit for use, adjusted where the provider has adjusted them."""
        values = without(self.numbers(heading, name), self._rejected(heading, name))
        if self._is_raw_sensor(heading, name):
            values = values * np.nan
        if adjusted := self.by_stem.get(stem(heading) + "adjusted"):
            better = self.numbers(adjusted, name)
            # A flag without a value means that the adjustment rejected the measurement.
            judged = better.notnull() | self._flagged(stem(adjusted) + "qc", (3, 4))
            values = without(better, self._rejected(adjusted, name)).where(judged, values)
        return values

    def unadjusted(self, heading: str, name: str) -> Any | None:
        """A float sensor's values before adjustment, unless they are flagged as beyond repair."""
        if not self._is_raw_sensor(heading, name):
            return None
        bad = self._flagged(stem(heading) + "qf", (8,)) | self._flagged(stem(heading) + "qc", (4, 9))
        return without(self.numbers(heading, name), bad)

    def bad_times(self) -> Any:
        return self._flagged("juldqc", _BAD) | self._flagged("timeqc", _BAD)

    def _is_raw_sensor(self, heading: str, name: str) -> bool:
        from_float = self.is_argo or self.is_unadjusted_floatviz
        return from_float and name in SENSORS and not stem(heading).endswith("adjusted")

    def _rejected(self, heading: str, name: str) -> Any:
        key = stem(heading)
        bad: dict[str, tuple[object, ...]] = {key + ending: flags for ending, flags in _BAD_BY_ENDING.items()}
        bad[key + "qf"] = _BAD_IN_ODV.get(name, (4, 8))
        bad |= _BAD_BY_NAME.get(name, {})
        if key in _FROM_BOTTLE:
            bad |= _LEAKING_BOTTLE
        if key.startswith("ctd") and "bottlenumber" in self.by_stem:
            # CCHDO's NetCDF files keep WOCE's flags, in which 1 marks an uncalibrated CTD.
            bad[key + "qc"] = _BAD_BY_ENDING["flagw"]
        return reduce(or_, (self._flagged(column, flags) for column, flags in bad.items()))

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
