"""Where and when steered platforms sample: ships, moorings, Wave Gliders and Saildrones."""

from typing import NamedTuple

import numpy as np

from oceancarbon.osse.platforms.settings import Glider, Instrument, Mooring, Saildrone, Ship
from oceancarbon.osse.truth.timeline import Timeline
from oceancarbon.readers.sphere import EARTH_RADIUS_KM

KM_PER_DEGREE = np.radians(EARTH_RADIUS_KM)
_KM_PER_DAY_AT_A_KNOT = 1.852 * 24


class Logbook(NamedTuple):
    """One vehicle's samples in order of time. `voyage` tells a ship's crossings apart."""

    day: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    voyage: np.ndarray | int = 0


class Line:
    """Straight in latitude and longitude between waypoints, whose longitudes run on past the date line."""

    def __init__(self, lat: np.ndarray, lon: np.ndarray) -> None:
        self._lat, self._lon = lat, lon
        east = np.diff(lon) * np.cos(np.radians(lat[:-1] + lat[1:]) / 2)
        self._along = np.append(0, np.cumsum(KM_PER_DEGREE * np.hypot(east, np.diff(lat))))
        self.length = float(self._along[-1])

    def at(self, km: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.interp(km, self._along, self._lat), np.interp(km, self._along, self._lon)


def sampling_days(period: float, timeline: Timeline, rng: np.random.Generator) -> np.ndarray:
    """Evenly spaced, from a random time in the first period."""
    return np.arange(timeline.edges[0] + rng.uniform(0.01, 0.99) * period, timeline.edges[-1], period)


def ship_line(ship: Ship, vehicle: int = 0) -> Line:
    lat, lon = np.array([(point.lat, point.lon) for point in ship.route]).T
    return Line(lat, np.unwrap(lon, period=360) + vehicle * ship.spacing)


def crossing_days(ship: Ship) -> float:
    return ship_line(ship).length / (ship.speed * _KM_PER_DAY_AT_A_KNOT)


def sail_ship(ship: Ship, vehicle: int, timeline: Timeline, rng: np.random.Generator) -> Logbook:
    """In a truth of one year, a crossing that runs past its end is completed at its start."""
    line, elapsed = ship_line(ship, vehicle), np.arange(0, crossing_days(ship) + 1e-9, ship.period)
    years = np.arange(timeline.year[0], timeline.year[-1] + 1)
    # Drawn for every month, so that a crossing keeps its date whichever others are sailed.
    delays = ship.delay * rng.uniform(-1, 1, (len(years), 12))
    months = np.array(sorted(set(ship.months or range(1, 13))))
    departures = (timeline.day_of(years[:, None], months, ship.day - 1) + delays[:, months - 1]).ravel()
    voyage = np.repeat(np.arange(len(departures)), len(elapsed))
    km = np.tile(elapsed * ship.speed * _KM_PER_DAY_AT_A_KNOT, len(departures))
    day = (departures[:, None] + elapsed).ravel()
    if timeline.is_one_year:
        day = timeline.edges[0] + (day - timeline.edges[0]) % timeline.span
    return Logbook(day, *line.at(np.where(voyage % 2, line.length - km, km)), voyage)


def keep_station(
    station: Mooring | Glider, vehicle: int, timeline: Timeline, rng: np.random.Generator
) -> Logbook:
    day = sampling_days(station.period, timeline, rng)
    lon = station.lon + vehicle * station.spacing
    if isinstance(station, Mooring):
        return Logbook(day, np.full(len(day), station.lat), np.full(len(day), lon))
    corners, degrees = np.radians(np.arange(0, 361, 60)), station.radius / KM_PER_DEGREE
    east = degrees * np.cos(corners) / np.cos(np.radians(station.lat))
    hexagon = Line(station.lat + degrees * np.sin(corners), lon + east)
    return Logbook(day, *hexagon.at(_sailed(station, day, hexagon.length, rng)))


def zigzag(drone: Saildrone, timeline: Timeline, rng: np.random.Generator) -> Logbook:
    day, box = sampling_days(drone.period, timeline, rng), drone.box
    lat = np.where(np.arange(drone.legs + 1) % 2, box.north, box.south)
    lon = box.west + np.linspace(0, box.width, drone.legs + 1)
    if box.width == 360 and drone.legs % 2 == 0:
        circuit = Line(lat, lon)
    else:
        circuit = Line(np.r_[lat, lat[-2::-1]], np.r_[lon, lon[-2::-1]])
    return Logbook(day, *circuit.at(_sailed(drone, day, circuit.length, rng)))


def _sailed(
    vehicle: Glider | Saildrone, day: np.ndarray, circuit: float, rng: np.random.Generator
) -> np.ndarray:
    """The km along a closed course, from a random start."""
    return (rng.uniform(0, circuit) + day * vehicle.speed * _KM_PER_DAY_AT_A_KNOT) % circuit


def in_service(platform: Instrument, day: np.ndarray, timeline: Timeline) -> np.ndarray:
    """A ship's months are those of its departures, and a file's years those of its rows."""
    serving = timeline.covers(day)
    year, month = timeline.date_of(day)
    if platform.months and not isinstance(platform, Ship):
        serving &= np.isin(month, platform.months)
    if platform.years and not platform.source:
        serving &= (year >= platform.years[0]) & (year <= platform.years[1])
    return serving
