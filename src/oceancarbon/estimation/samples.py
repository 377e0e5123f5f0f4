"""A block of rows made fit for estimation: fill values rejected, depth and temperature completed."""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from oceancarbon.errors import InputError
from oceancarbon.estimation import predictors
from oceancarbon.estimation.arrays import Floats
from oceancarbon.estimation.equations import MEASUREMENTS
from oceancarbon.estimation.request import INPUT_BITS
from oceancarbon.readers.units import PLAUSIBLE

YEARS = (1700, 2300)

# Concentrations stop short of the fill values -9 and 999. Longitude may have gone round the globe.
_LIMITS = (
    PLAUSIBLE
    | {name: (max(PLAUSIBLE[name][0], -5.0), min(PLAUSIBLE[name][1], 998.0)) for name in MEASUREMENTS[2:]}
    | {"lon": (-900.0, 900.0), "year": (float(YEARS[0]), float(YEARS[1]))}
)
# Fill values within the limits: from the row of nines up to the next power of ten.
_NINES = {
    "depth": (9999.0, 1e4),
    "pressure": (9999.0, 1e4),
    "nitrate": (99.89, 1e2),
    "phosphate": (9.989, 10.0),
}
_BITS = INPUT_BITS | dict.fromkeys(("lon", "lat", "depth", "pressure"), INPUT_BITS["position"])
_BITS["theta"] = INPUT_BITS["temperature"]

# The uncertainties that the tables of method errors already hold, as (absolute, relative).
_DEFAULT_UNCERTAINTY = {"salinity": (0.003, 0.0), "temperature": (0.003, 0.0), "oxygen": (0.0, 0.01)}
_DEFAULT_UNCERTAINTY |= dict.fromkeys(("phosphate", "nitrate", "silicate"), (0.0, 0.02))


def uncertainty_key(measurement: str) -> str:
    return f"the uncertainty of {measurement}"


class Samples:
    """`values` holds position, measurements and year; `rejected` each row's refused inputs, as bits.

    `uncertainties` holds, for each measurement that the user gave one for, that uncertainty and the default.
    """

    def __init__(self, given: Mapping[str, np.ndarray], per_litre: Collection[str]) -> None:
        self.size = given["salinity"].size
        self.rejected = np.zeros(self.size, np.uint8)
        self.values = values = {name: np.array(given[name], np.float64) for name in given if name in _BITS}
        for name, column in values.items():
            if _reject(column, _LIMITS[name], _NINES.get(name, (0.0, 0.0)), self.rejected, _BITS[name]):
                _refuse_mix_up(name, given[name])

        if "pressure" in values:
            depth = predictors.depth_from_pressure(values.pop("pressure"), values["lat"])
            stated = values.get("depth", depth)
            values["depth"] = np.where(np.isnan(stated), depth, stated)
        if "theta" in values:
            theta = values.pop("theta")
            values["temperature"] = predictors.in_situ_temperature(values["salinity"], theta, self.pressure)
        kg_per_litre = self._potential_density() if per_litre else 1.0
        for name in per_litre:
            values[name] /= kg_per_litre

        self.uncertainties: dict[str, tuple[Floats, Floats]] = {}
        for name, (absolute, relative) in _DEFAULT_UNCERTAINTY.items():
            if name in values and uncertainty_key(name) in given:
                default = absolute + relative * np.abs(values[name])
                own = given[uncertainty_key(name)] / (kg_per_litre if name in per_litre else 1.0)
                is_fill = given[uncertainty_key(name)] > _LIMITS[name][1]
                self.uncertainties[name] = np.where(is_fill, default, np.fmax(own, default)), default

    @property
    def position(self) -> tuple[Floats, Floats, Floats]:
        return self.values["lon"], self.values["lat"], self.values["depth"]

    @cached_property
    def pressure(self) -> Floats:
        return predictors.pressure_from_depth(self.values["depth"], self.values["lat"])

    @cached_property
    def present(self) -> NDArray[np.uint8]:
        """Each row's measurements, as bits. A row without a position has none."""
        present = np.zeros(self.size, np.uint8)
        for name in self.values.keys() & MEASUREMENTS:
            present |= np.isfinite(self.values[name]).view(np.uint8) * np.uint8(INPUT_BITS[name])
        lon, lat, depth = self.position
        return present * (np.isfinite(lon) & np.isfinite(lat) & np.isfinite(depth))

    def _potential_density(self) -> Floats:
        salinity = self.values["salinity"]
        theta = predictors.potential_temperature(salinity, self.values["temperature"], self.pressure)
        return predictors.density(salinity, theta, 0.0) / 1000


def _refuse_mix_up(name: str, given: np.ndarray) -> None:
    """Impossible values are mostly gaps, but some show that the whole column is not what it seems."""
    if name == "lat":
        longitudes = given[(np.abs(given) > 90) & (np.abs(given) <= 360) & (np.trunc(np.abs(given)) != 99)]
        if longitudes.size:
            raise InputError(f"lat is {longitudes[0]:g}, expected -90 to 90; are lat and lon exchanged?")
    if name in ("depth", "pressure"):
        heights = given[(given < _LIMITS[name][0]) & (given > -_LIMITS[name][1])]
        heights = heights[~np.isin(np.trunc(heights), (-9, -99, -999, -9999))]
        if heights.size and not np.any(given > 0):
            raise InputError(f"{name} is {heights[0]:g}, expected positive down; change its sign")
    if name in ("temperature", "theta"):
        kelvins = given[(given > 265) & (given < 320)]
        if kelvins.size and not np.any((given >= _LIMITS[name][0]) & (given <= _LIMITS[name][1])):
            raise InputError(f"{name} is {kelvins[0]:g}, expected °C; subtract 273.15 from kelvin")


@njit(cache=True, nogil=True)
def _reject(
    values: Floats,
    limits: tuple[float, float],
    fills: tuple[float, float],
    rejected: NDArray[np.uint8],
    bit: int,
) -> int:
    """Replace impossible values by NaN, mark their rows with `bit`, and count them."""
    (low, high), (nines, ten), count = limits, fills, 0
    for i in range(values.size):
        count += (values[i] < low) | (values[i] > high) | ((values[i] >= nines) & (values[i] < ten))
    for i in range(values.size if count else 0):
        if values[i] < low or values[i] > high or nines <= values[i] < ten:
            values[i] = np.nan
            rejected[i] |= bit
    return count
