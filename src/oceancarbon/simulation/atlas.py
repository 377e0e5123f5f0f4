"""The simulated interior as the files of a World Ocean Atlas: its names, variables, levels, units and fill value."""

from pathlib import Path
from typing import Any

import gsw
import netCDF4
import numpy as np

from oceancarbon.readers.regrid import Grid
from oceancarbon.simulation.continents import LAND, Places
from oceancarbon.simulation.interior import water

LEVELS = np.r_[0:100:5, 100:500:25, 500:2000:50, 2000:5501:100].astype(float)
"""The 102 standard depths, in m."""
LETTERS = {
    "temperature": "t",
    "salinity": "s",
    "oxygen": "o",
    "nitrate": "n",
    "phosphate": "p",
    "silicate": "i",
}

_FILL = np.float32(9.96921e36)
_MONTHLY_DEPTHS = {"temperature": 1500, "salinity": 1500, "oxygen": 1500}  # Nutrients reach 800 m.
_PHYSICAL_UNITS = {"temperature": "degrees_celsius", "salinity": "1e-3"}
_MICROMOLES_PER_ML = 44.6596


def gridded(
    resolution: float, month: int | None, year: float = 2002, levels: np.ndarray = LEVELS
) -> dict[str, np.ndarray]:
    """The simulated water as (depth, lat, lon), with NaN below the floor. A `month` of None is the annual mean."""
    grid = Grid(resolution)
    places, depth = Places.at(*np.meshgrid(grid.lat, grid.lon, indexing="ij")), levels[:, None, None]
    wet = (places.region != LAND) & (depth < -places.elevation)
    fields = water(places, depth, None if month is None else (month - 0.5) / 12, year)
    return {name: np.where(wet, values, np.nan).astype(np.float32) for name, values in fields.items()}


def write_atlas(
    folder: Path, resolution: float = 1.0, edition: int = 23, levels: np.ndarray = LEVELS
) -> None:
    """A file for each variable and period. Edition 13 gives oxygen in ml/l and nutrients in µmol/l."""
    folder.mkdir(parents=True, exist_ok=True)
    code = "01" if resolution == 1 else f"{resolution:g}d"
    for month in (None, *range(1, 13)):
        fields = gridded(resolution, month, levels=levels if month is None else levels[levels <= 1500])
        for name, letter in LETTERS.items():
            values, unit = fields[name], _PHYSICAL_UNITS.get(name, "micromoles_per_kilogram")
            if edition == 13 and name not in _PHYSICAL_UNITS:
                values, unit = values * _kg_per_litre(fields, levels), "micromoles_per_liter"
                if name == "oxygen":
                    values, unit = values / _MICROMOLES_PER_ML, "milliliters_per_liter"
            own = levels if month is None else levels[levels <= _MONTHLY_DEPTHS.get(name, 800)]
            span = "decav" if name in _PHYSICAL_UNITS else "all"
            path = folder / f"woa{edition}_{span}_{letter}{month or 0:02d}_{code}.nc"
            _write(path, f"{letter}_an", values[: len(own)], unit, own, Grid(resolution), month)


def _kg_per_litre(fields: dict[str, np.ndarray], levels: np.ndarray) -> np.ndarray:
    pressure = levels[: len(fields["salinity"]), None, None]
    return gsw.pot_rho_t_exact(gsw.SR_from_SP(fields["salinity"]), fields["temperature"], pressure, 0) / 1000


def _write(
    path: Path,
    variable: str,
    values: np.ndarray,
    unit: str,
    levels: np.ndarray,
    grid: Grid,
    month: int | None,
) -> None:
    axes: dict[str, tuple[Any, str, str]] = {
        "time": ([6.0 if month is None else month - 0.5], "months since 1955-01-01 00:00:00", "T"),
        "depth": (levels, "meters", "Z"),
        "lat": (grid.lat, "degrees_north", "Y"),
        "lon": (grid.lon, "degrees_east", "X"),
    }
    with netCDF4.Dataset(path, "w") as file:
        file.title = "SIMULATED by oceancarbon, in the layout of the World Ocean Atlas"
        for name, (centres, units, axis) in axes.items():
            file.createDimension(name, len(centres))
            coordinate = file.createVariable(name, "f4", (name,))
            coordinate.setncatts({"units": units, "axis": axis})
            coordinate[:] = centres
        file["depth"].positive, file["time"].climatology = "down", "climatology_bounds"
        file.createDimension("nbounds", 2)
        span = [[0, 12] if month is None else [month - 1, month]]
        file.createVariable("climatology_bounds", "f4", ("time", "nbounds"))[:] = span
        field = file.createVariable(variable, "f4", tuple(axes), fill_value=_FILL)
        field.units = unit
        field[:] = np.ma.masked_invalid(values[None])
        # The real files also hold the mean of each cell's own observations. It is declared here, and empty.
        file.createVariable(variable.replace("_an", "_mn"), "f4", tuple(axes), fill_value=_FILL).units = unit
