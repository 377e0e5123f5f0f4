"""Surface fCO2 observations, from any of SOCAT's files or a plain table, as means by cell and month."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.readers import synthesis
from oceancarbon.readers.files import format_of, naming, unpacked
from oceancarbon.readers.headings import candidates
from oceancarbon.readers.options import ReadOptions, unit_option
from oceancarbon.readers.raw import Raw, as_rows, from_dataset, open_dataset, open_raw
from oceancarbon.readers.standard import Standardiser
from oceancarbon.seawater.gas import fugacity_factor

if TYPE_CHECKING:
    import xarray as xr

SLAB_CELLS = 2**22
# Single cells go lower, but a whole file does only in the wrong unit.
_LOWEST_MEDIAN = 70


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
        for observations in _pieces(Path(path), options):
            means.add(observations)
        return means.result()


def _pieces(path: Path, options: ReadOptions) -> Iterator[pd.DataFrame]:
    kind = format_of(path)
    if kind == "netcdf":
        with unpacked(path) as plain, open_dataset(plain, "netcdf4") as dataset:
            for slab in _slabs(dataset, options):
                yield _observations(slab, options)
    elif kind == "text" and (header := synthesis.find_header(path)):
        yield from synthesis.read_blocks(path, *header)
    else:
        yield _observations(as_rows(open_raw(path, options), options), options)


def _slabs(dataset: "xr.Dataset", options: ReadOptions) -> Iterator[Raw]:
    """The cells that hold data, a few months at a time. The other variables of SOCAT's file are not read."""
    raw = from_dataset(dataset, lazy=False)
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
            f"it has no {' or '.join(missing)}; it needs time (or year and month), lat, lon and fco2 "
            f"(or pco2 and sst), and its columns are {', '.join(raw.headings)}"
        )
    rows = pd.DataFrame({name: values[name] for name in needed})
    count, cruise = (reader.candidates.get(name, [""])[0] for name in ("count", "cruise"))
    rows["count"] = reader.quality.numbers(count).fillna(1).clip(lower=1) if count else 1.0
    rows["cruise"] = raw.data[cruise] if cruise else 0
    return rows.dropna(subset=needed)


class _CellMeans:
    """Sums by cruise, cell and month. Memory grows with the cells visited, not with the rows."""

    def __init__(self, resolution: float) -> None:
        if not 0.01 <= resolution <= 180 or abs(180 / resolution - round(180 / resolution)) > 1e-9:
            raise InputError(f"the resolution is {resolution}; it must divide 180 degrees, like 1 or 0.25")
        self.resolution, self.rows = resolution, round(180 / resolution)
        self.cruises: dict[object, int] = {}
        self.sums: list[pd.DataFrame] = []

    def add(self, observations: pd.DataFrame) -> None:
        if observations.empty:
            return
        month = observations["time"].to_numpy().astype("datetime64[M]").astype(np.int64)
        # The north pole belongs to the last row of cells.
        row = np.minimum(self._steps(observations["lat"], -90), self.rows - 1)
        column = self._steps(observations["lon"], -540) % (2 * self.rows)
        cell = (month * self.rows + row) * 2 * self.rows + column
        codes, names = pd.factorize(observations["cruise"], use_na_sentinel=False)
        numbers = np.array([self.cruises.setdefault(str(name), len(self.cruises)) for name in names])
        # A ship stays in a cell for many rows, so summing each stay leaves little to keep.
        stays = np.flatnonzero(np.r_[True, (cell[1:] != cell[:-1]) | (codes[1:] != codes[:-1])])
        count = observations["count"].to_numpy(float)
        sums = {
            "cell": cell[stays],
            "cruise": numbers[codes[stays]],
            "total": np.add.reduceat(observations["fco2"].to_numpy(float) * count, stays),
            "count": np.add.reduceat(count, stays),
        }
        self.sums.append(pd.DataFrame(sums))

    def _steps(self, degrees: pd.Series, origin: float) -> np.ndarray:
        # The margin keeps 0.3 / 0.1 from falling short of 3.
        return ((degrees.to_numpy(float) - origin) / self.resolution + 1e-9).astype(np.int64)

    def result(self) -> pd.DataFrame:
        if not self.sums:
            raise InputError(
                "it holds no usable fCO2: every row is flagged, or lacks a value, time or position"
            )
        by_cruise = pd.concat(self.sums).groupby(["cell", "cruise"], sort=False).sum()
        by_cruise["fco2"] = by_cruise["total"] / by_cruise["count"]
        cells = by_cruise.groupby("cell").agg({"fco2": "mean", "count": "sum"})
        if (typical := cells["fco2"].median()) < _LOWEST_MEDIAN:
            raise InputError(
                f"its fCO2 is typically {typical:.3g}, far below the ocean's 300 to 400 uatm; "
                f"give the unit in the heading, like fco2 [Pa], or with {unit_option('fco2', 'Pa')}"
            )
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
