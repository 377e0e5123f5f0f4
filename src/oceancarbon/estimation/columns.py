"""Finds estimation's inputs in the user's table or grid, in our names and units. Lazy arrays stay lazy."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.estimation.samples import YEARS, uncertainty_key
from oceancarbon.readers import units
from oceancarbon.readers.headings import candidates, identify, is_potential, same_rank, stem
from oceancarbon.readers.names import SENSORS
from oceancarbon.readers.options import ReadOptions
from oceancarbon.readers.oxygen import require_evident_unit
from oceancarbon.seawater.containers import as_array, is_data_array, is_series

_YEARS = np.arange(YEARS[0], YEARS[1] + 1)
_NEW_YEARS = (_YEARS - 1970).astype("datetime64[Y]").astype("datetime64[s]").astype(np.float64)


class Columns:
    """After `read`, `per_litre` names the concentrations that were declared per volume and are in µmol/L."""

    def __init__(self, data: Any, molar: bool, reading: ReadOptions | None = None) -> None:
        if not hasattr(data, "keys"):
            raise InputError(
                f"data is a {type(data).__name__}; give a DataFrame, a Dataset or a mapping of arrays "
                "(oc.read_table reads a file)"
            )
        self._data, self._molar, self._reading = data, molar, reading or ReadOptions()
        self._headings = [key for key in getattr(data, "variables", data.keys()) if isinstance(key, str)]
        self._levels = _index_levels(data, self._headings)
        self._headings += self._levels
        potential = [name for name in getattr(data, "data_vars", ()) if is_potential(data[name].attrs)]
        self._candidates = candidates(self._headings, self._reading, potential)
        self.per_litre: set[str] = set()

    def read(self, measurements: tuple[str, ...]) -> dict[str, Any]:
        """The position, and those of the measurements that the data have."""
        for choices in (["salinity"], ["lon"], ["lat"], ["depth", "pressure"]):
            if not self._candidates.keys() & choices:
                held = ", ".join(self._headings) or "nothing"
                raise InputError(
                    f"the data have no {' or '.join(choices)}, only {held}; "
                    "estimates need lon, lat, depth or pressure, and salinity"
                )
        names = [*measurements, "lon", "lat", "depth", "pressure"]
        found = {name: self._in_our_unit(name) for name in names if name in self._candidates}
        if "temperature" not in found and ("temperature" in measurements or self.per_litre):
            for name in [name for name in ("temperature", "theta") if name in self._candidates][:1]:
                found[name] = self._in_our_unit(name)
        if self.per_litre and not found.keys() & {"temperature", "theta"}:
            raise InputError(
                f"{min(self.per_litre)} is given per volume, and converting it takes the water's density; "
                "add temperature"
            )
        return found

    def years(self) -> Any:
        """Each row's decimal year."""
        for name in ("date",) if self._time_is_of_day() else ("time", "date"):
            if name in self._candidates:
                heading = self._heading(name)
                return _decimal_years(
                    self._column(heading), heading, self._unit("time", heading), self._reading
                )
        if "year" not in self._candidates:
            raise InputError(
                "DIC and pH change with anthropogenic carbon, so they need a date: add `time` or a decimal "
                "`year` to the data, or give one year for all rows (year=2002 is the reference year)"
            )
        if "month" not in self._candidates:
            return self._column(self._heading("year"))
        from oceancarbon.readers.dates import from_parts

        parts = [name for name in ("year", "month", "day") if name in self._candidates]
        columns = [self._column(self._heading(name)) for name in parts]

        def combine(*values: np.ndarray) -> np.ndarray:
            arrays = np.broadcast_arrays(*values)
            cells = {name: _series(array, name) for name, array in zip(parts, arrays, strict=True)}
            dated = from_parts(
                {name: part.where((part > 0) & ~part.isin(units.FILL_VALUES)) for name, part in cells.items()}
            )
            years = _years_of(dated).reshape(arrays[0].shape)
            return np.where(arrays[0] % 1 > 0, arrays[0], years)  # a decimal year needs no month

        return _map_values(combine, *columns)

    def uncertainties(self, given: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
        """The user's uncertainties of the named measurements. Each is in the unit of its measurement."""
        found = {}
        for name, value in given.items():
            if isinstance(value, str):
                if value not in self._headings:
                    raise InputError(f"the uncertainty of {name} should be in {value!r}, which the data lack")
                value = self._column(value)
            if name in names and name in self._candidates and (unit := self._unit(name)):
                value = np.multiply(value, units.scale_of(unit, name, 1.0))
            if name in names:
                found[uncertainty_key(name)] = value
        return found

    def _time_is_of_day(self) -> bool:
        """Beside a date, a `time` of 2015 is a quarter past eight and no year."""
        names = self._candidates.keys()
        if "time" not in names or not ("date" in names or {"year", "month"} <= names):
            return False
        times = self._column(self._heading("time"))
        if getattr(getattr(times, "dtype", None), "kind", "") == "M" or " since " in self._unit("time"):
            return False
        from oceancarbon.readers.dates import is_clock

        # Lazy times are not looked at, and the date is near enough.
        return bool(getattr(times, "chunks", None)) or is_clock(_series(np.asarray(times), "time"))

    def _given(self, heading: str) -> Any:
        if heading in self._levels:
            return self._data.index.get_level_values(heading).to_series(index=self._data.index)
        return self._data[heading]

    def _heading(self, name: str) -> str:
        first, *others = self._candidates[name]
        if name in (first, *others):
            return name
        # A float's chemical sensors are biased until adjusted.
        if name in SENSORS and (
            adjusted := [each for each in others if stem(each) == f"{stem(first)}adjusted"]
        ):
            return adjusted[0]
        for other in others:
            if same_rank(first, other):
                raise InputError(f"both {first!r} and {other!r} could be {name}; call one of them {name!r}")
        return first

    def _column(self, heading: str) -> Any:
        if self._headings.count(heading) > 1:
            raise InputError(f"several columns are called {heading!r}; keep one")
        column = self._given(heading)
        for key in ("_FillValue", "missing_value") if is_data_array(column) else ():
            if key in column.attrs:
                column = column.where(~column.isin(column.attrs[key]))
        return column

    def _unit(self, name: str, heading: str = "") -> str:
        if unit := self._reading.units.get(name):
            return unit
        heading = heading or self._heading(name)
        column, found = self._given(heading), identify(heading)
        if is_data_array(column):
            unit = units.unit_in(column.attrs)
        else:
            by_heading = getattr(self._data, "attrs", {}).get("units")
            unit = by_heading.get(heading, "") if isinstance(by_heading, Mapping) else ""
        return (found.unit if found else "") or unit

    def _in_our_unit(self, name: str) -> Any:
        heading = self._heading(name)
        column, unit = self._column(heading), self._unit(name)
        if not unit:
            if name == "oxygen" and not self._molar:
                require_evident_unit(column if is_data_array(column) else as_array(name, column), heading)
            return column
        per_volume = units.is_per_volume(unit, name)
        if self._molar and not per_volume and units.UNITS[name] == units.UNITS["nitrate"]:
            raise InputError(
                f"{heading!r} is declared in {unit!r}, yet molar says per litre; leave molar out"
            )
        if per_volume and not self._molar:
            self.per_litre.add(name)
        return units.convert(
            np.asarray(column) if isinstance(column, list | tuple) else column, unit, name, 1.0
        )


def _index_levels(data: Any, headings: list[str]) -> list[str]:
    """The levels of a DataFrame's index that hold what no column does, as after `set_index("time")`."""
    if hasattr(data, "data_vars") or not hasattr(data, "columns") or not hasattr(data, "index"):
        return []
    levels = [level for level in data.index.names if isinstance(level, str) and level not in headings]
    held = candidates(headings, ReadOptions()) if levels else {}
    return [level for level in levels if not (found := identify(level)) or found.name not in held]


def _decimal_years(times: Any, heading: str, unit: str, reading: ReadOptions) -> Any:
    if is_data_array(times) and times.dtype.kind == "O" and hasattr(times.to_numpy().flat[0], "calendar"):
        return times.dt.decimal_year
    if is_series(times) and times.dtype.kind == "M":
        times = times.dt.tz_convert(None) if times.dt.tz else times

    def convert(values: np.ndarray) -> np.ndarray:
        if values.dtype.kind == "M":
            return _years_of(values)
        from oceancarbon.readers.dates import declared_order, parse_times

        order = reading.date_order or declared_order(f"{heading} {unit}")
        return _years_of(parse_times(_series(values, heading), order, unit)).reshape(values.shape)

    return _map_values(convert, times)


def _years_of(times: np.ndarray) -> np.ndarray:
    """Decimal years. A time outside the calendar becomes infinite, to be rejected like a fill value."""
    seconds = (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return np.interp(seconds, _NEW_YEARS, _YEARS, left=-np.inf, right=np.inf)


def _series(values: np.ndarray, name: str) -> Any:
    import pandas as pd

    return pd.Series(values.ravel(), name=name)


def _unmasked(column: Any) -> np.ndarray:
    """netCDF4 masks missing dates, and any number may lie under the mask."""
    if not isinstance(column, np.ma.MaskedArray):
        return np.asarray(column)
    missing = np.array("NaT", column.dtype) if column.dtype.kind == "M" else np.nan
    return np.where(column.mask, missing, column.data)


def _map_values(function: Any, *columns: Any) -> Any:
    if not is_data_array(columns[0]):
        return function(*map(_unmasked, columns))
    import xarray as xr

    return xr.apply_ufunc(function, *columns, dask="parallelized", output_dtypes=[float], keep_attrs=False)
