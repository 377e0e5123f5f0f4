"""SOCAT's synthesis file, 9 GB of tab-separated text, read a block at a time.

A compiled scanner converts only the 8 columns needed of the 32, in well under half the time of a general
CSV reader.
"""

from collections.abc import Iterator
from pathlib import Path

import numba
import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.readers.dates import month_starts
from oceancarbon.readers.files import open_bytes
from oceancarbon.readers.headings import stem
from oceancarbon.readers.units import PLAUSIBLE

BLOCK_BYTES = 2**23
_LONGEST_ROW = 4096
_NUMBERS = ("yr", "mon", "latitude", "longitude", "fco2rec", "fco2recflag")
_TAB, _NEWLINE, _RETURN, _MINUS, _POINT, _ZERO, _NINE, _A, _D, _E, _N = b"\t\n\r-.09ADEN"
_TENS = 10.0 ** np.arange(23)


def read_blocks(path: Path, headings: list[str], first_row: int) -> Iterator[pd.DataFrame]:
    """`time`, `lat`, `lon`, `fco2`, `count` and `cruise` of the samples with WOCE flag 2 and grade A to D."""
    stems = [stem(heading) for heading in headings]
    if missing := [name for name in (*_NUMBERS, "expocode", "qcflag") if name not in stems]:
        raise InputError(f"it looks like SOCAT's synthesis file but lacks {', '.join(missing)}")
    places = np.array([stems.index(name) for name in _NUMBERS])
    with open_bytes(path) as stream:
        stream.read(first_row)
        while block := stream.read(BLOCK_BYTES) + stream.readline(_LONGEST_ROW):
            block = block if block.endswith(b"\n") else block + b"\n"
            text = np.frombuffer(block, np.uint8)
            numbers, runs, names, fault = _scan(
                text, len(stems), places, stems.index("expocode"), stems.index("qcflag")
            )
            if fault >= 0:
                row = block[fault : fault + 80].partition(b"\n")[0].decode(errors="replace")
                raise InputError(f"the row {row!r} is damaged or cut short; fetch the file again")
            cruises = pd.Categorical([block[start:end].decode(errors="replace") for start, end in names])
            yield _usable(numbers, cruises[runs])


def _usable(numbers: np.ndarray, cruises: pd.Categorical) -> pd.DataFrame:
    year, month, lat, lon, fco2, flag = numbers
    low, high = PLAUSIBLE["fco2"]
    good = (flag == 2) & (fco2 >= low) & (fco2 <= high) & (np.abs(lat) <= 90) & (np.abs(lon) <= 360)
    good &= (year > 0) & (month >= 1) & (month <= 12)
    columns = {"time": month_starts(year[good], month[good]), "lat": lat[good], "lon": lon[good]}
    return pd.DataFrame(columns | {"fco2": fco2[good], "count": 1.0, "cruise": cruises[good]}, copy=False)


@numba.njit(cache=True)
def _scan(
    text: np.ndarray, width: int, places: np.ndarray, cruise: int, grade: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The numbers at `places` in the rows of grade A to D, and each row's run of one cruise.

    Also gives where each run's expocode starts and ends, and where the first faulty row starts, or -1.
    """
    most = text.size // width + 1
    numbers, runs, names = (
        np.empty((places.size, most)),
        np.empty(most, np.int64),
        np.empty((most, 2), np.int64),
    )
    # Field k of a row lies between edges[k] and edges[k + 1].
    edges = np.empty(_LONGEST_ROW + 2, np.int64)
    rows, run, start, fault = 0, -1, 0, -1
    while start < text.size and fault < 0:
        fields, end = _find_edges(text, start, edges)
        if fields != width:
            fault = start if end - start > 1 else -1
        elif _A <= text[edges[grade] + 1] <= _D:
            for column in range(places.size):
                value = _number(text, edges[places[column]] + 1, edges[places[column] + 1])
                numbers[column, rows] = value
                fault = start if np.isinf(value) else fault
            first, last = edges[cruise] + 1, edges[cruise + 1]
            if run < 0 or not _same(text, first, last, names[run, 0], names[run, 1]):
                run += 1
                names[run, 0], names[run, 1] = first, last
            runs[rows] = run
            rows += 1
        start = end + 1
    return numbers[:, :rows], runs[:rows], names[: run + 1], fault


@numba.njit(inline="always")
def _find_edges(text: np.ndarray, start: int, edges: np.ndarray) -> tuple[int, int]:
    """Fill `edges` for the row at `start`. Gives the number of its fields and the place of its end."""
    edges[0] = start - 1
    # Unsigned indexes spare the test for negative ones, and counting tabs by addition spares a branch.
    one, found, place = np.uint64(1), np.uint64(1), np.uint64(start)
    limit = place + np.uint64(_LONGEST_ROW)
    while text[place] != _NEWLINE and place < limit:
        edges[found] = place
        found += np.uint64(text[place] == _TAB)
        place += one
    end = np.int64(place)
    edges[found] = end - (text[end - 1] == _RETURN)
    return np.int64(found) * (place < limit), end  # type: ignore[return-value]


@numba.njit(inline="always")
def _same(text: np.ndarray, first: int, last: int, other_first: int, other_last: int) -> bool:
    same = last - first == other_last - other_first
    for offset in range(last - first if same else 0):
        same &= text[first + offset] == text[other_first + offset]
    return same


@numba.njit(inline="always")
def _number(text: np.ndarray, start: int, end: int) -> float:
    """A decimal such as `-51.` or `1.5E-05`; NaN for `NaN` or nothing, and infinity for other text."""
    if start == end or text[start] == _N:
        return np.nan
    negative = text[start] == _MINUS
    digits, point, place = 0.0, -1, start + negative
    while place < end and (_ZERO <= text[place] <= _NINE or (text[place] == _POINT and point < 0)):
        if text[place] == _POINT:
            point = place
        else:
            digits = digits * 10 + (text[place] - _ZERO)
        place += 1
    scale = place - point - 1 if point >= 0 else 0
    if end - place == 4 and text[place] == _E and text[place + 1] == _MINUS:
        scale += 10 * (np.int64(text[place + 2]) - _ZERO) + (np.int64(text[place + 3]) - _ZERO)
        place = end
    if place < end or not 0 <= scale < _TENS.size:
        return np.inf
    return (-digits if negative else digits) / _TENS[scale]
