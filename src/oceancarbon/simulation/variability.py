"""Random variability that is smooth in space and time, and can be drawn for any month on its own."""

import zlib

import numpy as np

from oceancarbon.readers.regrid import Grid


def generator(seed: int, name: str, step: int) -> np.random.Generator:
    """Random numbers that depend on these three and on nothing drawn before."""
    return np.random.default_rng([seed, zlib.crc32(name.encode()), step])


def persistent_noise(
    seed: int, name: str, month: int, memory: int, shape: tuple[int, ...] = ()
) -> np.ndarray:
    """Standard normal values that turn into independent ones over `memory` months.

    `month` counts from January of the year 0.
    """
    step, elapsed = divmod(month, memory)
    angle = np.pi / 2 * elapsed / memory
    earlier, later = (generator(seed, name, step + ahead).standard_normal(shape) for ahead in (0, 1))
    return np.cos(angle) * earlier + np.sin(angle) * later


class Anomaly:
    """A standard normal field with a Gaussian correlation that falls to 1/e at `scale` degrees of latitude.

    It reaches twice as far in longitude, as currents and winds stretch real anomalies.
    """

    def __init__(self, seed: int, name: str, grid: Grid, scale: float, memory: int) -> None:
        self._identity = seed, name
        self._memory = memory
        self._rows = _bumps(grid.lat, scale)
        self._columns = _bumps(grid.lon, 2 * scale)

    def __call__(self, month: int) -> np.ndarray:
        shape = self._rows.shape[1], self._columns.shape[1]
        heights = persistent_noise(*self._identity, month, self._memory, shape)
        return self._rows @ heights @ self._columns.T


def _bumps(degrees: np.ndarray, scale: float) -> np.ndarray:
    """Overlapping bumps around a circle, as (positions, bumps), whose squares sum to one at each position."""
    centres = np.linspace(0, 360, round(540 / scale), endpoint=False)
    distance = np.degrees(2 * np.sin(np.radians(degrees[:, None] - centres) / 2))
    bumps = np.exp(-2 * np.minimum((distance / scale) ** 2, 50))
    return bumps / np.linalg.norm(bumps, axis=1, keepdims=True)
