"""A file's variables in our names and units. Tables give Series; grids give DataArrays, lazily."""

import warnings
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.readers import dates, positions
from oceancarbon.readers.cells import refuse_cell
from oceancarbon.readers.headings import candidates, same_rank, stem
from oceancarbon.readers.options import ReadOptions, column_option, unit_option
from oceancarbon.readers.oxygen import require_evident_unit
from oceancarbon.readers.quality import Quality, without
from oceancarbon.readers.raw import Raw, as_strings
from oceancarbon.readers.units import PLAUSIBLE, UNITS, convert, has_direction, is_our_unit, is_per_volume

_TIME_NAMES = ("time", "date", "clock", *dates.PARTS)
_CTD = ("ctdsal", "ctdsalinity", "ctdoxy", "ctdoxygen")
_PH_TEMPERATURES = ("phtmp", "phtemp", "phtemperature")


def standardise(raw: Raw, options: ReadOptions, names: Collection[str] | None = None) -> dict[str, Any]:
    """Those of `names` that the file has; by default all. `time` may come as a decimal `year`."""
    return Standardiser(raw, options).read(names)


class Standardiser:
    """After `read`, `sources` gives the heading that each variable came from."""

    def __init__(self, raw: Raw, options: ReadOptions) -> None:
        self.raw, self.options = raw, options
        self.quality = Quality(raw)
        self.candidates = candidates(raw.headings, options, raw.potential)
        self.sources: dict[str, str] = {}
        self.values: dict[str, Any] = {}

    def read(self, names: Collection[str] | None = None) -> dict[str, Any]:
        if names is None or "time" in names:
            self._read_time()
        # UNITS lists position, temperature and salinity first, and the density needs them.
        for name in UNITS:
            if name in self.candidates and (names is None or name in names):
                self._read_variable(name)
        if "temperature" not in self.values and {"theta", "salinity"} <= set(self.values):
            self._derive_temperature()
        return self.values

    def assume_depth(self, depth: float) -> None:
        """Before `read`, give data that have no depth the same one throughout."""
        if own := self.candidates.get("depth") or self.candidates.get("pressure"):
            raise InputError(f"it gives the depth in {own[0]!r}; leave --depth out")
        if not PLAUSIBLE["depth"][0] <= depth <= PLAUSIBLE["depth"][1]:
            raise InputError(f"the depth is {depth:g}; give it in metres below the surface")
        self.values["depth"] = depth

    def declared_unit(self, name: str) -> str:
        """The unit that the file or the user gave for a variable that was read, or else nothing."""
        return self._unit(self.sources[name], name) if name in self.sources else ""

    def gathered(self, values: dict[str, Any]) -> Any:
        """Results of `read` as a DataFrame or Dataset, without attributes that give the file's units."""
        if self.raw.is_table:
            return pd.DataFrame(values, self.raw.data.index, copy=False)
        import xarray as xr

        return xr.Dataset(
            {
                name: (array.dims, array.data) if np.ndim(array) else np.asarray(array)[()]
                for name, array in values.items()
            }
        )

    def _heading(self, name: str) -> str:
        first, *others = self.candidates[name]
        for other in others:
            if same_rank(first, other) and not self.raw.column(other).equals(self.raw.column(first)):
                raise InputError(
                    f"both {first!r} and {other!r} could be {name}; choose with {column_option(name, first)}"
                )
        self.sources[name] = first
        return first

    def _unit(self, heading: str, name: str) -> str:
        return self.options.units.get(name) or self.raw.unit(heading)

    def _read_variable(self, name: str) -> None:
        heading = self._heading(name)
        if name == "ph" and "ph" not in self.options.columns and not self._is_in_situ_total(heading):
            self.sources["ph_reported"] = self.sources.pop("ph")
            self.values["ph_reported"] = self.quality.good(heading, name)
            return
        values = self.quality.good(heading, name)
        if name in ("lat", "lon") and self.raw.is_table:
            values = self._position(values, heading, name)
        else:
            values = self._in_our_unit(values, heading, name)
        for other in self.candidates[name][1:]:
            if stem(other) in _CTD:
                values = values.fillna(self._in_our_unit(self.quality.good(other, name), other, name))
        if name == "lon":
            values = values - 360 * np.floor((values + 180) / 360)
        self.values[name] = values
        if (unadjusted := self.quality.unadjusted(heading, name)) is not None:
            self.values[f"{name}_raw"] = self._converted(unadjusted, self._unit(heading, name), name)

    def _position(self, degrees: pd.Series, heading: str, name: str) -> pd.Series:
        degrees = self._in_our_unit(positions.completed(degrees, heading, name, self.quality), heading, name)
        if name == "lon" and "lat" in self.values and not has_direction(self._unit(heading, name)):
            positions.refuse_inland(self.values["lat"].to_numpy(), degrees.to_numpy(), heading)
        return degrees

    def _is_in_situ_total(self, heading: str) -> bool:
        if "insitu" in stem(heading):
            return True
        if any(key in self.quality.by_stem for key in _PH_TEMPERATURES) or stem(heading) == "phtot":
            return False
        if scales := self.quality.by_stem.get("phscale"):
            stated = pd.Series(np.ravel(self.raw.column(scales))).dropna().astype(str).str.lower()
            if not stated.isin(["", "total"]).all():
                return False
        return is_our_unit(self._unit(heading, "ph") or "total", "ph")

    def _converted(self, values: Any, unit: str, name: str) -> Any:
        if not unit:
            return values
        return convert(values, unit, name, self._density() if is_per_volume(unit, name) else None)

    def _in_our_unit(self, values: Any, heading: str, name: str) -> Any:
        unit = self._unit(heading, name)
        try:
            converted = self._converted(values, unit, name)
        except InputError as error:
            raise InputError(
                f"{error}. Correct the unit with {unit_option(name, 'UNIT')}, "
                f"or leave the column unread with {column_option(name, '')}"
            ) from None
        if name in ("lat", "lon") and unit and convert(1, unit, name) < 0 and np.any(_sample(values) < 0):
            raise InputError(
                f"{heading!r} is given in {unit!r} yet has negative values, so its sign is in doubt; "
                f"write it as {UNITS[name]}, or declare that it is with {unit_option(name, UNITS[name])}"
            )
        if name == "oxygen" and not unit:
            require_evident_unit(values, heading)
        sample = _sample(converted)
        if UNITS[name] == "degC" and not unit:
            _refuse_fahrenheit(sample, heading, name)
        if _is_within_range(sample, heading, name) and sample.size == converted.size:
            return converted
        low, high = PLAUSIBLE[name]
        return converted.where((converted >= low) & (converted <= high))

    def _pressure(self) -> Any:
        import gsw

        if "pressure" in self.values:
            return self.values["pressure"]
        if "depth" in self.values:
            return gsw.p_from_z(-abs(self.values["depth"]), self.values.get("lat", 45))
        return 0

    def _density(self) -> Any:
        """Potential density in kg/l, which Argo uses to turn amounts per litre into amounts per kilogram."""
        import gsw

        if "salinity" not in self.values or not {"temperature", "theta"} & set(self.values):
            return None
        salinity = gsw.SR_from_SP(self.values["salinity"])
        if "temperature" in self.values:
            return gsw.pot_rho_t_exact(salinity, self.values["temperature"], self._pressure(), 0) / 1000
        return gsw.rho_t_exact(salinity, self.values["theta"], 0) / 1000

    def _derive_temperature(self) -> None:
        import gsw

        if {"pressure", "depth"} & set(self.values):
            theta, salinity = self.values["theta"], gsw.SR_from_SP(self.values["salinity"])
            in_situ = gsw.pt_from_t(salinity, theta, 0, self._pressure())
            self.values["temperature"] = in_situ.astype(theta.dtype)

    def _read_time(self) -> None:
        found = self._table_times() if self.raw.is_table else self._grid_times()
        if found is not None:
            self.values["time"] = without(found, self.quality.bad_times())
        elif "year" in self.candidates and "year" not in self.values:
            self.values["year"] = self.quality.numbers(self._heading("year"), "year")

    def _table_times(self) -> pd.Series | None:
        found = {name: self._heading(name) for name in ("time", "date", "clock") if name in self.candidates}
        if "time" in found and self._unit(found["time"], "time").startswith("months since"):
            # The World Ocean Atlas counts so, and its climatologies stand for no one date.
            del found["time"]
        parts = [name for name in dates.PARTS if name in self.candidates]
        in_parts = {"year", "month"} <= set(parts)
        if (
            "time" in found
            and ("date" in found or in_parts)
            and dates.is_clock(self.raw.column(found["time"]))
        ):
            found["clock"] = found.pop("time")
        if heading := found.get("time") or found.get("date"):
            times = self._parse_times(self.raw.column(heading), heading)
        elif in_parts:
            times = dates.from_parts({name: self._part(name) for name in parts})
        elif {"year", "day_of_year"} <= set(self.candidates):
            times = dates.from_days_of_year(self._part("year"), self._part("day_of_year"))
        else:
            return None
        if "clock" in found:
            times = times.astype("datetime64[D]") + dates.parse_clock(self.raw.column(found["clock"]))
        return pd.Series(times.astype(dates.TIME), self.raw.data.index)

    def _part(self, name: str) -> pd.Series:
        heading = self.candidates[name][0]
        numbers = self.quality.numbers(heading, name)
        if name == "year":
            refuse_cell(numbers, numbers < 100, "but a year needs its four digits")
        return numbers

    def _parse_times(self, cells: pd.Series, heading: str) -> np.ndarray:
        unit = self._unit(heading, "time")
        order = self.options.date_order or dates.declared_order(f"{heading} {unit}")
        return dates.parse_times(cells, order, unit)

    def _grid_times(self) -> Any:
        import xarray as xr

        headings = [self.candidates[name][0] for name in _TIME_NAMES if name in self.candidates]
        if not headings:
            return None
        column = self.raw.column(headings[0])
        if column.dtype.kind == "M" and not self.candidates.keys() & {"date", "clock"}:
            return column
        if column.dtype.kind == "O" and hasattr(column.to_numpy().flat[0], "calendar"):
            # A model's 30 February is no date, but it is a time of year.
            self.values["year"] = column.dt.decimal_year
            return None
        columns = xr.broadcast(*map(self.raw.column, headings))
        arrays = [
            as_strings(part.to_numpy()) if part.dtype.kind in "SO" else part.to_numpy() for part in columns
        ]
        table = pd.DataFrame(
            {heading: array.ravel() for heading, array in zip(headings, arrays, strict=True)}
        )
        named = {name: heading for name, heading in self.options.columns.items() if name in _TIME_NAMES}
        times = Standardiser(
            replace(self.raw, data=table), replace(self.options, columns=named)
        )._table_times()
        return None if times is None else columns[0].copy(data=times.to_numpy().reshape(columns[0].shape))


def _is_within_range(sample: np.ndarray, heading: str, name: str) -> bool:
    """A few impossible values are faults of the data. Many show that the unit or the column is wrong."""
    low, high = PLAUSIBLE[name]
    impossible = sample[(sample < low) | (sample > high)]
    expected = f"{low:g} to {high:g}" + ("" if UNITS[name] == "1" else f" {UNITS[name]}")
    if impossible.size and (2 * impossible.size > np.sum(~np.isnan(sample)) or name == "lat"):
        raise InputError(
            f"{heading!r} has values like {impossible[0]:g}, but {name} lies within {expected}; give its "
            f"unit with {unit_option(name, 'UNIT')}, or the right column with {column_option(name, 'HEADING')}"
        )
    if impossible.size:
        found = f"{impossible.size} values of {heading!r}, like {impossible[0]:g}, lie outside {expected}"
        warnings.warn(f"{found} and are treated as missing", stacklevel=2)
    return impossible.size == 0


def _refuse_fahrenheit(sample: np.ndarray, heading: str, name: str) -> None:
    """Seawater freezes at 28 °F, and no sea is warmer than 38 °C."""
    possible = sample[sample <= PLAUSIBLE[name][1]]
    if possible.size and possible.min() >= 28 and np.median(possible) > 38:
        raise InputError(
            f"{heading!r} has no unit and is typically {np.median(possible):g}, so it may be in degF or degC; "
            f"say which with {unit_option(name, 'degF')}"
        )


def _sample(values: Any) -> np.ndarray:
    """All the values, or of a lazy array one chunk from the middle of its first map."""
    if getattr(values, "chunks", None):
        blocks = values.data.numblocks
        return (
            values.data.blocks[(*[0] * len(blocks[:-2]), *[count // 2 for count in blocks[-2:]])]
            .compute()
            .ravel()
        )
    return np.ravel(values)
