"""Where the table lies in delimited text: its header, its separator and any row of units."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise

from oceancarbon.errors import InputError
from oceancarbon.readers.cells import MISSING
from oceancarbon.readers.headings import identify, stem
from oceancarbon.readers.names import split_unit
from oceancarbon.readers.options import ReadOptions, column_option
from oceancarbon.readers.units import UNITS

MAX_PREAMBLE_LINES = 30_000
MAX_LINE_LENGTH = 100_000
_TOO_LONG = f"a line is longer than the limit of {MAX_LINE_LENGTH} characters"
_SEPARATORS = "\t;,|"
_SPACES = r" +(?![ \[(])"
_COMMENTS = ("#", "//", "%")
# A line, which a quoted cell may carry over a line break.
_RECORD = re.compile(r'(?:(?<![^,;\t\n])"[^"]{0,2000}"|[^\n"]+|")*+\n?')
_NUMERIC = re.compile(r"[NSEW(]? ?[-+−–]?[.,]?\d")


@dataclass(frozen=True)
class Layout:
    """`start` and `end` are the places in the text of the header and of the first row of data."""

    separator: str
    written: list[str]
    headings: list[str]
    units: dict[str, str]
    start: int
    end: int

    @property
    def delimiter(self) -> str:
        """The separator once runs of spaces have become tabs."""
        return self.separator.replace(" ", "\t")


def split_row(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [cell.strip('"') for cell in re.split(_SPACES, line.strip())]
    cells = next(csv.reader([line.replace("\n", " ")], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def find_layout(text: str, options: ReadOptions) -> Layout:
    """The header is the line that names most of our variables, above the first row that gives them values."""
    named = {stem(heading) for heading in options.columns.values()} - {""}
    best: tuple[tuple[bool, int, bool], re.Match[str], str, list[str], list[int]] | None = None
    for record in islice(_RECORD.finditer(text), MAX_PREAMBLE_LINES):
        line = record[0].rstrip("\n")
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(_TOO_LONG)
        comment = line.startswith(_COMMENTS)
        if best and not comment and len(best[4]) > 1:
            cells = split_row(line, best[2])
            if len(cells) >= len(best[3]) and any(_NUMERIC.match(cells[place]) for place in best[4]):
                break
        line = line.lstrip("#%/ ") if comment else line
        for separator in [mark for mark in _SEPARATORS if mark in line] or " ":
            cells = split_row(line, separator)
            places = [i for i, cell in enumerate(cells) if identify(cell) or (named and stem(cell) in named)]
            # One name may as well be a word of the title, unless numbers stand below it.
            is_borne_out = len(places) == 1 and _heads_numbers(
                text, record.end(), separator, cells, places[0]
            )
            score = (len(places) > 1 and not comment and separator != " ", len(places), is_borne_out)
            if places and (best is None or score > best[0] or (score == best[0] and len(places) > 1)):
                best = (score, record, separator, cells, places)
    if best is None:
        raise InputError(
            "it has no header that names a variable such as time, lat, lon or salinity; "
            f"add one, or name the columns with {column_option('lat', 'HEADING')}"
        )
    _, header, separator, cells, _ = best
    below = _RECORD.match(text, header.end())
    assert below is not None
    if len(below[0]) > MAX_LINE_LENGTH:
        raise InputError(_TOO_LONG)
    second = split_row(below[0].rstrip("\n"), separator)
    if joined := _joined_header(cells, second):
        return Layout(separator, joined, distinct_headings(joined), {}, header.start(), below.end())
    headings = distinct_headings(cells)
    units = _units(headings, second)
    return Layout(separator, cells, headings, units, header.start(), below.end() if units else header.end())


def _heads_numbers(text: str, start: int, separator: str, cells: list[str], place: int) -> bool:
    below = split_row(text[start : start + 2000].partition("\n")[0], separator)
    is_worded = not any(map(_NUMERIC.match, cells))
    return is_worded and len(below) == len(cells) and bool(_NUMERIC.match(below[place]))


def _joined_header(first: list[str], second: list[str]) -> list[str] | None:
    """The headings, if they run on into the next line, as Scripps writes `Sample` above `Date`."""
    if len(first) != len(second) or any(map(_NUMERIC.match, second)):
        return None
    joined = [f"{above} {below}".strip() for above, below in zip(first, second, strict=True)]
    known_before, known_now = (sum(bool(identify(cell)) for cell in cells) for cells in (first, joined))
    return joined if known_now > known_before else None


def distinct_headings(cells: list[str]) -> list[str]:
    headings, seen = [], Counter[str]()
    for previous, cell in pairwise(["", *cells]):
        # ODV calls every column of flags QF, and means the column before it.
        heading = cell = f"{split_unit(previous)[0]}_QF" if cell == "QF" else cell
        while seen[heading]:
            heading = f"{cell}.{seen[cell]}"
            seen[cell] += 1
        seen[heading] += 1
        headings.append(heading)
    return headings


def _units(headings: list[str], cells: list[str]) -> dict[str, str]:
    """The units that a row declares. A row of data declares none."""
    if "-" in cells and set(cells) <= {"", "-"}:
        return dict.fromkeys(headings, "")
    row = {
        heading: re.sub(r"^\[(.*)\]$|^\((.*)\)$", r"\1\2", cell)
        for heading, cell in zip(headings, cells, strict=False)
        if cell.lower() not in MISSING
    }
    measured = [cell for heading, cell in row.items() if (found := identify(heading)) and found.name in UNITS]
    words = [cell for cell in measured if cell not in ("1", "1e-3")]
    dated = any(re.match(r"\d{4}|\d+[/.-]\d+[/.-]", cell) for cell in row.values())
    return row if words and not dated and not any(map(_NUMERIC.match, words)) else {}
