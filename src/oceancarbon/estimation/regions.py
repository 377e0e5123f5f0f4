"""ESPER's two regions, Atlantic/Arctic and the rest, and the zones that blend them.

The functions take longitude in any convention, and broadcast like NumPy's.
"""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from oceancarbon.estimation.arrays import flat_floats


def wrap_longitude(lon: ArrayLike) -> NDArray[np.float64]:
    """Degrees east from 0 to 360. Both ends stay as given, as in ESPER."""
    shape, (flat,) = flat_floats(lon)
    return _wrap_all(flat).reshape(shape)


def in_atlantic(lon: ArrayLike, lat: ArrayLike) -> NDArray[np.bool_]:
    """Whether a point lies in the Atlantic, Mediterranean or Arctic. Edges count as inside."""
    shape, (east, north) = flat_floats(lon, lat)
    return (_weights(east, north, False) > 0).reshape(shape)


def atlantic_weight(lon: ArrayLike, lat: ArrayLike) -> NDArray[np.float64]:
    """The share, 0 to 1, of the Atlantic/Arctic networks in an estimate."""
    shape, (east, north) = flat_floats(lon, lat)
    return _weights(east, north, True).reshape(shape)


@njit(inline="always")
def _wrap(lon: float) -> float:
    turns = np.trunc(lon / 360.0) if (lon > 360.0) | (lon < 0.0) else 0.0
    return lon - 360.0 * turns + (360.0 if lon < 0.0 else 0.0)


@njit(inline="always")
def _inside(lon: float, lat: float) -> bool:
    # The union of ESPER's five polygons as half-planes. `&` and `|` keep the loop free of branches.
    east_of_mexico = 47.0 * (260.0 - lon) <= 20.0 * (lat - 20.0)
    south = (lat >= -40.0) & (lat <= 0.0) & ((lon <= 20.0) | (40.0 * (lon - 298.0) >= 6.0 * lat))
    tropics = (lat >= 0.0) & (lat <= 20.0) & (lon >= 300.0 - 2.0 * lat)
    subtropics = (lat >= 20.0) & (lat <= 40.0) & east_of_mexico
    mediterranean = (lat >= 0.0) & (lon <= 40.0)
    canada = east_of_mexico & (27.0 * (260.0 - lon) >= 20.0 * (lat - 40.0))
    north = (lat >= 40.0) & ((lon <= 104.0) | canada | (27.0 * (lon - 240.0) >= 40.0 * (67.0 - lat)))
    return south | tropics | subtropics | mediterranean | north | (lat >= 67.0)


@njit(cache=True, nogil=True, error_model="numpy")
def _wrap_all(lon: NDArray[np.float64]) -> NDArray[np.float64]:
    wrapped = np.empty(lon.size)
    for i in range(lon.size):
        wrapped[i] = _wrap(lon[i])
    return wrapped


@njit(cache=True, nogil=True, error_model="numpy")
def _weights(east: NDArray[np.float64], north: NDArray[np.float64], blend: bool) -> NDArray[np.float64]:
    weights = np.empty(east.size)
    for i in range(east.size):
        lon, lat = _wrap(east[i]), north[i]
        weight = 1.0 if _inside(lon, lat) else 0.0
        bering = blend & (lon >= 173.0) & (lon <= 210.0) & (lat >= 62.5) & (lat <= 70.0)
        southern = blend & (lat > -44.0) & (lat < -34.0)
        weight = (lat - 62.5) / 7.5 if bering else weight
        weight = (lat + 44.0) / 10.0 if southern & ((lon > 290.0) | (lon < 20.0)) else weight
        weights[i] = weight * (27.0 - lon) / 8.0 if southern & (lon > 19.0) & (lon < 27.0) else weight
    return weights
