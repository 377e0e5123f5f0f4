"""The front, eddies and storms of the regional ocean. All are functions of place and day, on any grid.

Positions are in km east and north of 45°S 0°E. Maps are float32 (day, y, x).
"""

from typing import NamedTuple

import numpy as np

KM_NORTH, KM_EAST = 111.2, 78.6
"""Of a degree."""
KM_PER_DAY = 86.4
"""Of 1 m/s."""
YEAR = 365


def mean_front(lon: np.ndarray) -> np.ndarray:
    """The Subantarctic Front's latitude: a standing meander within Djeutchouang's 43.93 to 44.96°S."""
    return -44.445 + 0.515 * np.sin(2 * np.pi * (lon + 1) / 13)


class Meanders:
    """Waves of 300 to 700 km that travel east along the front and shift it by 35 km (standard deviation)."""

    def __init__(self, rng: np.random.Generator, x: np.ndarray, waves: int = 8) -> None:
        self._wavenumber = 2 * np.pi / rng.uniform(300, 700, waves)
        self._frequency = self._wavenumber * rng.uniform(0.01, 0.06, waves) * KM_PER_DAY
        self._phase = x[:, None] * self._wavenumber + rng.uniform(0, 2 * np.pi, waves)
        self._height = 35 * np.sqrt(2 / waves)
        self._mean = (mean_front(x / KM_EAST) + 45) * KM_NORTH
        self._mean_slope = (mean_front((x + 0.5) / KM_EAST) - mean_front((x - 0.5) / KM_EAST)) * KM_NORTH

    def __call__(self, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The front's y and its slope, as (day, 1, x)."""
        phase = _single(self._phase - self._frequency * days[:, None, None, None])
        y = self._mean + self._height * np.sin(phase).sum(axis=-1)
        slope = self._mean_slope + self._height * np.cos(phase) @ self._wavenumber
        return _single(y), _single(slope)


class Stirring(NamedTuple):
    u: np.ndarray
    v: np.ndarray
    """In m/s."""
    origin: np.ndarray
    """How many km further north the water came from."""
    private: np.ndarray
    """Within each eddy, a standard normal value of its own."""


class Eddies:
    """Gaussian vortices that grow, drift east with the current and fade, at Chelton et al.'s (2011) scales."""

    _COUNT = 900
    _STIRRING_DAYS = 2.5

    def __init__(self, rng: np.random.Generator, x: np.ndarray, y: np.ndarray) -> None:
        count, self._x, self._y = self._COUNT, _single(x[:, None]), _single(y[:, None])
        self._prime = rng.uniform(-100, YEAR + 100, count)
        self._life = rng.uniform(60, 200, count)
        self._centre = rng.uniform([-1400, -750], [1400, 750], (count, 2)).T
        near_front = np.exp(-(((self._centre[1] - 60) / 220) ** 2))
        self._drift = np.array([0.025 + 0.04 * near_front, rng.normal(0, 0.008, count)]) * KM_PER_DAY
        self._radius = rng.uniform(35, 75, count)
        # Positive for anticyclones, which turn anticlockwise here and hold warm water from the north.
        self._swirl = rng.choice([-1, 1], count) * rng.uniform(0.1, 0.25, count) * (1 + near_front)
        self._private = rng.standard_normal(count)

    def __call__(self, days: np.ndarray) -> Stirring:
        age = (days[:, None] - self._prime) / self._life
        alive = (abs(age) < 0.5).any(axis=0)
        age, radius = age[:, None, alive], _single(self._radius[alive])
        strength = np.where(abs(age) < 0.5, np.cos(np.pi * age) ** 2, 0)
        x, y = (
            _single(self._centre[axis, alive] + self._drift[axis, alive] * age * self._life[alive])
            for axis in (0, 1)
        )
        east, north = (self._x - x) / radius, (self._y - y) / radius
        across, along = _bell(east), _bell(north)

        def summed(rows: np.ndarray, weight: np.ndarray, columns: np.ndarray) -> np.ndarray:
            return (rows * _single(weight * strength)) @ columns.mT

        swirl = np.sqrt(np.e) * self._swirl[alive]
        u, v = summed(-north * along, swirl, across), summed(along, swirl, east * across)
        origin = summed(along, 250 * self._swirl[alive], across) - v * (KM_PER_DAY * self._STIRRING_DAYS)
        return Stirring(u, v, origin, summed(along, self._private[alive], across))


class Storms:
    """Gales some 1000 km across that pass eastward at 12 m/s, every four to seven days at any place."""

    _INTERVAL = 4

    def __init__(self, rng: np.random.Generator, x: np.ndarray, y: np.ndarray) -> None:
        days = -60 + np.cumsum(rng.gamma(3, self._INTERVAL / 3, 200))
        self._days, self._delay = days, x / (12 * KM_PER_DAY)
        track, radius = rng.normal(-150, 450, len(days)), rng.uniform(300, 600, len(days))
        self._reach = _single(_bell((y[:, None] - track) / radius) * rng.gamma(9, 1 / 9, len(days)))

    def gale(self, days: np.ndarray) -> np.ndarray:
        """About 1 in the middle of a storm, and 0.3 on average."""
        reach, since = self._recent(days, 8)
        return reach @ _bell(since / 0.8)

    def wake(self, days: np.ndarray, memory: float) -> np.ndarray:
        """What storms leave behind, less its mean: each adds about 1, which fades over `memory` days."""
        reach, since = self._recent(days, 12 * memory)
        left = (1 + np.tanh(since / 0.8)) / 2 * np.exp(-np.clip(since / memory, 0, 30))
        return reach @ left - self._reach.mean(axis=1, keepdims=True) * (memory / self._INTERVAL)

    def _recent(self, days: np.ndarray, before: float) -> tuple[np.ndarray, np.ndarray]:
        """The storms that matter: their reach as (y, storm), and the days since they passed as (day, storm, x)."""
        recent = (self._days > days.min() - before) & (self._days < days.max() + 8)
        return self._reach[:, recent], _single(days[:, None, None] - self._days[recent, None] - self._delay)


class Patches:
    """A standard normal field of patches about `size` km across, that drift east and last about `memory` days."""

    def __init__(
        self,
        rng: np.random.Generator,
        x: np.ndarray,
        y: np.ndarray,
        size: float,
        memory: float,
        waves: int = 48,
    ) -> None:
        east, north = rng.normal(0, 2 / size, (2, waves))
        self._frequency = east * 0.05 * KM_PER_DAY + rng.normal(0, 1 / memory, waves)
        self._row_phase = y[:, None] * north + rng.uniform(0, 2 * np.pi, waves)
        columns = np.hstack([np.cos(x[:, None] * east), -np.sin(x[:, None] * east)])
        self._columns = (np.sqrt(2 / waves) * columns).astype(np.float32).T

    def __call__(self, days: np.ndarray) -> np.ndarray:
        phase = _single(self._row_phase - self._frequency * days[:, None, None])
        return np.concatenate([np.cos(phase), np.sin(phase)], axis=-1) @ self._columns


def _single(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)


def _bell(distance: np.ndarray) -> np.ndarray:
    # The floor keeps products clear of subnormal numbers, which are slow.
    return np.exp(-0.5 * np.minimum(distance**2, 40))
