"""Times in UTC from a table's date, clock or year-month-day columns."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oceancarbon.readers.cells import NUMBER, as_text, cast_as_is, matches, refuse_cell
from oceancarbon.readers.options import DateOrder, choice_option, unit_option
from oceancarbon.readers.units import FILL_VALUES

TIME = "datetime64[us]"
_FIELDS = r"^(?P<a>\d{1,2})(?P<mark>[/.\-]) ?(?P<b>\d{1,2})[/.\-] ?(?P<c>\d{4}|\d{2})(?P<clock>(?:[ T,].*)?)$"
_CLOCK = (
    r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d*)?))? ?(?P<half>[AaPp][Mm])?(?:Z| ?UTC)?"
)
_ISO = r"\d{4}-\d\d(-\d\d([T ].*)?)?"
# Anything looser would let the date parser supply the missing parts from today's date.
_COMPLETE = r"\d{4}[-/.]\d\d?[-/.]\d\d?.*|\d{8}T.*|.*[A-Za-z]{3}.*\d{4}.*|\d{4}.[A-Za-z]{3}.*"
# It would read 2015-13-04 as 13 April, and 03/04/2015 after a clock time as 4 March.
_GUESSED = r"\d{4}[-/.](?:1[3-9]|[2-9]\d)|(?:.*\D)?\d\d?[-/.]\d\d?[-/.]\d{4}"
_RESPELLINGS = {
    r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ": "",
    # Two digits mean 1950 to 2049; the date parser would count from today's year.
    r"^(\d\d?)[- /]?([A-Za-z]{3,9})[- /]?([5-9]\d)( |$)": r"\1 \2 19\3\4",
    r"^(\d\d?)[- /]?([A-Za-z]{3,9})[- /]?([0-4]\d)( |$)": r"\1 \2 20\3\4",
    # It would take UTC+2 for two hours west, as POSIX does.
    r" ?(?:UTC|GMT) ?([+-]\d)": r" \1",
}
_NO_DATE = "which is not a date; write it like 2015-03-24 or 2015-03-24 14:30"
_LIMITS = {
    "year": (1700, 2300),
    "month": (1, 12),
    "day": (1, 31),
    "hour": (0, 24),
    "minute": (0, 60),
    "second": (0, 61),
}
_SECONDS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
PARTS = tuple(_LIMITS)


def declared_order(heading: str) -> DateOrder | None:
    """The order that a heading such as `mon/day/yr` or `Date (dd.mm.yyyy)` spells out."""
    fields = re.findall(r"(?<![a-z])(dd|day|mm|mon|yy|yr)", heading.lower())
    orders: dict[str, DateOrder] = {"dmy": "dmy", "mdy": "mdy", "ymd": "ymd"}
    return orders.get("".join(field[0] for field in fields[:3]))


def from_parts(parts: Mapping[str, pd.Series]) -> np.ndarray:
    """Times from columns of numbers named in PARTS. A missing hour is midnight, a missing day the first.

    GLODAP has a few 31 Aprils, which become 1 May. SOCAT's 60th second stays within its minute.
    """
    values = {name: column.to_numpy(dtype=float) for name, column in parts.items()}
    for name, numbers in values.items():
        low, high = _LIMITS[name]
        wrong = (numbers < low) | (numbers > high)
        refuse_cell(parts[name], wrong, f"but the {name} must lie between {low} and {high}")
    start = month_starts(values["year"], values["month"]).astype(TIME)
    values["day"] = values.get("day", np.ones(1)) - 1
    values["second"] = np.minimum(values.get("second", 0), 59.999)
    seconds = sum(np.nan_to_num(values.get(name, 0)) * length for name, length in _SECONDS.items())
    return start + _duration(seconds)


def from_days_of_year(years: pd.Series, days: pd.Series) -> np.ndarray:
    """1 is the first of January, and 1.5 its noon."""
    refuse_cell(days, (days < 0) | (days >= 367), "but the day of the year must lie between 1 and 366")
    return from_parts({"year": years, "month": years * 0 + 1}) + _duration((days.to_numpy() - 1) * 86400)


def month_starts(year: np.ndarray, month: np.ndarray) -> np.ndarray:
    return ((np.floor(year) - 1970) * 12 + np.floor(month) - 1).astype("timedelta64[M]") + np.datetime64(
        "1970-01"
    )


def _duration(seconds: object) -> np.ndarray:
    return np.round(np.multiply(seconds, 1e3)).astype("timedelta64[ms]")  # type: ignore[call-overload]


def is_clock(cells: pd.Series) -> bool:
    """Whether a column holds times of day, as `14:30` or `1430`, and no dates."""
    return pc.all(matches(as_text(cells), rf"{_CLOCK}|-?\d{{1,6}}(\.0*)?"), min_count=0).as_py()


def parse_clock(cells: pd.Series) -> np.ndarray:
    """The time since midnight. It is zero where the cell is empty or a fill value."""
    text = as_text(cells)
    text = pc.if_else(matches(text, r"-9+(\.0*)?"), None, text)
    digits = pc.replace_substring_regex(text, r"\.0*$", "")
    # Whole hours, unless some cell is longer: 14 beside 1430 has lost its zeros.
    if pc.all(matches(digits, r"1?\d|2[0-4]")).as_py():
        digits = pc.utf8_rpad(pc.utf8_lpad(digits, 2, "0"), 4, "0")
    width = 6 if pc.any(matches(digits, r"\d{5,6}")).as_py() else 4
    digits = pc.utf8_rpad(pc.utf8_lpad(digits, width, "0"), 6, "0")
    digits = pc.replace_substring_regex(digits, r"(..)(..)(..)", r"\1:\2:\3")
    fields = pc.extract_regex(pc.if_else(matches(text, r"\d+(\.0*)?"), digits, text), f"^{_CLOCK}$")
    hour, minute, second = (
        np.asarray(pc.cast(pc.utf8_lpad(fields.field(name), 1, "0"), pa.float64()))
        for name in ("hour", "minute", "second")
    )
    unread = np.asarray(pc.and_(fields.is_null(), text.is_valid()))
    refuse_cell(cells, unread | (hour > 24) | (minute > 60), "which is not a time of day like 14:30 or 1430")
    half = np.asarray(pc.utf8_lower(fields.field("half")))
    hour = np.where(half == "am", hour % 12, np.where(half == "pm", hour % 12 + 12, hour))
    return _duration(np.nan_to_num(hour * 3600 + minute * 60 + second))


def parse_times(cells: pd.Series, order: DateOrder | None = None, unit: str = "") -> np.ndarray:
    """A column of dates as times in UTC. `unit` is that of a count, such as `days since 1950-01-01`."""
    if cells.dtype.kind == "M":
        return _in_utc(cells)
    if (times := cast_as_is(cells, pa.timestamp("us"))) is not None:
        return times
    text = as_text(cells)
    text = pc.if_else(matches(text, r"-9+(\.0*)?"), None, text)
    if pc.all(matches(text, NUMBER), min_count=0).as_py():
        return _from_numbers(cells, pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False), unit)
    # A long table repeats few dates.
    codes, distinct = pd.factorize(text.to_pandas())
    spelled = _year_first(_plainly(pd.Series(distinct)), order, cells, codes)
    times = _in_utc(
        pd.to_datetime(
            spelled.where(spelled.str.fullmatch(_ISO)), format="ISO8601", utc=True, errors="coerce"
        )
    )
    other = np.isnat(times) & spelled.str.fullmatch(_COMPLETE).to_numpy(dtype=bool)
    other &= ~spelled.str.match(_GUESSED).to_numpy(dtype=bool)
    times[other] = _in_utc(pd.to_datetime(spelled[other], format="mixed", utc=True, errors="coerce"))
    refuse_cell(cells, np.isnat(times)[codes] & (codes >= 0), _NO_DATE)
    return np.where(codes >= 0, times[codes], np.datetime64("NaT", "s"))


def _plainly(dates: pd.Series) -> pd.Series:
    for pattern, replacement in _RESPELLINGS.items():
        dates = dates.str.replace(pattern, replacement, regex=True)
    return dates


def _in_utc(times: pd.Series) -> np.ndarray:
    return np.array(pd.to_datetime(times, utc=True).dt.tz_localize(None), dtype=TIME)


def _year_first(dates: pd.Series, order: DateOrder | None, cells: pd.Series, codes: np.ndarray) -> pd.Series:
    """Respell dates like `24/03/2015` year first. `codes` gives the place in `dates` of each cell."""
    fields = dates.str.extract(_FIELDS).dropna()
    if fields.empty:
        return dates
    first, second, last = (fields[name].astype(int) for name in "abc")
    if order is None:
        dotted = (fields["mark"] == ".").all()
        if (last < 100).any() and not dotted and (last <= 31).all():
            order = None
        elif dotted or (first > 12).any() or (first == second).all():
            order = "dmy"
        elif (second > 12).any():
            order = "mdy"
    if order is None:
        refuse_cell(
            cells,
            np.isin(codes, fields.index),
            "and no date there settles the order of day, month and year; give dmy, mdy or ymd with "
            + choice_option("date_order", "dmy"),
        )
    part = dict(zip(order or "", (first, second, last), strict=True))
    year = part["y"].mask(part["y"] < 100, (part["y"] - 1950) % 100 + 1950)
    month, day = (part[name].astype(str).str.zfill(2) for name in "md")
    dates = dates.copy()
    dates[fields.index] = year.astype(str) + "-" + month + "-" + day + fields["clock"].str.lstrip(",")
    return dates


def _from_numbers(cells: pd.Series, numbers: np.ndarray, unit: str) -> np.ndarray:
    if count := re.fullmatch(r"(day|hour|minute|second)s? since (.+)", unit.strip(), re.IGNORECASE):
        origin = parse_times(pd.Series([count[2]], name=f"the unit of {cells.name}"))[0]
        seconds = numbers * _SECONDS[count[1].lower()]
        seconds[np.isin(seconds / _SECONDS["day"], (99_999, 999_999))] = np.nan  # Argo's fill values
        refuse_cell(cells, np.abs(seconds) > 1e12, f"which is no date in {unit}")
        return origin + _duration(seconds)
    numbers = np.where(np.isin(numbers, FILL_VALUES), np.nan, numbers)
    known = ~np.isnan(numbers)
    if np.all((numbers[known] > 1700) & (numbers[known] < 2300)):
        return from_decimal_years(numbers)
    for digits, layout in ((8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
        if np.all(np.abs(numbers[known] / 10 ** (digits - 4) - 2000) < 300):
            text = pd.Series(np.nan_to_num(numbers).astype(np.int64).astype(str))
            times = _in_utc(pd.to_datetime(text, format=layout, errors="coerce"))
            refuse_cell(cells, known & np.isnat(times), _NO_DATE)
            return times
    spreadsheet = unit_option("time", "days since 1899-12-30")
    refuse_cell(
        cells, known, f"a count from an unknown start; a spreadsheet's serial dates take {spreadsheet}"
    )
    raise AssertionError("a column without numbers is taken for decimal years")


def from_decimal_years(years: np.ndarray) -> np.ndarray:
    whole = np.floor(np.nan_to_num(years, nan=1970))
    start = (whole - 1970).astype(np.int64).astype("datetime64[Y]")
    length = ((start + np.timedelta64(1, "Y")).astype(TIME) - start.astype(TIME)) / np.timedelta64(1, "s")
    return start.astype(TIME) + _duration((years - whole) * length)
