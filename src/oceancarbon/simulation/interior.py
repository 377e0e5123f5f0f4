"""A simulated ocean from surface to floor, whose carbon is known everywhere, and the cruises that sample it."""

import numpy as np
import pandas as pd

from oceancarbon.simulation.continents import LAND, Places

MEASUREMENT_ERRORS = {
    "temperature": 0.005,
    "salinity": 0.003,
    "oxygen": 1.0,
    "nitrate": 0.15,
    "phosphate": 0.01,
    "silicate": 0.5,
    "dic": 2.0,
    "alkalinity": 2.5,
}
"""The standard deviation of a bottle's error."""

_BOTTLE_DEPTHS = np.array([3, 25, 50, 80, 120, 200, 300, 450, 650, 900, 1200, 1600, 2200, 3000, 4000.0])
_CASTS = 20
_GROWTH = 1.0191
_DEEPEST_SEASONS_M = 1500


def water(
    places: Places, depth: np.ndarray, season: np.ndarray | float | None, year: np.ndarray | float
) -> dict[str, np.ndarray]:
    """The six inputs, `dic`, `alkalinity` and the `anthropogenic` carbon of 2002, in our units, land included.

    `season` is the share of the year that has passed, or None for the annual mean. Summer warms the mid-latitudes,
    which raises pCO2, and feeds a bloom at high latitudes, which lowers it by more.
    """
    lat = np.radians(places.lat)
    polar, upper = np.sin(lat) ** 4, np.exp(-depth / 500)
    summer = 0.0 if season is None else np.cos(2 * np.pi * (season - 0.6)) * np.tanh(places.lat / 15)
    summer = summer * np.exp(-depth / 70) * (depth <= _DEEPEST_SEASONS_M)
    warming, bloom = summer * (0.5 + 3.5 * np.sin(2 * lat) ** 2), summer * 1.4 * polar * np.cos(lat)

    mean_temperature = 1.5 + (28 * np.cos(lat) ** 2.6 - 2) * upper + 1e-4 * depth
    gyres = places.belt(25, 14) + places.belt(-22, 14) + 0.8 * places.patch(25, -40, 30, 40)
    salinity = 34.7 + (1.1 * gyres - 0.5 - 2 * places.belt(90, 25)) * np.exp(-depth / 300)
    age = 0.35 + 0.75 * places.patch(30, -170, 50, 90) + 0.3 * places.patch(10, 75, 30, 35)
    respired = 210 * age * -np.expm1(-depth / 350) * (0.7 + 0.45 * np.exp(-(((depth - 900) / 900) ** 2)))
    preformed = 0.15 + 1.1 * (1 - upper * (1 - polar)) + 0.4 * places.patch(0, -110, 8, 40) * upper
    phosphate = preformed + respired / 150 - bloom
    silicate = 2 + 25 * polar + 150 * age * -np.expm1(-depth / 1600) - 10 * bloom
    temperature = mean_temperature + warming
    anthropogenic = (35 + 20 * np.cos(lat) ** 2) * np.exp(-depth / 650)
    natural = 2085 + 52 * (salinity - 35) - 6.5 * mean_temperature - 2 * warming + 0.45 * silicate
    return {
        "temperature": temperature,
        "salinity": salinity,
        "oxygen": 165 + 190 * np.exp(-temperature / 18) - respired + 40 * bloom,
        "nitrate": 14.5 * (phosphate - 0.1),
        "phosphate": phosphate,
        "silicate": silicate,
        "alkalinity": 2305 + 62 * (salinity - 35) + 0.8 * silicate,
        "dic": natural
        + 45 * preformed
        + 0.62 * respired
        - 110 * bloom
        + anthropogenic * _GROWTH ** (year - 2002),
        "anthropogenic": anthropogenic,
    }


def measure(
    lat: np.ndarray, lon: np.ndarray, depth: np.ndarray, time: pd.DatetimeIndex, random: np.random.Generator
) -> pd.DataFrame:
    """Samples with measurement errors, of water that eddies have lifted or lowered. Those on land are left out."""
    places, season = Places.at(lat, lon), (time.day_of_year.to_numpy() - 0.5) / 365.25
    heaved = depth * np.exp(0.1 * random.standard_normal(len(depth)))
    truth = water(places, heaved, season, time.year.to_numpy() + season)
    measured = {
        name: truth[name] + random.normal(0, error, len(lat)) for name, error in MEASUREMENT_ERRORS.items()
    }
    table = pd.DataFrame({"time": time, "lat": lat, "lon": lon, "depth": depth} | measured)
    return table[(places.region != LAND) & (depth < -places.elevation)]


def bottles(cruises: int, seed: int) -> pd.DataFrame:
    """Straight sections from 1980 to 2019, in all seasons. One cruise in ten did not measure phosphate."""
    random, tables = np.random.default_rng(seed), []
    for number in range(cruises):
        along, heading = np.linspace(-20, 20, _CASTS).repeat(len(_BOTTLE_DEPTHS)), random.uniform(0, np.pi)
        lat = (random.uniform(-70, 80) + along * np.cos(heading)).clip(-88, 88)
        lon = (random.uniform(0, 360) + 2 * along * np.sin(heading)) % 360 - 180
        time = pd.Timestamp("1980-02") + pd.to_timedelta(random.integers(14_500) + along.round(), "D")
        table = measure(lat, lon, np.tile(_BOTTLE_DEPTHS, _CASTS), time, random).assign(
            cruise=f"SIM{number:04d}"
        )
        tables.append(table.assign(phosphate=np.nan) if number % 10 == 9 else table)
    return pd.concat(tables, ignore_index=True)
