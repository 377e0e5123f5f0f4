"""The simulated ocean's climate and carbon: a caricature, with the real ocean's patterns and magnitudes."""

import numpy as np
from scipy.special import expit

from oceancarbon.readers.regrid import Grid
from oceancarbon.seawater.carbonate import carbonate
from oceancarbon.seawater.gas import air_pco2, fugacity_factor
from oceancarbon.simulation.continents import Places
from oceancarbon.simulation.variability import Anomaly, persistent_noise

FREEZING = -1.8
PREINDUSTRIAL_XCO2 = 280
# The share of the air's rise in CO2 by which the sea lags. It sets the growth of the global uptake.
_LAG = 0.055

# name: (scale in degrees, memory in months)
_ANOMALIES = {
    "warmth": (12, 5),
    "salt": (10, 12),
    "storms": (14, 1),
    "pressure": (20, 1),
    "blooms": (5, 2),
    # No driver shows these three.
    "ventilation": (9, 30),
    "eddies": (4, 3),
    "alkalinity": (8, 12),
}


def global_xco2(year: float) -> float:
    """In ppm: 339 in 1980, 414 in 2020 and 470 in 2040."""
    return 338.8 + 1.25 * (year - 1980) + 0.0155 * (year - 1980) ** 2


class Processes:
    """Works on the vector of the cells where `ocean` is true. Months count from January of the year 0."""

    def __init__(self, seed: int, grid: Grid, ocean: np.ndarray) -> None:
        self._seed, self._ocean = seed, ocean
        self._anomalies = {name: Anomaly(seed, name, grid, *scales) for name, scales in _ANOMALIES.items()}
        rows, columns = np.nonzero(ocean)
        at = Places.at(grid.lat[rows], grid.lon[columns])
        self._lat = at.lat
        self._hemisphere = np.tanh(at.lat / 12)
        self._poleward = expit((abs(at.lat) - 38) / 5)
        self._coastal = np.exp(-at.offshore / 2)
        self._southern = at.belt(-58, 11)
        self._gyres = at.belt(26, 13) + at.belt(-26, 13)
        self._cold_tongue = at.patch(-2, -112, 8, 52)
        self._north_atlantic = at.patch(60, -15, 16, 38)
        north_pacific = at.patch(52, 180, 9, 35)
        # Peru, California, Mauritania, Namibia, Arabia and the equatorial Atlantic.
        centres = [(-13, -78), (36, -124), (20, -18), (-22, 12), (15, 56), (-3, -10)]
        self._upwelling = 0.6 * sum(at.patch(lat, lon, 8, 10) for lat, lon in centres)

        self._mean_sst = (
            -3.5
            + 32 * np.exp(-(abs((at.lat - 2) / 49) ** 2.6))
            + 6 * at.patch(64, -5, 14, 35)
            - 4 * at.patch(52, -58, 10, 14)
            - 2 * at.belt(90, 13)
            + 1.2 * at.patch(0, 140, 18, 55)
        )
        self._sst_range = (
            0.7 + 4.3 * at.belt(42, 20) + 2 * at.belt(-36, 18) + 1.3 * (at.belt(75, 12) + at.belt(-66, 9))
        )
        self._mean_sss = (
            34.1
            + 1.5 * self._gyres
            + 1.5 * at.patch(28, -35, 38, 40)
            - 1.5 * north_pacific
            - 3.5 * at.patch(84, 170, 14, 150)
            - 3 * (at.patch(6, -52, 5, 7) + at.patch(18, 89, 7, 8))  # the Amazon and the Ganges
        )
        self._winter_mixing = 15 + 75 * self._poleward + 220 * self._north_atlantic + 110 * at.belt(-50, 9)
        self._deep_carbon = 0.2 + 0.15 * self._southern + 1.5 * north_pacific
        self._mean_wind = (
            6 + 1.2 * (at.belt(15, 9) + at.belt(-15, 9)) + 3 * at.belt(52, 15) + 4.5 * at.belt(-52, 14)
        )
        self._mean_slp = (
            1010 + 9 * (at.belt(32, 12) + at.belt(-30, 12)) - 25 * at.belt(-65, 11) - 5 * at.belt(58, 8)
        )
        # Water that cools on its way to the poles takes up CO2 too slowly to reach equilibrium.
        self._cooling = at.belt(38, 14) + at.belt(-42, 18) + 1.3 * self._north_atlantic + 2 * at.belt(85, 16)

    def state(self, month: int, cells: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
        """The true state, but with chlorophyll only where a satellite would see it."""
        state = self.true_state(month, cells)
        # Satellites need the noon sun 10° above the horizon.
        sun = 23.44 * _season(month, peak=5.7)
        state["chl"] = np.where(abs(self._lat[cells] - sun) < 80, state["chl"], np.nan)
        return state

    def true_state(self, month: int, cells: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
        """Every driver and the true fCO2, in the project's units, at `cells` of the ocean vector."""
        anomaly = {name: field(month)[self._ocean] for name, field in self._anomalies.items()}
        el_nino = np.tanh(0.7 * persistent_noise(self._seed, "El Niño", month, memory=14))
        upwelling = self._upwelling + self._cold_tongue * (1 - 0.3 * el_nino)
        drivers = self._drivers(month, upwelling, anomaly)
        departure = self._dic_departure(drivers, upwelling, anomaly)[cells]

        state = {name: values[cells] for name, values in drivers.items()}
        sst, sss = state["sst"], state["sss"]
        alkalinity = (
            2305 + 56 * (sss - 35) + 0.17 * np.maximum(20 - sst, 0) ** 2 + 3 * anomaly["alkalinity"][cells]
        )
        # Gas exchange takes most of a year, so DIC follows only part of the temperature's swings.
        usual_sst = np.maximum(self._mean_sst[cells] + _warming(month), FREEZING)
        remembered = usual_sst + 0.35 * (sst - usual_sst)
        xco2 = PREINDUSTRIAL_XCO2 + (1 - _LAG) * (global_xco2(_year(month)) - PREINDUSTRIAL_XCO2)
        air = air_pco2(xco2, self._mean_slp[cells], remembered, sss) * fugacity_factor(remembered)
        water = {"alkalinity": alkalinity, "salinity": sss}
        dic = carbonate(fco2=air, temperature=remembered, outputs=["dic"], **water)["dic"] + departure
        state["fco2"] = carbonate(dic=dic, temperature=sst, outputs=["fco2"], **water)["fco2"]
        return state

    def _drivers(
        self, month: int, upwelling: np.ndarray, anomaly: dict[str, np.ndarray]
    ) -> dict[str, np.ndarray]:
        summer = self._hemisphere * _season(month, peak=7.6)
        winter = self._hemisphere * _season(month, peak=1.0)
        spring = self._hemisphere * _season(month, peak=5.2)
        # Below freezing, this measures the ice instead.
        heat = (
            self._mean_sst
            + self._sst_range * summer
            - 3.5 * upwelling
            + 0.5 * anomaly["warmth"]
            + _warming(month)
        )
        ice = np.clip((-0.6 - heat) / 2.2, 0, 0.98)
        storms = anomaly["storms"]
        wind = self._mean_wind * (1 + (0.06 + 0.12 * self._poleward) * winter) * np.exp(0.09 * storms)
        mixing = self._winter_mixing * ((1 + winter) / 2) ** 2 * (1 - 0.7 * ice)
        log_chl = (
            np.log(0.14)
            - 0.9 * self._gyres
            + self._poleward * (0.9 + 0.8 * spring - 0.5 * self._southern - ice)
            + 0.9 * upwelling
            + 1.6 * self._coastal
            + 0.3 * anomaly["blooms"]
        )
        carbon_season = (0.8 + 6 * expit((self._lat - 20) / 15)) * np.tanh((self._lat + 15) / 15)
        return {
            "sst": np.maximum(heat, FREEZING),
            "sss": self._mean_sss - 0.3 * self._poleward * summer + 0.15 * anomaly["salt"],
            "mld": (22 + 22 * self._southern + mixing)
            * np.exp(0.15 * storms - 0.08 * anomaly["warmth"] - 0.3 * upwelling),
            "chl": np.exp(log_chl),
            "xco2": global_xco2(_year(month))
            + 2 * self._hemisphere
            + carbon_season * _season(month, peak=2.5),
            "wind": wind,
            # Within a month the wind's standard deviation is 40 % of its mean.
            "wind_moment2": 1.16 * wind**2,
            "slp": self._mean_slp + (1 + 3.5 * self._poleward) * (0.8 * anomaly["pressure"] - 0.6 * storms),
            "ice": ice,
        }

    def _dic_departure(
        self, drivers: dict[str, np.ndarray], upwelling: np.ndarray, anomaly: dict[str, np.ndarray]
    ) -> np.ndarray:
        """DIC above what equilibrium with the air would give, in µmol/kg."""
        mixed_up = 19 * self._deep_carbon * np.log(drivers["mld"] / 45)
        consumed = (3 + self._poleward * (11 - 6 * self._southern)) * np.log(drivers["chl"] / 0.25)
        unexplained = (
            2 * anomaly["ventilation"] + (2.5 + 1.5 * self._poleward + 7 * self._coastal) * anomaly["eddies"]
        )
        return 85 * upwelling + mixed_up - consumed - 12 * self._cooling + unexplained


def _year(month: int) -> float:
    return (month + 0.5) / 12


def _warming(month: int) -> float:
    return 0.012 * (_year(month) - 2000)


def _season(month: int, peak: float) -> float:
    """A yearly cosine that is 1 at `peak` months after New Year."""
    return np.cos(2 * np.pi * (month % 12 + 0.5 - peak) / 12)
