"""What an atlas's files hold: for each input an annual mean, twelve months, or both."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.interior.atlas.grid import Axes, Cube
from oceancarbon.interior.config import INPUTS
from oceancarbon.readers.files import naming
from oceancarbon.readers.grids import axis_role, open_whole, read_steps, without_fill_values
from oceancarbon.readers.headings import is_potential
from oceancarbon.readers.names import canonical_name
from oceancarbon.readers.sphere import wrap_longitude
from oceancarbon.readers.units import PLAUSIBLE, UNITS, convert, is_per_volume, unit_in
from oceancarbon.surface.config import GriddedSource

ANNUAL = 0
MONTHS = range(1, 13)
MAX_CELLS = 30_000_000

# As in woa23_decav_t07_01.nc. The period is 00 for the year, 01 to 12 for a month and 13 to 16 for a season.
_WOA_NAME = re.compile(r"woa\d\d_.+_(?P<letter>[a-zA-Z])(?P<period>\d\d)_")
_WOA_LETTERS = dict(zip(INPUTS, "tsonpi", strict=True))
_MAX_IMPLAUSIBLE_SHARE = 0.01
# The highest value of any ocean lies above these, unless a unit is wrong.
_LOWEST_MAXIMUM = {"oxygen": 16.0, "salinity": 1.0}

Files = Sequence[tuple[GriddedSource, list[Path]]]


@dataclass(frozen=True, eq=False)
class Layer:
    """One field of one file, not yet read."""

    name: str
    path: Path
    variable: str
    unit: str
    is_theta: bool
    axes: Axes
    selection: dict[str, int]
    order: dict[str, np.ndarray]
    """For the file's dimensions of depth, latitude and longitude, the indices that give `axes`."""

    @property
    def per_litre(self) -> bool:
        return is_per_volume(self.unit, self.name)

    def read(self, checked: bool = True) -> Cube:
        """In our unit, except that an amount per volume is per litre. Impossible values are NaN."""
        with open_whole(self.path) as dataset, naming(self.path.name):
            try:
                given = dataset[self.variable].isel(self.selection).load().transpose(*self.order).to_numpy()
            except (OSError, RuntimeError) as error:
                raise InputError(f"it is damaged ({error}); download it again") from None
            given = without_fill_values(given[np.ix_(*self.order.values())].astype(np.float32))
            values = convert(given, self.unit, self.name, 1.0)
            return Cube(self.axes, self._possible(values) if checked else values)

    def _possible(self, values: np.ndarray) -> np.ndarray:
        low, high = PLAUSIBLE[self.name]
        outside, known = (values < low) | (values > high), np.isfinite(values).sum()
        if not known:
            raise InputError(f"its {self.variable} holds no value; replace the file")
        if outside.sum() > _MAX_IMPLAUSIBLE_SHARE * known or np.nanmax(values) < _LOWEST_MAXIMUM.get(
            self.name, low
        ):
            raise InputError(
                f"its {self.name} is labelled {self.unit!r}, which makes it {np.nanmin(values):g} to "
                f"{np.nanmax(values):g} {UNITS[self.name]}; set `units` to the file's real unit"
            )
        return np.where(outside, np.nan, values)


def survey(name: str, files: Files) -> dict[int, Layer]:
    """The layers of one input, which must be an annual mean, twelve months or both."""
    layers = find_layers(name, files)
    if not layers:
        searched = ", ".join(source.name for source, _ in files)
        raise InputError(f"No {name} was found in {searched}; add its files, or give its name as `variable`.")
    lacking = [str(month) for month in MONTHS if month not in layers]
    if 0 < len(lacking) < len(MONTHS):
        raise InputError(
            f"The atlas's {name} lacks month {', '.join(lacking)}; give all twelve months, or none."
        )
    if ANNUAL not in layers and _WOA_NAME.match(layers[1].path.name):
        raise InputError(
            f"The atlas's {name} has only months, which end at {layers[1].axes.depth[-1]:g} m; add the annual "
            f"file, {_WOA_LETTERS[name]}00."
        )
    return layers


def find_layers(name: str, files: Files) -> dict[int, Layer]:
    """By month, with 0 for the annual mean. Only headers are read."""
    layers: dict[int, Layer] = {}
    for source, paths in files:
        found = [pair for path in paths for pair in _layers_of(path, name, source)]
        if source.variable and paths and not found:
            raise InputError(
                f"{source.name} has no variable {source.variable!r} for {name}; correct `variable`."
            )
        for month, layer in found:
            if month in layers:
                raise InputError(
                    f"Both {layers[month].path.name} and {layer.path.name} give {name} for "
                    f"{f'month {month}' if month else 'the whole year'}. Keep one; files of single months need the "
                    "World Ocean Atlas's names, or a coordinate `month`."
                )
            layers[month] = layer
    return layers


def _layers_of(path: Path, name: str, source: GriddedSource) -> Iterator[tuple[int, Layer]]:
    woa = _WOA_NAME.match(path.name)
    period = int(woa["period"]) if woa else ANNUAL
    if period > max(MONTHS) or (woa and woa["letter"] != _WOA_LETTERS.get(name)):
        return
    with open_whole(path) as dataset:
        if (variable := _variable_of(dataset, name, source.variable, path.name)) is None:
            return
        data = dataset[variable]
        roles = {axis_role(data[dimension]): str(dimension) for dimension in data.dims}
        steps = _steps(dataset, data, roles, period, path.name)
        with naming(path.name):
            axes, order = _axes(data, roles)
            unit = source.units or unit_in(data.attrs) or ("1" if name == "salinity" else "")
            if not unit:
                raise InputError(f"its {variable} declares no unit; set `units`, such as {UNITS[name]!r}")
            is_per_volume(unit, name)  # Refuses a unit that cannot be converted.
        is_theta = name == "temperature" and (canonical_name(variable) == "theta" or is_potential(data.attrs))
    for month, selection in steps.items():
        yield month, Layer(name, path, variable, unit, is_theta, axes, selection, order)


def _variable_of(dataset: xr.Dataset, name: str, wanted: str | None, label: str) -> str | None:
    present = [str(key) for key in dataset.data_vars]
    if (wanted or name) in present:
        return wanted or name
    for meaning in () if wanted else (name, "theta") if name == "temperature" else (name,):
        known = [key for key in present if canonical_name(key) == meaning]
        if len(known) > 1:
            raise InputError(f"{label}: {' and '.join(known)} could each be {name}; choose with `variable`.")
        if known:
            return known[0]
    return None


def _steps(
    dataset: xr.Dataset, data: xr.DataArray, roles: dict[str | None, str], named: int, label: str
) -> dict[int, dict[str, int]]:
    """By month, what selects its field. `named` is the period that the file's name gives."""
    spatial = {roles.get(role) for role in ("depth", "lat", "lon")}
    single = {str(dimension): 0 for dimension in data.dims if dimension not in spatial}
    long = [dimension for dimension in single if data.sizes[dimension] > 1]
    if not long:
        return {int(data["month"].item()) if "month" in data.coords else named: single}
    if len(long) > 1 or long[0] not in (roles.get("month"), roles.get("time")) or data.sizes[long[0]] != 12:
        raise InputError(
            f"{label}: {data.name} has {data.sizes[long[0]]} steps along {long[0]!r}; an atlas has depth, latitude "
            "and longitude, for the year or for twelve months."
        )
    dates, order = read_steps(dataset, data[long[0]], "month" in roles, label)
    months = MONTHS if dates is None else dates.astype(int) % 12 + 1
    return {int(month): single | {long[0]: int(step)} for month, step in zip(months, order, strict=True)}


def _axes(data: xr.DataArray, roles: dict[str | None, str]) -> tuple[Axes, dict[str, np.ndarray]]:
    centres, order = [], {}
    for role in ("depth", "lat", "lon"):
        if roles.get(role) not in data.coords:
            raise InputError(f"its {data.name} has no axis of {role}; bring it to a regular grid with levels")
        axis = data[roles[role]]
        values = axis.to_numpy().astype(float)
        if role == "depth":
            values = np.abs(convert(values, unit_in(axis.attrs) or "m", "depth"))
        if role == "lon":
            values = wrap_longitude(values.round(5))
        distinct, order[roles[role]] = np.unique(values, return_index=True)
        low, high = PLAUSIBLE[role]
        if len(distinct) < 2 or not low <= distinct[0] <= distinct[-1] <= high:
            raise InputError(f"its {axis.name} needs two or more values from {low:g} to {high:g}")
        centres.append(distinct)
    axes = Axes(*centres)
    if prod(axes.shape) > MAX_CELLS:
        raise InputError(
            f"its {prod(axes.shape):,} cells are more than {MAX_CELLS:,}; use the atlas's 1° files"
        )
    return axes, order
