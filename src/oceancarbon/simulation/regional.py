"""A simulated year of the ocean at 40-50°S, 10°W-10°E, the domain of Djeutchouang et al. (2022).

It is kinematic: each property follows from where the water came from, the season and the recent storms.
docs/osse-inputs.md gives the source of each magnitude.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from oceancarbon.seawater.carbonate import carbonate
from oceancarbon.simulation.mesoscale import KM_EAST, KM_NORTH, YEAR, Eddies, Meanders, Patches, Storms
from oceancarbon.simulation.variability import generator

FIELDS = ("pco2", "sst", "sss", "mld", "chl", "dic", "alkalinity", "wind", "u", "v")
NOMINAL_YEAR = 2009
XCO2 = 384.0
"""In ppm: the Southern Ocean's air in that year."""

# Values computed at once: few enough to stay in the processor's cache.
_BATCH = 60_000
_BATCH_DAYS = 40
_FRONT_WIDTH = 45.0

# name: (size in km, memory in days). No driver shows the last two.
_PATCHES = {
    "warmth": (700, 40),
    "rain": (400, 30),
    "stratification": (150, 10),
    "blooms": (120, 15),
    "ventilation": (500, 60),
    "alkalinity": (300, 60),
}


def centres(resolution: float) -> tuple[np.ndarray, np.ndarray]:
    """The latitudes and longitudes of the square cells nearest to `resolution` degrees that fill the domain."""
    rows = round(10 / resolution)
    return -50 + (np.arange(rows) + 0.5) * 10 / rows, -10 + (np.arange(2 * rows) + 0.5) * 10 / rows


class RegionalOcean:
    """The same seed and member give the same ocean at every resolution, seen at the cells' centres."""

    def __init__(self, seed: int, member: int = 0, resolution: float = 1 / 12) -> None:
        self.lat, self.lon = centres(resolution)
        x, y = self.lon * KM_EAST, (self.lat + 45) * KM_NORTH
        self._y = y[:, None].astype(np.float32)
        self._meanders = Meanders(generator(seed, "meanders", member), x)
        self._eddies = Eddies(generator(seed, "eddies", member), x, y)
        self._storms = Storms(generator(seed, "storms", member), x, y)
        self._patches = {
            name: Patches(generator(seed, name, member), x, y, *scales) for name, scales in _PATCHES.items()
        }
        year = generator(seed, "year", member)
        self._warming, self._bloom = map(float, np.exp(year.normal(0, [0.08, 0.15])))
        self._lateness, self._bloom_lateness = map(float, year.normal(0, [5, 12]))
        self._dic_curve = _mean_dic()

    def fields(self, days: np.ndarray, names: Collection[str] = FIELDS) -> dict[str, np.ndarray]:
        """Float32 (day, lat, lon) in the project's units, currents in m/s. Days count from 0 at New Year."""
        shape = len(self.lat), len(self.lon)
        fields = {name: np.empty((len(days), *shape), np.float32) for name in names}
        spacing = np.diff(days).max(initial=1)
        at_once = max(1, min(_BATCH // (shape[0] * shape[1]), int(_BATCH_DAYS / spacing)))
        for first in range(0, len(days), at_once):
            batch = self._state(days[first : first + at_once])
            if "pco2" in names:
                water: dict[str, Any] = {"temperature": batch["sst"], "salinity": batch["sss"]}
                batch |= carbonate(dic=batch["dic"], alkalinity=batch["alkalinity"], outputs="pco2", **water)
            for name in names:
                fields[name][first : first + at_once] = batch[name]
        return fields

    def _state(self, day: np.ndarray) -> dict[str, np.ndarray]:
        patch = {name: patches(day) for name, patches in self._patches.items()}
        eddies = self._eddies(day)
        front, slope = self._meanders(day)
        beyond = self._y - front
        # Meanders fade away from the front, where the water lies in zonal bands.
        bent = np.exp(-((self._y - 60) ** 2) / 400**2)
        origin = self._y - 60 - bent * (front - 60) + eddies.origin
        north, mean_sst, mean_sss = _water_mass(origin)

        summer, winter = self._season(day, peak=62), self._season(day, peak=222)
        mixing = self._storms.wake(day, memory=3)
        # A shallow layer feels a storm most.
        exposed = 0.65 - 0.35 * winter
        sst = mean_sst + (1.2 + 0.65 * north) * (self._warming * summer) + 0.25 * patch["warmth"]
        sst -= 0.3 * exposed * mixing
        sss = mean_sss - 0.03 * summer + 0.025 * patch["rain"]
        mld = (86 - 11 * north + (29 + 11 * north) * winter) * np.exp(
            0.3 * exposed * mixing + 0.1 * patch["stratification"] + 0.0015 * eddies.origin
        )

        # The Polar Frontal Zone blooms in December; the Subantarctic Zone stays green until autumn.
        bloom = self._bloom * (
            (1 - north) * (0.9 * self._pulse(day, 350, 25) + 0.4 * self._pulse(day, 45, 45))
            + north * (0.4 * self._pulse(day, 335, 30) + 0.65 * self._pulse(day, 60, 45))
        )
        # Storms bring up iron, on which summer's plankton grow in the days after.
        fed = self._storms.wake(day - 3, memory=5)
        growth = (0.12 + 0.25 * bloom) * patch["blooms"] + 0.25 * bloom * fed
        chl = 0.21 * np.exp(bloom + growth)

        # Rain and evaporation change DIC and alkalinity in proportion.
        dilution = sss / mean_sss
        # As in the paper's model, temperature leads the seasons of pCO2: biology and mixing undo three fifths.
        drawdown = (5 + 3.5 * north) * (self._bloom**0.5 * summer) + 5 * growth
        entrained = (4 - 1.5 * north) * exposed * self._storms.wake(day, memory=8)
        unexplained = 1.2 * patch["ventilation"] + 2.5 * eddies.private
        dic = _looked_up(self._dic_curve, origin) * dilution - drawdown + entrained + unexplained
        alkalinity = _alkalinity(mean_sst, mean_sss) * dilution + patch["alkalinity"]

        jet = 0.3 * np.exp(-((beyond / (1.5 * _FRONT_WIDTH)) ** 2))
        return {
            "sst": sst,
            "sss": sss,
            "mld": mld,
            "chl": chl,
            "dic": dic,
            "alkalinity": alkalinity,
            "wind": (7.3 - 0.001 * self._y + 9 * self._storms.gale(day)) * (1 + 0.12 * winter),
            "u": 0.06 + jet + eddies.u,
            "v": jet * slope + eddies.v,
        }

    def _season(self, day: np.ndarray, peak: float) -> np.ndarray:
        return np.cos(2 * np.pi * (day - peak - self._lateness) / YEAR).astype(np.float32)[:, None, None]

    def _pulse(self, day: np.ndarray, peak: float, width: float) -> np.ndarray:
        apart = (day - peak - self._bloom_lateness + YEAR / 2) % YEAR - YEAR / 2
        return np.exp(-0.5 * (apart / width) ** 2).astype(np.float32)[:, None, None]


_ORIGINS = np.arange(-1500.0, 1501, 5)


def _water_mass(origin: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For water from so many km north of the front: its Subantarctic share, and its mean SST and salinity."""
    side = np.tanh(origin / _FRONT_WIDTH)
    sst = 8.5 + 0.9 * side + 0.0074 * origin
    sss = 34.12 + 0.13 * side + 0.0008 * np.maximum(origin, -220)
    return (1 + side) / 2, sst, sss


def _alkalinity(sst: np.ndarray, sss: np.ndarray) -> np.ndarray:
    """In µmol/kg: the Southern Ocean's relation of Lee et al. (2006)."""
    salt, warmth = sss - 35, sst - 20
    return 2305 + salt * (52.48 + 2.85 * salt) + warmth * (-0.49 + 0.086 * warmth)


def _mean_dic() -> np.ndarray:
    """At `_ORIGINS`: what gives each zone the paper's mean pCO2, 362.85 µatm in the north and 371.78 in the south."""
    north, sst, sss = _water_mass(_ORIGINS)
    pco2 = 369.3 - 4.5 * north - 0.008 * _ORIGINS
    water: dict[str, Any] = {"alkalinity": _alkalinity(sst, sss), "temperature": sst, "salinity": sss}
    return np.asarray(carbonate(pco2=pco2, outputs="dic", **water)["dic"], np.float32)


def _looked_up(curve: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """As np.interp on `_ORIGINS`, without its search."""
    position = np.clip((origin - float(_ORIGINS[0])) / float(_ORIGINS[1] - _ORIGINS[0]), 0, len(curve) - 2)
    below = np.floor(position)
    index = below.astype(np.intp)
    return curve[index] + (position - below) * np.diff(curve)[index]
