"""A provider's gridded field, in our units and on its own grid: a series, a climatology or one map."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cftime
import numpy as np
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers.files import format_of, is_cut_short, naming, unpacked
from oceancarbon.readers.indices import read_index
from oceancarbon.readers.names import canonical_name
from oceancarbon.readers.options import DateOrder
from oceancarbon.readers.units import FILL_VALUES, HUGE, PLAUSIBLE, SMALL_FILL_VALUES, UNITS, convert

_SLAB_VALUES = 8_000_000
_MARKS = np.array([*FILL_VALUES, *SMALL_FILL_VALUES], np.float32)
_MAX_IMPLAUSIBLE_SHARE = 0.01


@dataclass(frozen=True)
class Field:
    """`data` is lazy, with dimensions (step, lat, lon). A zonal field has one longitude."""

    name: str
    label: str
    data: xr.DataArray
    unit: str
    months: np.ndarray | None
    """The datetime64[M] of each step of a series. None for a climatology (January first) or one map."""

    @property
    def lat(self) -> np.ndarray:
        return self.data["lat"].values

    @property
    def lon(self) -> np.ndarray:
        return self.data["lon"].values

    def maps(self) -> Iterator[np.ndarray]:
        """Each step in our unit, with NaN for fill values. A few are in memory at a time."""
        steps = max(1, _SLAB_VALUES // (len(self.lat) * len(self.lon)))
        for first in range(0, len(self.data), steps):
            try:
                slab = self.data[first : first + steps].values
            except (OSError, RuntimeError) as error:
                raise InputError(f"{self.label} is damaged ({error}); download it again.") from None
            yield from self._in_our_unit(slab) if self.name in UNITS else without_fill_values(slab)

    def _in_our_unit(self, given: np.ndarray) -> np.ndarray:
        given = given.astype(np.float32, copy=False)
        try:
            values = convert(given, self.unit, self.name)
        except InputError as error:
            raise InputError(f"{self.label}: {error}. If the file's label is wrong, set `units`.") from None
        low, high = PLAUSIBLE[self.name]
        rounding = 1e-4 * (high - low)
        outside = (values < low - rounding) | (values > high + rounding)
        suspect = given[outside]
        suspect = suspect[(np.abs(suspect) < HUGE) & ~np.isin(suspect, _MARKS)]
        if len(suspect) > _MAX_IMPLAUSIBLE_SHARE * np.isfinite(given).sum():
            raise InputError(
                f"{self.label}: {self.name} is labelled {self.unit!r} but holds {np.median(suspect):g}, whereas "
                f"it lies between {low:g} and {high:g} {UNITS[self.name]}. Set `units` to the file's real unit."
            )
        values = values.clip(low, high)
        values[outside] = np.nan
        if self.name == "ice" and 0 < np.nanmax(values, initial=0) <= 0.0101:
            raise InputError(
                f"{self.label}: ice, labelled {self.unit!r}, never exceeds 1 %. If it is a fraction, set `units: '1'`."
            )
        return values


def without_fill_values(given: np.ndarray) -> np.ndarray:
    """For a variable of unknown range, of which -9 or -99 might be real values."""
    marks = np.array(FILL_VALUES, np.float32)
    return np.where((np.abs(given) >= HUGE) | np.isin(given.astype(np.float32), marks), np.nan, given)


@contextmanager
def open_field(
    path: Path,
    name: str,
    variable: str | None = None,
    units: str | None = None,
    date_order: DateOrder | None = None,
) -> Iterator[Field]:
    """Our variable `name` from NetCDF, Zarr or, for xCO2, NOAA's table of latitude bands.

    A variable that we do not know keeps its unit. It, and xCO2, may be a table of one value a month.
    `variable` is its name in the file, where ours and the known spellings fail. `units` overrides the file's.
    """
    if name == "xco2" and {".txt", ".dat"} & set(path.suffixes):
        yield _read_boundary_layer(path)
        return
    if name == "xco2" or name not in (*UNITS, "region"):
        with naming(path.name):
            is_table = format_of(path) in ("text", "parquet")
            index = read_index(path, variable or name, date_order) if is_table else None
        if index is not None:
            dates, values = index
            everywhere = np.tile(values[:, None, None], (1, 2, 1))
            data = xr.DataArray(everywhere, {"lat": [-45.0, 45.0], "lon": [0.0]}, ("step", "lat", "lon"))
            yield Field(name, path.name, data, units or UNITS.get(name, "1"), dates)
            return
    with open_whole(path) as dataset:
        data = dataset[_choose_variable(dataset, name, variable, path.name)]
        unit = units or str(data.attrs.get("units", "")) or ("1" if UNITS.get(name, "1") == "1" else "")
        if not unit:
            raise InputError(
                f"{path.name}: {data.name} declares no unit; set `units`, such as {UNITS[name]!r}."
            )
        data, months = _arrange(dataset, data, path.name)
        yield Field(name, path.name, data, unit, months)


@contextmanager
def open_whole(path: Path) -> Iterator[xr.Dataset]:
    with ExitStack() as cleanup:
        with naming(path.name):
            plain = path if path.is_dir() else cleanup.enter_context(unpacked(path))
        try:
            engine = "zarr" if path.is_dir() else "netcdf4"
            dataset = xr.open_dataset(plain, engine=engine, decode_times=False, decode_timedelta=False)
            cleanup.enter_context(dataset)
            if is_cut_short(plain, dataset):
                raise ValueError("it is cut short")
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path.name} is not a whole NetCDF file or Zarr store ({error}); replace it."
            ) from None
        yield dataset


def _choose_variable(dataset: xr.Dataset, name: str, variable: str | None, label: str) -> str:
    bounds = {
        array.attrs.get(key) for array in dataset.variables.values() for key in ("bounds", "climatology")
    }
    present = [str(key) for key, array in dataset.data_vars.items() if array.ndim and key not in bounds]
    if (variable or name) in present:
        return variable or name
    known = [key for key in present if canonical_name(key) == name]
    if variable is None and len(known) == 1:
        return known[0]
    raise InputError(
        f"{label} has no variable {variable or name!r}; set `variable` to one of {', '.join(present)}."
    )


def axis_role(coordinate: xr.DataArray) -> str | None:
    """Whether a dimension is lat, lon, depth, time or month, by its name or its CF attributes."""
    unit = str(coordinate.attrs.get("units", "")).lower()
    if " since " in unit:
        return "time"
    if re.fullmatch(r"degrees?_?(north|n|east|e)", unit):
        return "lat" if unit.endswith(("north", "n")) else "lon"
    by_axis = {"Y": "lat", "X": "lon", "Z": "depth"}.get(coordinate.attrs.get("axis", ""))
    return canonical_name(str(coordinate.name)) or by_axis


def _arrange(dataset: xr.Dataset, data: xr.DataArray, label: str) -> tuple[xr.DataArray, np.ndarray | None]:
    roles = {}
    for dimension in data.dims:
        role = axis_role(data[dimension])
        if role in ("time", "month") or (role in ("lat", "lon") and dimension in data.coords):
            roles[role] = dimension
        elif role == "depth" or data.sizes[dimension] == 1:
            data = data.isel({dimension: int(np.abs(data[dimension].values).argmin())})
        else:
            raise InputError(
                f"{label}: the dimension {dimension!r} of {data.name} is no latitude, longitude, time or month. "
                "Bring the field to a regular grid with one-dimensional coordinates."
            )
    lat = data[roles["lat"]].values if "lat" in roles else np.empty(0)
    if len(lat) < 2 or np.abs(lat).max() > 90.001 or {"time", "month"} <= set(roles):
        raise InputError(f"{label}: {data.name} needs latitudes from -90 to 90 and at most one axis of time.")

    step, months = roles.get("time", roles.get("month")), None
    if step is not None:
        months, order = read_steps(dataset, data[step], "month" in roles, label)
        data = data if (np.diff(order) > 0).all() else data.isel({step: order})
    axes = {step: "step", roles["lat"]: "lat", roles.get("lon"): "lon"}
    data = data.reset_coords(drop=True).rename(
        {key: new for key, new in axes.items() if key not in (None, new)}
    )
    if "step" not in data.dims:
        data = data.expand_dims("step")
    if "lon" not in data.dims:
        data = data.expand_dims(lon=[0.0])
    return data.transpose("step", "lat", "lon"), months


def read_steps(
    dataset: xr.Dataset, axis: xr.DataArray, is_month: bool, label: str
) -> tuple[np.ndarray | None, np.ndarray]:
    """The months of a series (None for a climatology or one map), and the order that sorts the steps."""
    if not (len(axis) and axis.dtype.kind in "iuf" and np.isfinite(axis.values).all()):
        raise InputError(
            f"{label}: {axis.name} is empty, or has a blank or text; give each step a CF time or a month's number."
        )
    unit = str(axis.attrs.get("units", ""))
    epoch = re.fullmatch(r"\s*(\w+) since (\d+)-(\d+).*", unit)
    if is_month or epoch is None or "climatology" in axis.attrs:
        if len(axis) not in (1, 12):
            raise InputError(
                f"{label}: {axis.name} has {len(axis)} steps and no dates; give it CF time units."
            )
        if epoch is None or len(axis) == 1:
            return None, np.argsort(axis.values)

    # Models stamp a month at its end, so the middle of the bounds is safer than the stamp.
    bounds = axis.attrs.get("bounds")
    usable = bounds in dataset.variables and dataset[bounds].attrs.get("units", unit) == unit
    middles = dataset[bounds].values.mean(axis=1) if usable else axis.values
    offsets = np.where(np.abs(middles) < 1e30, middles, axis.values)  # Bounds may be all fill values.
    if epoch[1].lower() in ("month", "months"):
        counts = 12 * int(epoch[2]) + int(epoch[3]) - 1 + np.floor(offsets).astype(int)
    else:
        calendar = "proleptic_gregorian" if int(epoch[2]) == 0 else axis.attrs.get("calendar", "standard")
        try:
            dates = cftime.num2date(offsets, unit, calendar)
        except (ValueError, OverflowError) as error:
            raise InputError(
                f"{label}: cannot read the times in {unit!r} ({error}); give CF time units."
            ) from None
        counts = np.array([12 * date.year + date.month - 1 for date in dates])

    if len(counts) == 12 and ("climatology" in axis.attrs or counts.max() < 12 * 1000):
        return None, np.argsort(counts % 12)
    if len(np.unique(counts)) < len(counts):
        raise InputError(f"{label} has several steps in one month; average it to months first.")
    return (np.sort(counts) - 12 * 1970).astype("datetime64[M]"), np.argsort(counts)


def _read_boundary_layer(path: Path) -> Field:
    """NOAA's reference: a decimal year, then xCO2 and its uncertainty at 41 sines of latitude."""
    try:
        table = np.loadtxt(path, ndmin=2, encoding="latin-1")
        if table.shape[1] != 83:
            raise ValueError(f"it has {table.shape[1]} columns, not 83")
    except (ValueError, OSError, EOFError) as error:
        raise InputError(
            f"{path.name} is not NOAA's boundary-layer surface of xCO2 ({error}); replace it."
        ) from None
    years, bands = table[:, 0], table[:, 1::2]
    counts = np.arange(np.ceil(12 * years[0] - 0.01), np.floor(12 * years[-1] + 0.01)).astype(int)
    samples = (counts[:, None] + (np.arange(4) + 0.5) / 4) / 12
    monthly = np.stack([np.interp(samples, years, band).mean(axis=1) for band in bands.T], axis=1)
    coordinates = {"lat": np.degrees(np.arcsin(np.linspace(-1, 1, 41))), "lon": [0.0]}
    data = xr.DataArray(monthly[:, :, None], coordinates, ("step", "lat", "lon"))
    return Field("xco2", path.name, data, "ppm", (counts - 12 * 1970).astype("datetime64[M]"))
