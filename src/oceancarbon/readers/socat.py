"""Surface fCO2 observations, from any of SOCAT's files or a plain table, as means by cell and month."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from oceancarbon.errors import InputError
from oceancarbon.readers.delimited import Layout, find_layout, parse_options
from oceancarbon.readers.files import format_of, naming, open_bytes, unpacked
from oceancarbon.readers.headings import candidates, stem
from oceancarbon.readers.options import ReadOptions
from oceancarbon.readers.raw import Raw, as_rows, from_dataset, open_dataset, open_raw
from oceancarbon.readers.standard import Standardiser
from oceancarbon.seawater.gas import fugacity_factor

BLOCK_BYTES = 2**23
SLAB_CELLS = 2**22
_HEAD_BYTES = 2**24
_SYNTHESIS_HEADER = b"\tQC_Flag\tyr\t"
_SYNTHESIS_LABELS = ("expocode", "qcflag")
_SYNTHESIS_NUMBERS = ("yr", "mon", "longitude", "latitude", "fco2rec", "fco2recflag")


def read_observations(
    path: Path, resolution: float = 1.0, options: ReadOptions | None = None
) -> pd.DataFrame:
    """One row per observed cell and month, sorted: `time`, `lat`, `lon`, `fco2` in µatm and `count`.

    Where the file names cruises, each has the same weight in a cell however often it sampled, as in SOCAT's
    gridded product (Sabine et al. 2013). No value is dropped for being extreme.
    """
    options = options or ReadOptions()
    means = _CellMeans(resolution)
    with naming(path):
        for piece in _pieces(Path(path), options):
            means.add(_observations(piece, options))
        return means.result()


def _pieces(path: Path, options: ReadOptions) -> Iterator[Raw]:
    kind = format_of(path)
    if kind == "netcdf":
        with unpacked(path) as plain, open_dataset(plain, "netcdf4") as dataset:
            yield from _slabs(dataset, options)
    elif kind == "text" and (header := _synthesis_header(path, options)):
        yield from _synthesis_blocks(path, *header)
    else:
        yield as_rows(open_raw(path, options), options)


def _slabs(dataset: object, options: ReadOptions) -> Iterator[Raw]:
    """The cells that hold data, a few months at a time. The other variables of SOCAT's file are not read."""
    raw = from_dataset(dataset, lazy=False)  # type: ignore[arg-type]
    found = {name: headings[0] for name, headings in candidates(raw.headings, options).items()}
    target = found.get("fco2") or found.get("pco2")
    if target is None or raw.data[target].ndim < 3:
        yield as_rows(raw, options)
        return
    field = raw.data.variables[target]
    wanted = ["time", "lat", "lon", "count", *([] if "fco2" in found else ["sst", "temperature"])]
    variables = {
        heading: raw.data.variables[heading] for heading in [target, *map(found.get, wanted)] if heading
    }
    step = max(1, SLAB_CELLS * field.shape[0] // field.size)
    for start in range(0, field.shape[0], step):
        slab = {field.dims[0]: slice(start, start + step)}
        arrays = {
            name: values.isel(slab, missing_dims="ignore").to_base_variable().load()
            for name, values in variables.items()
        }
        # NaN and the fill value -1e34 both fail this test.
        observed = np.nonzero(arrays[target].to_numpy() > -1e30)
        sizes = arrays[target].sizes
        rows = {name: values.set_dims(sizes).to_numpy()[observed] for name, values in arrays.items()}
        yield replace(raw, data=pd.DataFrame(rows))


def _synthesis_header(path: Path, options: ReadOptions) -> tuple[Layout, int] | None:
    """The layout of SOCAT's synthesis file and the place of its first row, below a table of cruises."""
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
    mark = head.find(_SYNTHESIS_HEADER)
    end = head.find(b"\n", mark) + 1
    if mark < 0 or not end:
        return None
    return find_layout(head[head.rfind(b"\n", 0, mark) + 1 : end].decode("latin-1").strip(), options), end


def _synthesis_blocks(path: Path, layout: Layout, first_row: int) -> Iterator[Raw]:
    types = {name: pa.float64() for name in layout.headings if stem(name) in _SYNTHESIS_NUMBERS}
    labels = pa.dictionary(pa.int32(), pa.string())
    types |= {name: labels for name in layout.headings if stem(name) in _SYNTHESIS_LABELS}
    misfits: list[str] = []
    parsing = parse_options(layout, misfits)
    parsing.quote_char, parsing.newlines_in_values = False, False
    reading = pyarrow.csv.ReadOptions(column_names=layout.headings, block_size=BLOCK_BYTES // 4)
    converting = pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types))
    with open_bytes(path) as stream:
        stream.read(first_row)
        # One block at a time, each ending with a whole row, keeps memory flat.
        while block := stream.read(BLOCK_BYTES) + stream.readline():
            try:
                table = pyarrow.csv.read_csv(pa.BufferReader(block), reading, parsing, converting)
            except pa.ArrowInvalid as error:
                raise InputError(
                    misfits[0] if misfits else f"a row is damaged ({error}); fetch it again"
                ) from None
            yield Raw(table.to_pandas())


def _observations(raw: Raw, options: ReadOptions) -> pd.DataFrame:
    """The piece's usable rows: `time`, `lat`, `lon`, `fco2`, `count` and `cruise`."""
    reader = Standardiser(raw, options)
    gas = ["fco2"] if "fco2" in reader.candidates else ["pco2", "sst", "temperature"]
    values = reader.read(["time", "lat", "lon", *gas])
    if "pco2" in values:
        temperature = values.get("sst", values.get("temperature"))
        if temperature is None:
            raise InputError("turning its pCO2 into fCO2 takes the temperature; add a column sst")
        values["fco2"] = values["pco2"] * fugacity_factor(temperature)
    needed = ["time", "lat", "lon", "fco2"]
    if missing := [name for name in needed if name not in values]:
        raise InputError(
            f"it has no {' or '.join(missing)}; observations need time (or year and month), lat, lon and fco2 "
            f"(or pco2 and sst), and its columns are {', '.join(raw.headings)}"
        )
    rows = pd.DataFrame({name: values[name] for name in needed})
    count, cruise = (reader.candidates.get(name, [""])[0] for name in ("count", "cruise"))
    rows["count"] = reader.quality.numbers(count).fillna(1).clip(lower=1) if count else 1.0
    rows["cruise"] = raw.data[cruise] if cruise else 0
    return rows.dropna(subset=needed)


class _CellMeans:
    """Sums by cruise, cell and month. Memory grows with the cells observed, not with the rows."""

    def __init__(self, resolution: float) -> None:
        if not 0.01 <= resolution <= 180 or abs(180 / resolution - round(180 / resolution)) > 1e-9:
            raise InputError(f"the resolution is {resolution}; it must divide 180 degrees, like 1 or 0.25")
        self.resolution, self.rows = resolution, round(180 / resolution)
        self.cruises: dict[object, int] = {}
        self.sums: list[pd.DataFrame] = []

    def add(self, observations: pd.DataFrame) -> None:
        month = observations["time"].to_numpy().astype("datetime64[M]").astype(np.int64)
        # The poles belong to the last row of cells. The margin keeps 0.3 / 0.1 from falling short of 3.
        row, column = (
            np.minimum(
                (observations[name].to_numpy(float) + shift) / self.resolution + 1e-9, size - 1
            ).astype(np.int64)
            for name, shift, size in (("lat", 90, self.rows), ("lon", 180, 2 * self.rows))
        )
        codes, names = pd.factorize(observations["cruise"], use_na_sentinel=False)
        numbers = np.array(
            [self.cruises.setdefault(str(name), len(self.cruises)) for name in names], dtype=int
        )
        count = observations["count"].to_numpy(float)
        terms = {
            "cell": (month * self.rows + row) * 2 * self.rows + column,
            "cruise": numbers[codes],
            "total": observations["fco2"].to_numpy(float) * count,
            "count": count,
        }
        self.sums.append(pd.DataFrame(terms).groupby(["cell", "cruise"], sort=False, as_index=False).sum())

    def result(self) -> pd.DataFrame:
        if not any(len(sums) for sums in self.sums):
            raise InputError(
                "it holds no usable fCO2: every row is flagged, or lacks a value, time or position"
            )
        by_cruise = pd.concat(self.sums).groupby(["cell", "cruise"], sort=False).sum()
        by_cruise["fco2"] = by_cruise["total"] / by_cruise["count"]
        cells = by_cruise.groupby("cell").agg({"fco2": "mean", "count": "sum"})
        rest, column = np.divmod(cells.index.to_numpy(), 2 * self.rows)
        month, row = np.divmod(rest, self.rows)
        return pd.DataFrame(
            {
                "time": month.astype("datetime64[M]").astype("datetime64[ns]"),
                "lat": (row + 0.5) * self.resolution - 90,
                "lon": (column + 0.5) * self.resolution - 180,
                "fco2": cells["fco2"].to_numpy(),
                "count": cells["count"].to_numpy().round().astype(np.int64),
            }
        )
