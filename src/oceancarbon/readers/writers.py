"""Write a file that was read, with new columns beside its own, all at once or not at all."""

import re
import tempfile
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from oceancarbon.errors import InputError
from oceancarbon.readers.cells import NUMBER, in_arrow, matches, typed, with_decimal_points
from oceancarbon.readers.files import Format, is_zarr
from oceancarbon.readers.headings import identify
from oceancarbon.readers.names import split_unit
from oceancarbon.readers.raw import Raw, as_strings
from oceancarbon.readers.units import UNITS, is_our_unit

if TYPE_CHECKING:
    import xarray as xr

Attributes = Mapping[str, Mapping[str, Any]]
_FORMATS: dict[str, Format] = {
    ".csv": "text",
    ".tsv": "text",
    ".parquet": "parquet",
    ".nc": "netcdf",
    ".zarr": "zarr",
}
_ROWS_AT_ONCE = 100_000
_FORMULA = r"(?s)\s*[=@+-].+"
# How values are stored, as against how one format lays them out.
_PORTABLE_ENCODING = (
    "dtype",
    "scale_factor",
    "add_offset",
    "_FillValue",
    "units",
    "calendar",
    "char_dim_name",
)


def check_output(target: Path, source: str | Path) -> Format:
    """The format that the output's name asks for, once it is sure that writing there destroys no input."""
    if target.suffix.lower() not in _FORMATS:
        raise InputError(f"{target}: the output's name must end in {', '.join(_FORMATS)}")
    read, written = Path(str(source).removeprefix("file://")).expanduser().resolve(), target.resolve()
    same = read.exists() and written.exists() and read.samefile(written)
    if same or read in written.parents or written in read.parents:
        raise InputError(f"writing {target} would overwrite the input {source}; choose another output")
    kind = _FORMATS[target.suffix.lower()]
    if target.is_dir() and not (kind == "zarr" and is_zarr(target)):
        raise InputError(f"{target} is a folder that holds no earlier output; choose another name")
    if not target.parent.is_dir():
        raise InputError(f"there is no folder {target.parent} to write into; create it first")
    return kind


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path that takes the place of `target` if the block succeeds."""
    try:
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=target.parent) as folder:
            draft, earlier = Path(folder) / "new", Path(folder) / "earlier"
            yield draft
            # A folder cannot replace another in one step.
            if draft.is_dir() and target.exists():
                target.rename(earlier)
            try:
                draft.replace(target)
            except BaseException:
                if earlier.exists():
                    earlier.rename(target)
                raise
    except (OSError, RuntimeError) as error:  # The netCDF library raises the second on a full disk.
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{target} cannot be written ({cause}); choose another place") from None


def write_beside(raw: Raw, new: Any, target: Path, attributes: Attributes, notes: Mapping[str, str]) -> None:
    """Write `raw` and `new`, a DataFrame for a table and a Dataset for a grid.

    `attributes` describes the new columns. `notes` become columns of a table, or attributes of a Dataset.
    """
    if taken := [name for name in new if name in raw.headings]:
        raise InputError(f"the input already has {', '.join(taken)}; rename or remove what you want replaced")
    kind = _FORMATS[target.suffix.lower()]
    # An earlier run's notes still describe that run's columns.
    earlier = {*raw.headings, *raw.data.attrs}
    notes = {_unused(name, earlier): text for name, text in notes.items()}
    with replacing(target) as draft:
        if kind == "text":
            table = pd.concat([_as_written(raw), new], axis=1).assign(**notes)
            _write_text(table, draft, "\t" if target.suffix.lower() == ".tsv" else ",")
        elif kind == "parquet":
            table = pd.concat([_as_typed(raw), new], axis=1).assign(**notes)
            units = {name: attributes[name]["units"] for name in new if "units" in attributes[name]}
            table.attrs = {**raw.data.attrs, **notes, "units": raw.units | units}
            table.to_parquet(draft, index=False)
        else:
            dataset = _table_as_dataset(raw) if raw.is_table else raw.data.copy()
            for name in new:
                values = (
                    (_unused("row", raw.headings), new[name].to_numpy())
                    if raw.is_table
                    else new[name].variable
                )
                dataset[name] = values
                dataset[name].attrs = dict(attributes[name])
            _write_dataset(dataset.assign_attrs(notes), draft, kind)


def _as_typed(raw: Raw) -> pd.DataFrame:
    if not raw.from_text:
        return raw.data
    return pd.DataFrame({heading: typed(cells, raw.decimal) for heading, cells in raw.data.items()})


def _as_written(raw: Raw) -> pd.DataFrame:
    """The user's cells, with decimal points. A unit other than ours goes into its heading, or it is lost."""
    columns = {}
    for heading, cells in raw.data.items():
        if raw.from_text and raw.decimal == "comma" and typed(cells, "comma").dtype.kind in "fi":
            cells = with_decimal_points(pa.array(cells), "comma").to_pandas()
        found, unit = identify(heading), raw.units.get(heading)
        foreign = (
            found and unit and found.name in UNITS and not found.unit and not is_our_unit(unit, found.name)
        )
        columns[f"{heading} [{unit}]" if foreign else heading] = cells
    return pd.DataFrame(columns, copy=False).rename(columns=raw.written)


def _inert(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """A spreadsheet shows text that starts with an apostrophe, where it would run `=...` as a formula."""
    formula = pc.and_not(matches(text, _FORMULA), matches(text, rf"\s*{NUMBER}|-inf"))
    if not pc.any(formula).as_py():
        return text
    return pc.if_else(formula, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def _cells(values: pd.Series) -> pa.ChunkedArray:
    """A column as CSV spells it. Arrow's own writer would put every text in quotes, or none."""
    if values.dtype.kind in "Mm":
        values = values.astype(str).where(values.notna())
    if values.dtype.kind != "O":
        return pc.cast(pa.array(values), pa.large_string()).fill_null("")
    text = _inert(in_arrow(values)).fill_null("")
    special = pc.match_substring_regex(text, '[,;"\t\r\n]')
    if not pc.any(special).as_py():
        return text
    quoted = pc.replace_substring_regex(pc.replace_substring(text, '"', '""'), "(?s)^(.*)$", r'"\1"')
    return pc.if_else(special, quoted, text)


def _write_text(frame: pd.DataFrame, path: Path, separator: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(separator.join(_cells(pd.Series(list(frame))).to_pylist()) + "\n")
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            columns = [_cells(values) for _, values in frame.iloc[start : start + _ROWS_AT_ONCE].items()]
            lines = pc.binary_join_element_wise(*columns, pa.scalar(separator, pa.large_string()))
            file.write("\n".join(lines.to_pylist()) + "\n")


def _unused(name: str, taken: Collection[str]) -> str:
    return next(choice for n in count(1) if (choice := name if n == 1 else f"{name}_{n}") not in taken)


def _table_as_dataset(raw: Raw) -> "xr.Dataset":
    import xarray as xr

    variables: dict[str, Any] = {}
    for heading, column in _as_typed(raw).items():
        # NetCDF and Zarr allow no slash in a name, and only some first characters.
        name = heading
        if not re.fullmatch(r"\w[^/\x00-\x1f]*", name):
            name = re.sub(r"\W+", "_", split_unit(heading)[0]).strip("_") or "unnamed"
            name = _unused(name, {*variables, *raw.headings})
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            column = column.dt.tz_convert(None)
        values = as_strings(column.to_numpy()) if column.dtype.kind == "O" else column.to_numpy()
        unit = raw.unit(heading) or split_unit(heading)[1]
        attributes = {
            "units": unit if values.dtype.kind in "fiu" else "",
            "long_name": heading if name != heading else "",
        }
        variables[name] = (
            _unused("row", raw.headings),
            values,
            {key: text for key, text in attributes.items() if text},
        )
    return xr.Dataset(variables)


def _write_dataset(dataset: "xr.Dataset", path: Path, kind: Format) -> None:
    for name, variable in list(dataset.variables.items()):
        stored = variable.encoding
        encoding = {key: stored[key] for key in _PORTABLE_ENCODING if key in stored}
        if "missing_value" in stored:
            encoding.setdefault("_FillValue", stored["missing_value"])
        if kind == "netcdf" and stored.get("dtype") == "S1":
            # xarray takes the digits in ERDDAP's `bbp700_qc_strlen` for a length, and warns.
            if stored.get("char_dim_name", "").endswith("_strlen"):
                del stored["char_dim_name"]
            continue
        if variable.dtype.kind in "SUT" or (variable.dtype.kind == "O" and "calendar" not in stored):
            if name not in dataset.indexes:
                dataset[name] = variable.copy(data=as_strings(variable.to_numpy()))
            encoding = {}
        elif kind == "netcdf" and stored.get("zlib"):
            encoding |= {"zlib": True, "complevel": 1}
        if name in dataset.indexes and variable.dtype.kind == "f":
            encoding["_FillValue"] = None
        dataset.variables[name].encoding = encoding
    if kind == "netcdf":
        dataset.to_netcdf(path, engine="netcdf4")
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")
        dataset.to_zarr(path, zarr_format=3, consolidated=True)
