"""Delimited text as a table of text cells."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from oceancarbon.errors import InputError
from oceancarbon.readers.files import decode, least_size, open_bytes
from oceancarbon.readers.headings import stem
from oceancarbon.readers.layout import MAX_LINE_LENGTH, Layout, distinct_headings, find_layout, split_row
from oceancarbon.readers.options import ReadOptions

MAX_TEXT_BYTES = 2 * 2**30
_NOT_DATA = re.compile(r"[\s,;|]*$|#(?!N/A|\d+[,;\t|])|//|END_DATA|```")
_SUMMARY = re.compile(r"(grand )?(total|sum|mean|average|median|m(in|ax)imum|st\.? ?dev)s?:?", re.IGNORECASE)
_SUMMARY_ROWS = 8


def _parse_options(layout: Layout, quoted: bool, misfits: list[str]) -> pyarrow.csv.ParseOptions:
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
        delimiter=layout.delimiter,
        quote_char='"' if quoted else False,
        newlines_in_values=quoted,
        invalid_row_handler=on_misfit,
    )


def _content(path: Path) -> bytes:
    if least_size(path) <= MAX_TEXT_BYTES:
        with open_bytes(path) as stream:
            if len(data := stream.read(MAX_TEXT_BYTES + 1)) <= MAX_TEXT_BYTES:
                return data
    raise InputError(
        f"its text is larger than the limit of {MAX_TEXT_BYTES >> 30} GiB; split it, or use Parquet"
    )


def read_cells(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, Layout, str]:
    """Every cell as text without padding, the layout, and the text above the header."""
    text = decode(_content(path))
    if not text or text.isspace():
        raise InputError("it is empty; export it again")
    layout = find_layout(text, options)
    preamble, skipped = text[: layout.start], len(text[: layout.end].encode())
    content = text.encode()
    del text
    quoted = b'"' in content
    table = _samples(_parse(_regular(content, skipped, layout, quoted), layout, quoted))
    return table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow")), layout, preamble


def _regular(content: bytes, start: int, layout: Layout, quoted: bool) -> bytes | memoryview:
    """The rows, which begin at `start`, as Arrow reads them. A usual file's are not copied."""
    # Looking for one character is many times quicker than looking for several, so that comes first.
    end = content.find(b"\nEND_DATA", start) if content.find(b"_", start) >= 0 else -1
    body, separator = memoryview(content)[start : end if end >= 0 else None], layout.separator.encode()
    if separator == b" ":
        return re.sub(
            rb'("[^"\n]*")| +', lambda gap: gap[1] or b"\t", re.sub(rb"(?m)^ +| +$", b"", bytes(body))
        )
    if quoted and separator + b' "' in content:
        return re.sub(rb'("[^"]*")|(?<=[%b]) +(?=")' % separator, rb"\1", bytes(body))
    return body


def _parse(body: bytes | memoryview, layout: Layout, quoted: bool) -> pa.Table:
    # Some programs end each row of data, but not the header, with a separator.
    first_row = bytes(body[:MAX_LINE_LENGTH]).lstrip(b"\n").partition(b"\n")[0].decode(errors="ignore")
    surplus = split_row(first_row, layout.delimiter)[len(layout.headings) :]
    headings = distinct_headings(layout.headings + (surplus if not any(surplus) else []))
    misfits: list[str] = []
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body or b"\n"),
            pyarrow.csv.ReadOptions(column_names=headings, block_size=2**22),
            _parse_options(layout, quoted, misfits),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(headings, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid as error:
        raise InputError(misfits[0] if misfits else f"its rows cannot be read: {error}") from None
    if quoted:
        _refuse_swallowed_rows(table, layout.delimiter)
    return table


def _refuse_swallowed_rows(table: pa.Table, separator: str) -> None:
    """A quote that is never closed, or a ditto mark, makes one cell of the rows below it."""
    row = rf"\n([^\n]*[{separator}]){{{min(max(table.num_columns - 1, 2), 1000)}}}"
    for name, column in zip(table.column_names, table.columns, strict=True):
        if (
            _reaches(column, "\n")
            and (place := pc.index(pc.match_substring_regex(column, row), True).as_py()) >= 0
        ):
            raise InputError(
                f'column {name!r} has a " in data row {place + 1} that takes in the rows below; close or delete it'
            )


def _reaches(cells: pa.ChunkedArray, letter: str) -> bool:
    """Whether any byte is as low as `letter`. Few are, and this is many times quicker than a look at each cell."""
    letters = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in cells.chunks)
    return any(each.min(initial=255) <= ord(letter) for each in letters)


def _samples(table: pa.Table) -> pa.Table:
    """Without padding, empty rows, and columns that have neither heading nor content."""
    columns = {
        name: pc.ascii_trim_whitespace(cells) if _reaches(cells, " ") else cells
        for name, cells in zip(table.column_names, table.columns, strict=True)
    }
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
