"""Where and when the simulated ships sail."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oceancarbon.readers.sphere import wrap_longitude
from oceancarbon.simulation.continents import corners

_SAMPLES_PER_DEGREE = 3
_DEGREES_PER_DAY = 7
_ALL_YEAR = tuple(range(1, 13))
_SOUTHERN_SUMMER = (11, 12, 1, 2, 3)


class _Route(NamedTuple):
    first_year: int
    months: tuple[int, ...]
    waypoints: str  # lon,lat; longitudes run past 180 across the Pacific


_ROUTES = {
    "Channel to the Caribbean": _Route(1980, _ALL_YEAR, "-5,49 -28,38 -62,18 -78,12"),
    "Channel to New York": _Route(1992, _ALL_YEAR, "-5,49 -30,49 -50,42 -73,40"),
    "Denmark to Greenland": _Route(2003, _ALL_YEAR, "8,57 -2,60 -43,58 -54,64"),
    "Iceland to Boston": _Route(1993, _ALL_YEAR, "-22,63 -50,47 -70,42"),
    "Gibraltar to Florida": _Route(2005, _ALL_YEAR, "-7,36 -40,31 -64,32 -79,27 -92,27"),
    "Mediterranean": _Route(2008, _ALL_YEAR, "-2,36 10,39 18,35 32,33"),
    "Biscay to Brazil": _Route(1996, _ALL_YEAR, "-6,47 -20,25 -28,0 -38,-22 -54,-37"),
    "Canaries to the Cape": _Route(2006, (2, 5, 8, 11), "-16,29 -20,12 -8,-2 16,-34"),
    "Nordic Seas": _Route(1990, (5, 6, 7, 8, 9), "3,60 5,70 5,78 35,74"),
    "Bering Strait": _Route(2002, (7, 8, 9), "165,48 185,58 191,67 200,73 225,72"),
    "Japan to Vancouver": _Route(1980, _ALL_YEAR, "142,36 170,48 205,52 234,48"),
    "Japan to California": _Route(1998, _ALL_YEAR, "141,34 180,38 215,38 239,34"),
    "China Seas": _Route(2001, _ALL_YEAR, "105,3 114,15 125,27 139,33"),
    "Japan to New Zealand": _Route(1984, _ALL_YEAR, "139,33 147,10 158,-10 160,-30 172,-35"),
    "California to New Zealand": _Route(2004, _ALL_YEAR, "240,33 203,19 190,-12 178,-35"),
    "Equatorial moorings": _Route(1982, (3, 4, 5, 9, 10, 11), "265,8 262,-6 235,2 205,-4 180,2"),
    "Panama to Tahiti": _Route(2007, (1, 4, 7, 10), "279,6 250,-8 210,-18"),
    "Arabia to Australia": _Route(1995, (2, 8), "55,14 75,4 95,-15 113,-31"),
    "Réunion to Kerguelen": _Route(1991, (1, 2, 8), "55,-21 52,-46 70,-50 77,-37"),
    "Drake Passage": _Route(2002, _ALL_YEAR, "-64,-54 -63,-62 -68,-66"),
    "Tasmania to Antarctica": _Route(1984, _SOUTHERN_SUMMER, "147,-42 143,-55 140,-65 110,-63"),
    "Cape to the Weddell Sea": _Route(1988, _SOUTHERN_SUMMER, "17,-35 0,-55 -8,-69 -45,-61"),
    "New Zealand to the Ross Sea": _Route(1997, _SOUTHERN_SUMMER, "174,-44 180,-62 178,-75"),
}


def sail(rng: np.random.Generator, year: int, month: int, days: int) -> np.ndarray:
    """The (day, lat, lon) of a month's samples, as three rows. Days count from 0; land is not avoided."""
    tracks = [np.empty((3, 0))]
    for waypoints in _voyages(rng, year, month):
        along = np.append(0, np.cumsum(np.linalg.norm(np.diff(waypoints, axis=0), axis=1)))
        sampled = np.arange(0, along[-1], 1 / _SAMPLES_PER_DEGREE)
        lon, lat = (np.interp(sampled, along, coordinate) for coordinate in waypoints.T)
        duration = min(along[-1] / _DEGREES_PER_DAY, days - 1)
        day = rng.uniform(0, days - duration) + duration * sampled / along[-1]
        tracks.append(np.array([day, np.clip(lat, -89.9, 89.9), wrap_longitude(lon)]))
    return np.hstack(tracks)


def _voyages(rng: np.random.Generator, year: int, month: int) -> Iterator[np.ndarray]:
    effort = np.interp(year, [1980, 2015], [0.35, 0.9])
    for route in _ROUTES.values():
        if year >= route.first_year and month in route.months and rng.random() < effort:
            waypoints = corners(route.waypoints)
            # Weather moves a ship off its line, and it sails either way.
            yield (waypoints + rng.normal(0, 1.5, waypoints.shape))[:: rng.choice([1, -1])]
    # Research cruises go anywhere, but keep out of high latitudes in winter.
    south, north = (-65, 45) if month in _SOUTHERN_SUMMER else (-35, 70)
    for _ in range(1 + rng.poisson(4 * effort)):
        start = rng.uniform([-180, south], [180, north])
        yield start + np.cumsum(rng.normal(0, [9, 5], (3, 2)), axis=0)
