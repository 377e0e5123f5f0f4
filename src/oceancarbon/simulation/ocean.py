"""A simulated global ocean whose true fCO2 is known everywhere, and the ships that sample it."""

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers.regrid import Grid
from oceancarbon.readers.units import UNITS
from oceancarbon.simulation.continents import LAND, REGIONS, Places
from oceancarbon.simulation.processes import Processes
from oceancarbon.simulation.ships import sail
from oceancarbon.simulation.variability import generator

FIRST_YEAR, LAST_YEAR = 1980, 2040
MONTHLY_FIELDS = ("sst", "sss", "mld", "chl", "xco2", "wind_moment2", "wind", "slp", "ice", "fco2")
# In µatm: the analyser's error together with what varies inside a cell and month.
MEASUREMENT_NOISE = 4.0
_NAVIGABLE_ICE = 0.5


class GlobalOcean:
    """Monthly surface fields on cells of `resolution` degrees.

    A month's values depend on the seed and the month, never on which other months are asked for.
    """

    def __init__(self, seed: int, resolution: float = 1.0) -> None:
        if seed < 0:
            raise InputError(f"The seed is {seed}; choose a whole number from 0 up.")
        self.seed, self.grid = seed, checked_grid(resolution)
        self._places = Places.at(*np.meshgrid(self.grid.lat, self.grid.lon, indexing="ij"))
        self._ocean = self._places.region != LAND
        self._processes = Processes(seed, self.grid, self._ocean)

    def fields(self, months: pd.DatetimeIndex) -> xr.Dataset:
        """The drivers and the true `fco2`, NaN on land, with the static `elevation` and `region`.

        `chl` is missing in the polar night, as a satellite's is.
        """
        months = _checked(months)
        maps = {name: np.full((len(months), *self.grid.shape), np.nan, np.float32) for name in MONTHLY_FIELDS}
        for step, month in enumerate(months):
            for name, values in self._processes.state(_number(month)).items():
                maps[name][step][self._ocean] = values

        dataset = xr.Dataset(
            {name: (("time", "lat", "lon"), values) for name, values in maps.items()},
            {"time": months, "lat": self.grid.lat, "lon": self.grid.lon},
            {"title": "Simulated ocean", "source": f"Simulated with seed {self.seed}; not observations"},
        )
        dataset["elevation"] = ("lat", "lon"), self._places.elevation.astype(np.float32)
        for name in (*MONTHLY_FIELDS, "elevation", "lat", "lon"):
            dataset[name].attrs["units"] = UNITS[name]
        flags = {"flag_values": np.arange(len(REGIONS), dtype=np.int8), "flag_meanings": " ".join(REGIONS)}
        dataset["region"] = ("lat", "lon"), self._places.region.copy(), {"units": "1", **flags}
        return dataset

    def observations(self, months: pd.DatetimeIndex) -> pd.DataFrame:
        """Ships' samples in order: `time`, `lat`, `lon` and `fco2`, the cell's truth plus noise in µatm."""
        table = pd.concat(self._sample(month) for month in _checked(months))
        return table.sort_values("time", kind="stable", ignore_index=True)

    def _sample(self, month: pd.Timestamp) -> pd.DataFrame:
        rng = generator(self.seed, "ships", _number(month))
        track = sail(rng, month.year, month.month, month.days_in_month)
        day, lat, lon = track[:, self._ocean[self.grid.index(*track[1:])]]
        cell_numbers = np.cumsum(self._ocean).reshape(self.grid.shape) - 1
        state = self._processes.state(_number(month), cell_numbers[self.grid.index(lat, lon)])
        time = month + pd.to_timedelta((day * 86_400).astype(int), unit="s")
        fco2 = state["fco2"] + rng.normal(0, MEASUREMENT_NOISE, len(day))
        return pd.DataFrame({"time": time, "lat": lat, "lon": lon, "fco2": fco2})[
            state["ice"] < _NAVIGABLE_ICE
        ]


def checked_grid(resolution: float) -> Grid:
    if not 0.25 <= resolution <= 30 or not np.isclose(180 / resolution, round(180 / resolution)):
        raise InputError(f"The resolution is {resolution}°; choose a divisor of 180 from 0.25 to 30.")
    return Grid(resolution)


def _number(month: pd.Timestamp) -> int:
    return 12 * month.year + month.month - 1


def _checked(months: pd.DatetimeIndex) -> pd.DatetimeIndex:
    months = pd.DatetimeIndex(months).rename(None)
    usable = months.isin(pd.date_range(f"{FIRST_YEAR}-01", f"{LAST_YEAR}-12", freq="MS"))
    if months.empty or not usable.all():
        raise InputError(
            f"The simulated ocean was asked for {'no month' if months.empty else months[~usable][0]}; "
            f"give the first days of months from {FIRST_YEAR} to {LAST_YEAR}, without a time zone."
        )
    return months.as_unit("ns")
