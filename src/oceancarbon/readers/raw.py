"""A file's content as its author wrote it, before names, flags and units are interpreted."""

from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from oceancarbon.errors import InputError
from oceancarbon.readers.cells import decimal_mark
from oceancarbon.readers.delimited import read_cells
from oceancarbon.readers.files import format_of, is_cut_short, unpacked
from oceancarbon.readers.headings import candidates, identify, is_potential
from oceancarbon.readers.options import DecimalMark, ReadOptions, column_option
from oceancarbon.readers.units import UNITS, unit_in

if TYPE_CHECKING:
    import xarray as xr

MAX_ROWS_FROM_GRID = 50_000_000
# Arrays above this many cells are read lazily, in chunks of about this size.
CHUNK_CELLS = 2_000_000


@dataclass(frozen=True)
class Raw:
    """`data` is a DataFrame or a Dataset. From delimited text, every cell is text.

    `written` gives the file's own heading for each column that was renamed because its heading repeats.
    `potential` names the variables whose attributes call them a potential temperature.
    """

    data: Any
    units: dict[str, str] = field(default_factory=dict)
    from_text: bool = False
    preamble: str = ""
    decimal: DecimalMark | None = None
    written: dict[str, str] = field(default_factory=dict)
    potential: frozenset[str] = frozenset()

    @property
    def is_table(self) -> bool:
        return isinstance(self.data, pd.DataFrame)

    @property
    def headings(self) -> list[str]:
        return list(self.data.columns if self.is_table else self.data.variables)

    def column(self, heading: str) -> Any:
        """A Series, or a DataArray without coordinates."""
        if self.is_table:
            return self.data[heading]
        import xarray as xr

        return xr.DataArray(self.data.variables[heading].to_base_variable(), name=heading)

    def unit(self, heading: str) -> str:
        found = identify(heading)
        return (found.unit if found else "") or self.units.get(heading, "")


def open_raw(source: str | Path, options: ReadOptions) -> Raw:
    """Open a local file or Zarr store, or the URL of a Zarr store. Large arrays stay lazy."""
    source = str(source).removeprefix("file://")
    if "://" in source:
        try:
            return from_dataset(open_dataset(source, "zarr"))
        except (FileNotFoundError, ValueError, ImportError) as error:
            raise InputError(
                f"no Zarr store opens there ({type(error).__name__}); check the address, "
                "or download a file of another format first"
            ) from None
    path = Path(source).expanduser()
    match format_of(path):
        case "zarr":
            return from_dataset(open_dataset(path, "zarr"))
        case "netcdf":
            with unpacked(path) as local:
                dataset = open_dataset(local, "netcdf4")
                return from_dataset(dataset if local == path else dataset.load())
        case "parquet":
            with unpacked(path) as local:
                return _from_parquet(local, options)
    cells, layout, preamble = read_cells(path, options)
    written = dict(zip(layout.headings, layout.written, strict=True))
    return Raw(cells, layout.units, True, preamble, _decimal(cells, options), written)


def _decimal(frame: pd.DataFrame, options: ReadOptions) -> DecimalMark | None:
    measured = [frame[found[0]] for name, found in candidates(frame, options).items() if name in UNITS]
    return options.decimal or decimal_mark(cells for cells in measured if cells.dtype.kind == "O")


def _from_parquet(path: Path, options: ReadOptions) -> Raw:
    import pyarrow.parquet

    try:
        frame = pyarrow.parquet.ParquetFile(path).read().to_pandas()
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"it is damaged Parquet ({error}); write it again") from None
    return from_frame(frame, options)


def from_frame(frame: pd.DataFrame, options: ReadOptions) -> Raw:
    """A user's DataFrame, with its rows in order. `attrs["units"]` may give the unit of each column."""
    frame = _with_index_as_columns(frame).rename(columns=str)
    if frame.columns.has_duplicates:
        raise InputError(
            f"several columns are called {frame.columns[frame.columns.duplicated()][0]!r}; keep one"
        )
    # Neither NetCDF nor Arrow's text has half precision.
    frame = frame.astype({name: np.float32 for name, kind in frame.dtypes.items() if kind == np.float16})
    units = frame.attrs.get("units")
    return Raw(frame, dict(units) if isinstance(units, dict) else {}, decimal=_decimal(frame, options))


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """An index is the user's data too, unless it only counts rows or repeats a column."""
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    kept = [
        place
        for place, level in enumerate(levels)
        if level.name not in frame and (level.name is not None or level.dtype.kind not in "iu")
    ]
    return (frame.reset_index(kept) if kept else frame).reset_index(drop=True)


def open_dataset(source: str | Path, engine: str) -> "xr.Dataset":
    """A Dataset whose times are decoded where a calendar allows: the World Ocean Atlas's months are not."""
    import xarray as xr

    quiet: dict[str, Any] = {"consolidated": False} if engine == "zarr" else {}
    dataset = xr.open_dataset(
        source, engine=engine, decode_times=False, decode_timedelta=False, cache=False, **quiet
    )
    if is_cut_short(Path(source), dataset):
        raise InputError("it is cut short; fetch the file again")
    for name, variable in list(dataset.variables.items()):
        if " since " in str(variable.attrs.get("units")):
            try:
                dataset[name] = xr.coders.CFDatetimeCoder().decode(variable.to_base_variable(), name).load()
            except (ValueError, OverflowError):
                continue
    return dataset


def from_dataset(dataset: "xr.Dataset", lazy: bool = True) -> Raw:
    dataset = _without_ragged_arrays(dataset)
    largest = max(dataset.variables.values(), key=lambda variable: variable.size, default=None)
    if lazy and largest is not None and largest.size > CHUNK_CELLS and not dataset.chunks:
        from dask.array.core import normalize_chunks

        stored = largest.encoding.get("chunks") or largest.encoding.get("chunksizes")
        stored = stored or (*[1] * (largest.ndim - 2), *largest.shape[-2:])
        chunks = normalize_chunks("auto", largest.shape, CHUNK_CELLS, np.dtype("u1"), stored)
        dataset = dataset.chunk({dim: sizes[0] for dim, sizes in zip(largest.dims, chunks, strict=True)})
    described = {str(name): variable.attrs for name, variable in dataset.variables.items()}
    units = {name: unit for name, attributes in described.items() if (unit := unit_in(attributes))}
    potential = frozenset(name for name, attributes in described.items() if is_potential(attributes))
    return Raw(dataset, units, potential=potential)


def _without_ragged_arrays(dataset: "xr.Dataset") -> "xr.Dataset":
    """Repeat what a CF trajectory file gives once a cruise for each of the cruise's samples."""
    import xarray as xr

    for name, counts in dataset.data_vars.items():
        if samples := counts.attrs.get("sample_dimension"):
            owner = xr.Variable(samples, np.repeat(np.arange(counts.size), counts.to_numpy().astype(int)))
            return dataset.drop_vars([name]).isel({counts.dims[0]: owner})
    return dataset


def as_rows(raw: Raw, options: ReadOptions) -> Raw:
    """A Dataset as a table with one row a sample. What is not given per sample, like bounds, is left out."""
    if raw.is_table:
        return raw
    variables = raw.data.variables
    ours = [variables[found[0]] for found in candidates(raw.headings, options).values()]
    ours.sort(key=lambda variable: -variable.ndim)
    sizes = {dim: size for variable in ours for dim, size in variable.sizes.items()}
    if not ours:
        raise InputError(
            f"none of its variables is known: {', '.join(raw.headings)}; name them with {column_option('lat', 'NAME')}"
        )
    if prod(sizes.values()) > MAX_ROWS_FROM_GRID:
        raise InputError(
            f"its {prod(sizes.values()):,} cells are more than the {MAX_ROWS_FROM_GRID:,} that a table "
            "may have; keep it a grid, in NetCDF or Zarr"
        )
    profiles = "N_LEVELS" in sizes
    columns, padding = {}, np.full(prod(sizes.values()), profiles)
    for name, variable in variables.items():
        if set(variable.dims) <= set(sizes) and (variable.ndim or identify(name)):
            variable = variable.to_base_variable().compute()
            if variable.dtype.kind in "SO":
                variable = variable.copy(data=as_strings(variable.to_numpy()))
            columns[name] = variable.set_dims(sizes).to_numpy().ravel()
            if "N_LEVELS" in variable.dims and variable.dtype.kind == "f":
                padding &= np.isnan(columns[name])
    return replace(raw, data=pd.DataFrame(columns)[~padding].reset_index(drop=True))


def as_strings(values: np.ndarray) -> np.ndarray:
    """NetCDF's padded bytes, and any other objects, as text. What is missing becomes empty."""
    items = values.ravel().astype(object)
    try:
        codes, distinct = pd.factorize(items)
    except TypeError:  # Parquet's lists and records cannot be hashed.
        codes, distinct = np.where(pd.isna(items), -1, np.arange(items.size)), items
    text = [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in distinct]
    return np.array([*map(str.strip, text), ""], dtype=object)[codes].reshape(values.shape)
