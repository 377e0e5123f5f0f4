"""Positions and cells on a spherical Earth. Angles are in degrees."""

from typing import Any

import numpy as np

EARTH_RADIUS_M = 6_371_000.0
EARTH_RADIUS_KM = EARTH_RADIUS_M / 1000


def wrap_longitude(lon: Any) -> Any:
    """A number or any kind of array, from -180 up to but excluding 180."""
    return (lon + 180) % 360 - 180


def unit_vectors(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Positions on the unit sphere, with x, y and z along a new last axis."""
    lat, lon = np.radians(lat), np.radians(lon)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def cell_edges(centres: np.ndarray) -> np.ndarray:
    """Half way between neighbours, and as far beyond each end."""
    padded = np.pad(centres, 1, mode="reflect", reflect_type="odd")
    return (padded[:-1] + padded[1:]) / 2
