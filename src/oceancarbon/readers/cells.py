"""Numbers from cells of text, as people and spreadsheets write them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oceancarbon.errors import InputError
from oceancarbon.readers.options import DecimalMark, choice_option

MISSING = (
    "", "-", "--", "---", "–", "—", ".", "?", "na", "n/a", "n.a.", "nan", "nat", "nd", "n.d.", "null", "none",
    "missing", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#nv",
)  # fmt: skip
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_MARKS = {"point": r"\.", "comma": ","}
_GAP = "[ '\u2019]"
_ANGLE = re.compile(
    r"""(?P<before>[NSEW])?\s*(?P<minus>-)?(?P<degrees>\d+(\.\d+)?)[°o\s]*"""
    r"""((?<=[°o\s])(?P<minutes>[0-5]?\d(\.\d+)?)['\u2032\u2019\s]*"""
    r"""((?<=['\u2032\u2019\s])(?P<seconds>[0-5]?\d(\.\d+)?)["'\u2032”\s]*)?)?(?P<after>[NSEW])?"""
)
HEMISPHERES = {"lat": {"N": 1, "S": -1}, "lon": {"E": 1, "W": -1}}


def in_arrow(cells: pd.Series) -> pa.Array | pa.ChunkedArray:
    """Any cells as text. Bytes that are no UTF-8 are spelled like `\\xb5`."""
    if cells.dtype == object:
        cells = cells.map(
            lambda cell: cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else cell
        )
    return pa.array(cells.astype("string[pyarrow]")).cast(pa.large_string())


def as_text(cells: pd.Series) -> pa.Array:
    """The cells without padding, null where they say that a value is missing."""
    text = in_arrow(cells)
    if isinstance(text, pa.ChunkedArray):
        text = text.combine_chunks()
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), None, text)


def _has_empty(text: pa.Array | pa.ChunkedArray) -> bool:
    """Whether any cell ends where it starts, which is many times quicker to see than the cells' lengths."""
    for chunk in getattr(text, "chunks", [text]):
        starts = np.frombuffer(chunk.buffers()[1] or b"", np.int64)[chunk.offset :][: len(chunk) + 1]
        if (starts[1:] == starts[:-1]).any():
            return True
    return False


def cast_as_is(cells: pd.Series, kind: pa.DataType) -> np.ndarray | None:
    """The quick way for clean cells, which are empty or in the standard spelling. None if any is not."""
    text = in_arrow(cells)
    if _has_empty(text):
        text = pc.if_else(pc.equal(text, ""), None, text)
    try:
        # Arrow is slow to fail on a long column.
        pc.cast(text[:100], kind)
        return np.asarray(pc.cast(text, kind))
    except pa.ArrowInvalid:
        return None


def matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, f"^({pattern})$")


def refuse_cell(cells: pd.Series, wrong: object, problem: str) -> None:
    """Raise for the first of the cells that is `wrong`, if any is."""
    rows = np.flatnonzero(np.asarray(wrong, dtype=bool))
    if rows.size:
        value = str(cells.iloc[rows[0]])[:60]
        raise InputError(f"column {cells.name!r} has {value!r} in data row {rows[0] + 1}, {problem}")


def _grouped(mark: str, groups: str) -> str:
    return rf"[+-]?[1-9]\d{{0,2}}({mark}\d{{3}}){groups}"


def decimal_mark(columns: Iterable[pd.Series]) -> DecimalMark | None:
    """The decimal mark that the columns' first rows show, if they show one alone. `1,234` shows none."""
    heads = [in_arrow(cells[:2000]) for cells in columns]
    text = pc.ascii_trim_whitespace(pa.chunked_array(heads, pa.large_string()))

    def shown(mark: str) -> bool:
        decimals = text.filter(matches(text, rf"[^.,]*{mark}\d+"))
        return not pc.all(matches(decimals, _grouped(mark, "")), min_count=0).as_py()

    point, comma = shown(_MARKS["point"]), shown(_MARKS["comma"])
    if point and comma and pc.any(doubtful := matches(text, _grouped(_MARKS["point"], ""))).as_py():
        raise InputError(
            f"it has both decimal points and decimal commas, so the point in {text.filter(doubtful)[0]} may mark "
            f"thousands; give the decimal mark, comma or point, with {choice_option('decimal', 'point')}"
        )
    return None if point == comma else "point" if point else "comma"


def with_decimal_points(text: pa.Array, decimal: DecimalMark | None) -> pa.Array:
    """Numbers without thousands separators, with a decimal point and a plain minus sign."""
    text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "^[−–]", "-")
    spaced = matches(text, _grouped(_GAP, r"+([.,]\d*)?"))
    text = pc.if_else(spaced, pc.replace_substring_regex(text, _GAP, ""), text)
    for name, mark in _MARKS.items():
        thousands = matches(text, _grouped(mark, rf"+([^\d{mark}]\d*)?"))
        if name == (decimal or "point"):
            thousands = pc.and_not(thousands, matches(text, _grouped(mark, "")))
        text = pc.if_else(thousands, pc.replace_substring_regex(text, mark, ""), text)
    return pc.replace_substring(text, ",", ".")


def parse_numbers(cells: pd.Series, decimal: DecimalMark | None = None, name: str = "") -> np.ndarray:
    """The cells as float64. A latitude or longitude, so named, may be written like `22°45.5'N`."""
    if decimal != "comma" and (numbers := cast_as_is(cells, pa.float64())) is not None:
        return numbers
    text = as_text(cells)
    if decimal is None:
        refuse_cell(
            cells,
            matches(text, _grouped(",", "")).fill_null(False),
            "whose comma may mark decimals or thousands; give the decimal mark, comma or point, with "
            + choice_option("decimal", "comma"),
        )
    text = with_decimal_points(text, decimal)
    plain = matches(text, NUMBER).fill_null(True)
    numbers = np.array(pc.cast(pc.if_else(plain, text, None), pa.float64()))
    others = ~np.asarray(plain)
    if name in HEMISPHERES:
        numbers[others] = [_angle(cell, HEMISPHERES[name]) for cell in text.filter(others).to_pylist()]
    refuse_cell(cells, others & np.isnan(numbers), "which is not a number; correct it or leave it empty")
    return numbers


def _angle(cell: str, signs: dict[str, int]) -> float:
    parts = _ANGLE.fullmatch(cell)
    if parts is None:
        return np.nan
    hemisphere = (parts["before"] or "") + (parts["after"] or "")
    if hemisphere and (parts["minus"] or hemisphere not in signs):
        return np.nan
    size = float(parts["degrees"]) + float(parts["minutes"] or 0) / 60 + float(parts["seconds"] or 0) / 3600
    return size * signs.get(hemisphere, -1 if parts["minus"] else 1)


def typed(cells: pd.Series, decimal: DecimalMark | None) -> pd.Series:
    """A column of text as numbers where that loses nothing: `007` and 20-digit ids stay text."""
    if len(cells) > 100 and typed(cells[:100], decimal).dtype.kind == "O":
        return cells
    text = as_text(cells)
    if decimal == "comma":
        text = with_decimal_points(text, decimal)
    if pc.any(matches(text, r"[+-]?(0\d.*|\d{16,})|\d+[eE]\d+")).as_py():
        return cells
    whole = text.null_count == 0 and pc.all(matches(text, r"-?\d+")).as_py()
    try:
        numbers = pc.cast(text, pa.int64() if whole else pa.float64())
    except pa.ArrowInvalid:
        return cells
    return pd.Series(numbers.to_numpy(zero_copy_only=False), index=cells.index, name=cells.name)
