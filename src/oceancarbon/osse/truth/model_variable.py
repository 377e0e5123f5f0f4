"""One variable of one member of a model's output, which may be spread over files by time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.osse.truth.model_time import is_dated, read_timeline
from oceancarbon.osse.truth.timeline import Timeline
from oceancarbon.readers.files import naming
from oceancarbon.readers.names import canonical_name, plain
from oceancarbon.readers.units import FILL_VALUES, HUGE

Files = Sequence[tuple[str, xr.Dataset]]

_SLAB_VALUES = 4_000_000
_MAX_CHUNK_VALUES = 50_000_000
_MEMBER_AXES = {
    "member",
    "members",
    "memberid",
    "ens",
    "ensemble",
    "ensemblemember",
    "realization",
    "number",
    "m",
}
_DEPTH_AXES = {"zt", "zt150m", "olevel", "depthu", "depthv", "plev", "z"}


@dataclass(frozen=True, eq=False)
class Stored:
    """`member` is a label along the members' dimension; None stands for the first."""

    key: str
    files: Files
    member: str | None
    stamps: str | None

    @cached_property
    def _holders(self) -> Files:
        return [(name, dataset) for name, dataset in self.files if self.key in dataset.data_vars]

    @property
    def first(self) -> xr.DataArray:
        return self._holders[0][1][self.key]

    @property
    def label(self) -> str:
        return f"{self.key} in {self._holders[0][0]}"

    @property
    def members(self) -> list[str]:
        axis = _member_axis(self.first)
        return _labels(self.first[axis]) if axis else []

    @cached_property
    def _time_axis(self) -> str | None:
        for dim in map(str, self.first.dims):
            if is_dated(self.first[dim]) or canonical_name(dim) in ("time", "month") or dim == "time_counter":
                return dim if self.first.sizes[dim] > 1 or len(self._holders) > 1 else None
        return None

    @cached_property
    def _times(self) -> tuple[Timeline | None, np.ndarray]:
        if self._time_axis is None:
            return None, np.zeros(1, int)
        with naming(self.label):
            return read_timeline([(dataset, self._time_axis) for _, dataset in self._holders], self.stamps)

    @property
    def timeline(self) -> Timeline | None:
        """None for one map."""
        return self._times[0]

    @property
    def is_one_dated_step(self) -> bool:
        return self._time_axis is None and any(is_dated(self.first[dim]) for dim in self.first.dims)

    @cached_property
    def _coordinates(self) -> tuple[xr.DataArray, xr.DataArray] | None:
        """From its own file, else from another, such as a file of the grid."""
        for _, dataset in (self._holders[0], *self.files):
            lat, lon = (_coordinate(dataset, self.first, role) for role in ("lat", "lon"))
            if lat is not None and lon is not None and lat.ndim == lon.ndim:
                if len({*lat.dims, *lon.dims}) != 2:
                    raise InputError(
                        f"{self.label} is on an unstructured mesh; regrid it to rows and columns."
                    )
                return lat, lon.transpose(*lat.dims) if lat.ndim == 2 else lon
        return None

    @cached_property
    def grid(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Latitudes and longitudes, as two axes or as two maps. None for one value everywhere."""
        if self._coordinates is None:
            return None
        lat, lon = (axis.values.astype(float) for axis in self._coordinates)
        if lat.ndim == 2 and (lat == lat[:, :1]).all() and (lon == lon[:1]).all():
            return lat[:, 0], lon[0]
        return lat, lon

    def _arranged(self, name: str, dataset: xr.Dataset) -> xr.Variable:
        """Lazy, with only the time axis and those of the grid."""
        data, choice = dataset[self.key], {}
        for dim in map(str, data.dims):
            if dim in (self._time_axis, *self._map_axes):
                if data.sizes[dim] != self.first.sizes[dim] and dim != self._time_axis:
                    raise InputError(
                        f"{self.key} in {name} is on another grid than {self.label}; use one run's files."
                    )
            elif dim == _member_axis(data) and self.member is not None:
                if self.member not in (labels := _labels(data[dim])):
                    raise InputError(
                        f"{self.key} in {name} has no member {self.member}; list others in `members`."
                    )
                choice[dim] = labels.index(self.member)
            elif _is_depth(data[dim]):
                pressure = dim == "plev"
                choice[dim] = int(
                    np.argmax(data[dim].values) if pressure else np.argmin(abs(data[dim].values))
                )
            elif data.sizes[dim] == 1 or dim == _member_axis(data):
                choice[dim] = 0
            else:
                raise InputError(
                    f"{self.key} in {name}: its dimension {dim!r} is no time, depth or member, and has no latitudes "
                    "or longitudes; add the file of the model's grid to `files`, or select one value of it."
                )
        return data.variable.isel(choice)

    @property
    def _map_axes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(str(dim) for axis in self._coordinates or () for dim in axis.dims))

    def read(
        self, steps: np.ndarray, rows: np.ndarray, columns: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Slabs of the ascending `steps`: their numbers, and their values as (steps, places) in the file's unit."""
        stored, passed = self._times[1][steps], 0
        for name, dataset in self._holders if self._time_axis else self._holders[:1]:
            data = self._arranged(name, dataset)
            length = data.sizes[self._time_axis] if self._time_axis else 1
            own = np.flatnonzero((stored >= passed) & (stored < passed + length))
            own = own[np.argsort(stored[own])]
            area = (np.ptp(rows) + 1) * len(np.unique(columns))
            # Whole chunks, so that none is decompressed twice.
            chunk = data.encoding.get("preferred_chunks", {}).get(self._time_axis, 1)
            chunk = chunk if chunk * area <= _MAX_CHUNK_VALUES else 1
            slab = (stored[own] - passed) // (chunk * max(1, _SLAB_VALUES // (chunk * area)))
            for part in np.split(own, np.flatnonzero(np.diff(slab)) + 1) if len(own) else ():
                try:
                    yield steps[part], self._slab(data, stored[part] - passed, rows, columns)
                except (OSError, RuntimeError) as error:
                    raise InputError(
                        f"{self.key} in {name} is damaged ({error}); replace the file."
                    ) from None
            passed += length

    def _slab(
        self, data: xr.Variable, times: np.ndarray, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        when = {self._time_axis: slice(times[0], times[-1] + 1)} if self._time_axis else {}
        values = np.empty((len(times), len(rows)), np.float32)
        if not self._map_axes:
            values[:] = data.isel(when).values.reshape(-1, 1)[times - times[0]]
        else:
            # A region across the grid's seam lies at both ends of the rows.
            used = np.unique(columns)
            seam = used[np.diff(used, prepend=used[0]).argmax()]
            seam = seam if 2 * len(used) < np.ptp(used) else 0
            for side in filter(np.any, (columns < seam, columns >= seam)):
                row, column = rows[side], columns[side]
                spans = slice(row.min(), row.max() + 1), slice(column.min(), column.max() + 1)
                box = data.isel(when | dict(zip(self._map_axes, spans, strict=True))).load()
                maps = box.transpose(..., *self._map_axes).values
                maps = maps[times - times[0]] if self._time_axis else maps[None]
                values[:, side] = maps[:, row - row.min(), column - column.min()]
        return values


def without_fill_values(values: np.ndarray) -> np.ndarray:
    """Positive marks such as 9999 may be real before a conversion, as centimetres of mixed layer."""
    marks = np.array([mark for mark in FILL_VALUES if mark < 0], np.float32)
    return np.where((abs(values) >= HUGE) | np.isin(values, marks), np.nan, values)


def _member_axis(data: xr.DataArray) -> str | None:
    for dim in map(str, data.dims):
        if plain(dim) in _MEMBER_AXES or data[dim].attrs.get("standard_name") == "realization":
            return dim if data.sizes[dim] > 1 else None
    return None


def _labels(axis: xr.DataArray) -> list[str]:
    return [
        f"{label:g}"
        if isinstance(label, float)
        else label.decode()
        if isinstance(label, bytes)
        else str(label)
        for label in axis.values.tolist()
    ]


def _is_depth(axis: xr.DataArray) -> bool:
    named = canonical_name(str(axis.name)) == "depth" or plain(str(axis.name)) in _DEPTH_AXES
    return named or axis.attrs.get("axis") == "Z" or "positive" in axis.attrs


def _coordinate(dataset: xr.Dataset, data: xr.DataArray, role: str) -> xr.DataArray | None:
    """Those that the variable names come first, then maps before axes, then tracer points before others."""
    named = str(data.attrs.get("coordinates", "")).split()
    unit, standard = {"lat": ("degrees_north", "latitude"), "lon": ("degrees_east", "longitude")}[role]
    found = [
        (key not in named, -axis.ndim, key[0].lower() in "uv", key)
        for key, axis in ((str(key), axis) for key, axis in dataset.variables.items())
        if axis.ndim in (1, 2)
        and axis.sizes.items() <= data.sizes.items()
        and (
            axis.attrs.get("units") == unit
            or axis.attrs.get("standard_name") == standard
            or role in (canonical_name(key), canonical_name(key.removeprefix("T")))
        )
    ]
    return dataset[min(found)[-1]] if found else None
