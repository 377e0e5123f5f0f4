"""`read_table`: a provider's file or a user's own, as a DataFrame in our names and units."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from oceancarbon.readers.cells import typed
from oceancarbon.readers.files import naming
from oceancarbon.readers.headings import stem
from oceancarbon.readers.options import DateOrder, DecimalMark, ReadOptions
from oceancarbon.readers.raw import Raw, as_rows, open_raw
from oceancarbon.readers.standard import Standardiser
from oceancarbon.readers.units import UNITS

_LABELS = ("cruise", "station", "cast")
_ARGO_PROFILE = ("platformnumber", "cyclenumber", "direction")


def read_table(
    path: str | Path,
    *,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    decimal: DecimalMark | None = None,
) -> pd.DataFrame:
    """Read delimited text, Parquet, NetCDF or Zarr, with one row a sample.

    The variables that we know come first, in our names and units (`attrs["units"]`), with NaN for fill
    values and for values that the provider flags as bad. The file's other columns follow.

    The options settle what a file leaves open: `columns={"temperature": "T2"}`, `units={"oxygen": "ml/l"}`,
    `date_order="dmy"`, `decimal="comma"`.
    """
    options = ReadOptions(columns or {}, units or {}, date_order, decimal)
    with naming(path):
        return standard_table(as_rows(open_raw(path, options), options), options)


def standard_table(raw: Raw, options: ReadOptions) -> pd.DataFrame:
    reader = Standardiser(raw, options)
    ours = reader.read()
    used = set(reader.sources.values())
    for name in (*_LABELS, "count"):
        if name in reader.candidates:
            used.add(heading := reader.candidates[name][0])
            ours[name] = _label(raw.data[heading]) if name == "cruise" else _other(raw, heading)
    by_stem = reader.quality.by_stem
    if "profile" not in by_stem:
        argo = [raw.data[by_stem[key]] for key in _ARGO_PROFILE if key in by_stem]
        ship = [ours[name] for name in _LABELS if name in ours]
        if keys := argo if "cyclenumber" in by_stem else ship if "station" in ours else None:
            ours["profile"] = raw.data.groupby(keys, sort=False, dropna=False, observed=True).ngroup() + 1
    for heading in raw.headings:
        if heading not in used:
            ours[_free_name(heading, ours, "ctdprs" in by_stem)] = _other(raw, heading)
    frame = pd.DataFrame(ours, index=raw.data.index, copy=False)
    frame.attrs["units"] = {name: UNITS[name] for name in frame if name in UNITS}
    return frame


def _label(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "fiu":
        return column.astype("string").str.removesuffix(".0")
    return column.mask(column == "") if isinstance(column.dtype, pd.StringDtype) else column


def _other(raw: Raw, heading: str) -> pd.Series:
    column = typed(raw.data[heading], raw.decimal) if raw.from_text else raw.data[heading]
    if column.dtype.kind not in "fi":
        return column
    # Nothing is known of the column's range, so only marks that no quantity or id takes are removed.
    fill = column.isin([-999, -9999, -1e10]) | (column.abs() > 1e30)
    return column.mask(fill) if fill.any() else column


def _free_name(heading: str, taken: Mapping[str, object], is_exchange: bool) -> str:
    """A column that was not read as one of our variables must not bear that variable's name."""
    if is_exchange and stem(heading) == "depth":
        return "bottom_depth"
    return f"{heading}_as_given" if heading in taken or heading in UNITS else heading
