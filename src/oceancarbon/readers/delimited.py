"""Delimited text as a table of text cells: finds the header, the separator and a row of units."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from oceancarbon.errors import InputError
from oceancarbon.readers.cells import MISSING
from oceancarbon.readers.files import decode
from oceancarbon.readers.headings import identify, stem
from oceancarbon.readers.names import split_unit
from oceancarbon.readers.options import ReadOptions, column_option
from oceancarbon.readers.units import UNITS

MAX_TEXT_BYTES = 2 * 2**30
MAX_PREAMBLE_LINES = 30_000
MAX_LINE_LENGTH = 100_000
_TOO_LONG = f"a line is longer than the limit of {MAX_LINE_LENGTH} characters"
_SEPARATORS = "\t;,|"
_SPACES = r" +(?![ \[(])"
_COMMENTS = ("#", "//", "%")
# A line, which a quoted cell may carry over a line break.
_RECORD = re.compile(r'(?:(?<![^,;\t\n])"[^"]{0,2000}"|[^\n"]+|")*+\n?')
_NUMERIC = re.compile(r"[NSEW(]? ?[-+−–]?[.,]?\d")
_NOT_DATA = re.compile(r"[\s,;|]*$|#(?!N/A|\d+[,;\t|])|//|END_DATA|```")
_SUMMARY = re.compile(r"(grand )?(total|sum|mean|average|median|m(in|ax)imum|st\.? ?dev)s?:?", re.IGNORECASE)
_SUMMARY_ROWS = 8


@dataclass(frozen=True)
class Layout:
    """`start` and `end` are the places in the text of the header and of the first row of data."""

    separator: str
    written: list[str]
    headings: list[str]
    units: dict[str, str]
    start: int
    end: int


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [cell.strip('"') for cell in re.split(_SPACES, line.strip())]
    cells = next(csv.reader([line.replace("\n", " ")], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def find_layout(text: str, options: ReadOptions) -> Layout:
    """The header is the line that names most of our variables, above the first row that gives them values."""
    named = {stem(heading) for heading in options.columns.values()} - {""}
    best: tuple[tuple[bool, int], re.Match[str], str, list[str], list[int]] | None = None
    for record in islice(_RECORD.finditer(text), MAX_PREAMBLE_LINES):
        line = record[0].rstrip("\n")
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(_TOO_LONG)
        comment = line.startswith(_COMMENTS)
        if best and not comment and len(best[4]) > 1:
            cells = _split(line, best[2])
            if len(cells) >= len(best[3]) and any(_NUMERIC.match(cells[place]) for place in best[4]):
                break
        line = line.lstrip("#%/ ") if comment else line
        for separator in [mark for mark in _SEPARATORS if mark in line] or " ":
            cells = _split(line, separator)
            places = [i for i, cell in enumerate(cells) if identify(cell) or (named and stem(cell) in named)]
            score = (len(places) > 1 and not comment and separator != " ", len(places))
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
    second = _split(below[0].rstrip("\n"), separator)
    if joined := _joined_header(cells, second):
        return Layout(separator, joined, _distinct(joined), {}, header.start(), below.end())
    headings = _distinct(cells)
    units = _units(headings, second)
    return Layout(separator, cells, headings, units, header.start(), below.end() if units else header.end())


def _joined_header(first: list[str], second: list[str]) -> list[str] | None:
    """The headings, if they run on into the next line, as Scripps writes `Sample` above `Date`."""
    if len(first) != len(second) or any(map(_NUMERIC.match, second)):
        return None
    joined = [f"{above} {below}".strip() for above, below in zip(first, second, strict=True)]
    known_before, known_now = (sum(bool(identify(cell)) for cell in cells) for cells in (first, joined))
    return joined if known_now > known_before else None


def _distinct(cells: list[str]) -> list[str]:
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


def _parse_options(layout: Layout, misfits: list[str]) -> pyarrow.csv.ParseOptions:
    """Arrow's options. Rows of the wrong width that are no comment or end mark are put in `misfits`."""

    def on_misfit(row: pyarrow.csv.InvalidRow) -> str:
        if _NOT_DATA.match(row.text):
            return "skip"
        misfits.append(
            f"the row {row.text[:80]!r} has {row.actual_columns} cells where the header has "
            f"{len(layout.headings)}; complete it, or quote cells that hold the separator"
        )
        return "error"

    return pyarrow.csv.ParseOptions(
        delimiter=layout.separator.replace(" ", "\t"), newlines_in_values=True, invalid_row_handler=on_misfit
    )


def read_cells(stream: IO[bytes], options: ReadOptions) -> tuple[pd.DataFrame, Layout, str]:
    """Every cell as text without padding, the layout, and the text above the header."""
    data = stream.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(
            f"its text is larger than the limit of {MAX_TEXT_BYTES >> 30} GiB; split it, or use Parquet"
        )
    text = decode(data)
    del data
    if not text or text.isspace():
        raise InputError("it is empty; export it again")
    layout = find_layout(text, options)
    preamble, body = text[: layout.start], _regular(text[layout.end :], layout)
    del text
    table = _samples(_parse(body, layout))
    return table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow")), layout, preamble


def _regular(body: str, layout: Layout) -> bytes:
    """The rows as Arrow reads them."""
    # Looking for one character is many times quicker than looking for several, so that comes first.
    if "_" in body and (end := body.find("\nEND_DATA")) >= 0:
        body = body[:end]
    if layout.separator == " ":
        body = re.sub(r'("[^"\n]*")| +', lambda gap: gap[1] or "\t", re.sub(r"(?m)^ +| +$", "", body))
    elif '"' in body and f'{layout.separator} "' in body:
        body = re.sub(rf'("[^"]*")|(?<=[{layout.separator}]) +(?=")', r"\1", body)
    return body.encode() or b"\n"


def _parse(body: bytes, layout: Layout) -> pa.Table:
    # Some programs end each row of data, but not the header, with a separator.
    first_row = body[:MAX_LINE_LENGTH].lstrip(b"\n").partition(b"\n")[0].decode(errors="ignore")
    surplus = _split(first_row, layout.separator.replace(" ", "\t"))[len(layout.headings) :]
    headings = _distinct(layout.headings + (surplus if not any(surplus) else []))
    misfits: list[str] = []
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=headings, block_size=2**22),
            _parse_options(layout, misfits),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(headings, pa.large_string())),
        )
    except pa.ArrowInvalid as error:
        raise InputError(misfits[0] if misfits else f"its rows cannot be read: {error}") from None
    if b'"' in body:
        _refuse_swallowed_rows(table, layout.separator.replace(" ", "\t"))
    return table


def _refuse_swallowed_rows(table: pa.Table, separator: str) -> None:
    """A quote that is never closed, or a ditto mark, makes one cell of the rows below it."""
    row = rf"\n([^\n]*[{separator}]){{{min(max(table.num_columns - 1, 2), 1000)}}}"
    for name, column in zip(table.column_names, table.columns, strict=True):
        if (place := pc.index(pc.match_substring_regex(column, row), True).as_py()) >= 0:
            raise InputError(
                f'column {name!r} has a " in data row {place + 1} that takes in the rows below; close or delete it'
            )


def _trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Few columns hold a space, and looking for one is many times quicker than trimming."""
    letters = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in cells.chunks)
    return pc.ascii_trim_whitespace(cells) if any(each.min(initial=255) <= 32 for each in letters) else cells


def _samples(table: pa.Table) -> pa.Table:
    """Without padding, empty rows, and columns that have neither heading nor content."""
    columns = {name: _trimmed(table[name]) for name in table.column_names}
    table = pa.table({name: cells for name, cells in columns.items() if stem(name) or _has_text(cells).any()})
    filled = np.zeros(table.num_rows, bool)
    for cells in table.columns:
        filled = filled if filled.all() else filled | _has_text(cells)
    if not filled.all():
        table = table.filter(filled)
    if table.num_rows == 0:
        raise InputError("it has a header but no rows; export it again")
    for row in table.slice(max(table.num_rows - _SUMMARY_ROWS, 0)).to_pylist():
        if _SUMMARY.fullmatch(label := next(filter(None, row.values()))):
            raise InputError(f"its row {label!r} sums up the others and is no sample; delete that row")
    return table


def _has_text(cells: pa.ChunkedArray) -> np.ndarray:
    return pc.binary_length(cells).to_numpy() > 0
