"""The simulated inputs of `oceancarbon demo interior`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.interior.atlas.files import MONTHS
from oceancarbon.readers.regrid import Grid
from oceancarbon.seawater.carbonate import carbonate
from oceancarbon.simulation import atlas, interior
from oceancarbon.simulation.job import write_job

_STATION = {"lat": 32.0, "lon": -60.0}
_QUICK_METHOD = {
    "members": 2,
    "hidden": [32, 16],
    "steps": 2000,
    "boosting": {"trees": 100, "leaves": 31, "learning_rate": 0.15},
}
"""The default method, cut down for a demonstration."""
_SURFACE_CELLS = 4000
_COMPARED_RESOLUTION = 10


def write_demo(
    folder: Path,
    resolution: float = 5.0,
    cruises: int = 200,
    seed: int = 0,
    levels: np.ndarray = atlas.LEVELS,
) -> Path:
    """An atlas, bottles, surface CO2, a station and the truth to compare with. Returns the configuration's path."""
    atlas.write_atlas(folder / "atlas", resolution, levels=levels)
    random = np.random.default_rng(seed)
    tables = {
        "bottles": interior.bottles(cruises, seed),
        "surface": _surface_cells(random),
        "station": _station(random),
        "true_pco2": _true_pco2(),
    }
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False)
    _true_carbon().to_netcdf(folder / "true_carbon.nc")
    files = {name: f"{name}.parquet" for name in tables} | {
        "atlas": "atlas/woa*.nc",
        "true_carbon": "true_carbon.nc",
    }
    settings = {
        "bottles": "bottles",
        "surface": "surface",
        "atlas": "atlas",
        "method": _QUICK_METHOD,
        "folds": 3,
        "stations": {"Simulated": {"source": "station", **_STATION}},
        "comparisons": {
            "anthropogenic": {"source": "true_carbon", "variable": "anthropogenic"},
            "dic": {"the truth": {"source": "true_carbon", "year": 2002}},
            "pco2": {"the truth": {"source": "true_pco2", "year": 2000}},
        },
    }
    return write_job(folder / "interior.yaml", files, settings, seed)


def _pco2(water: Any) -> np.ndarray:
    names = ("dic", "alkalinity", "temperature", "salinity", "phosphate", "silicate")
    return np.asarray(carbonate(**{name: water[name] for name in names}, outputs="pco2")["pco2"])


def _surface_cells(random: np.random.Generator) -> pd.DataFrame:
    lat, lon = random.uniform(-75, 80, _SURFACE_CELLS), random.uniform(-180, 180, _SURFACE_CELLS)
    time = pd.DatetimeIndex(random.choice(pd.date_range("1985", "2019", freq="MS"), _SURFACE_CELLS))
    cells = interior.measure(lat, lon, np.zeros(_SURFACE_CELLS), time + pd.Timedelta(days=14), random)
    cells = cells.assign(pco2=_pco2(cells), pco2_std=random.exponential(6, len(cells)))
    return cells[["time", "lat", "lon", "temperature", "salinity", "pco2", "pco2_std"]]


def _station(random: np.random.Generator) -> pd.DataFrame:
    time = pd.date_range("1990", "2015", freq="MS") + pd.Timedelta(days=14)
    lat, lon, depth = (np.full(len(time), value) for value in (*_STATION.values(), 2.0))
    return interior.measure(lat, lon, depth, time, random)


def _true_pco2() -> pd.DataFrame:
    grid = Grid(_COMPARED_RESOLUTION)
    months = [_pco2(atlas.gridded(grid.resolution, month, 2000.5, np.zeros(1)))[0] for month in MONTHS]
    field = xr.DataArray(months, {"month": MONTHS, "lat": grid.lat, "lon": grid.lon}, name="pco2")
    return field.to_dataframe().dropna().reset_index()


def _true_carbon() -> xr.Dataset:
    grid, levels = Grid(_COMPARED_RESOLUTION), atlas.LEVELS[::5]
    fields = atlas.gridded(grid.resolution, None, 2002.5, levels)
    return xr.Dataset(
        {
            name: (("depth", "lat", "lon"), fields[name], {"units": "umol kg-1"})
            for name in ("dic", "anthropogenic")
        },
        {"depth": levels, "lat": grid.lat, "lon": grid.lon},
    )
