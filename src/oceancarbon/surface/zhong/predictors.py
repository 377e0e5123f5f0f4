"""The named sets of predictors, and their values."""

from collections.abc import Callable, Sequence

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.surface.method import Rows


def _with_anomalies(*names: str) -> tuple[str, ...]:
    return tuple(each for name in names for each in (name, f"{name}_anomaly"))


_POSITION = ("sin_lat", "sin_lon", "cos_lon")
SETS = {
    "zhong2022": (
        *_POSITION,
        *("months_since_1992", "year", "month"),
        *_with_anomalies("sst", "sss", "mld", "ssh", "xco2", "chl"),
        *("wind", "bathymetry", "ice", "w_5m", "w_65m", "w_105m", "w_195m", "slp", "surface_pressure"),
        *("oxygen", "nitrate", "phosphate", "silicate", "oni", "sam"),
    ),
    "landschutzer2014": _with_anomalies("sst", "sss", "mld", "xco2", "chl"),
    "denvil_sommer2019": (*_POSITION, *_with_anomalies("sst", "sss", "mld", "ssh", "xco2", "chl")),
}
RISING = ("months_since_1992", "year", "xco2", "xco2_anomaly")
"""These leave their trained range with every new month, and carry the trend there."""

# name: (the column that it needs, its values)
_DERIVED: dict[str, tuple[str, Callable[[Rows], np.ndarray]]] = {
    "sin_lat": ("lat", lambda rows: np.sin(np.radians(rows["lat"]))),
    "sin_lon": ("lon", lambda rows: np.sin(np.radians(rows["lon"]))),
    "cos_lon": ("lon", lambda rows: np.cos(np.radians(rows["lon"]))),
    "months_since_1992": ("year", lambda rows: 12.0 * (rows["year"] - 1992.0) + rows["month"] - 1),
    "bathymetry": ("elevation", lambda rows: np.log10(np.maximum(-rows["elevation"], 1))),
    "wind": ("wind_moment2", lambda rows: np.sqrt(rows["wind_moment2"])),
}


def values(rows: Rows, names: Sequence[str]) -> np.ndarray:
    """Float32, (rows, names)."""
    return np.array([rows[name] if name in rows else _DERIVED[name][1](rows) for name in names], np.float32).T


def offered(rows: Rows, names: Sequence[str]) -> list[str]:
    """Those of `names` that the rows hold or yield, and that vary."""
    present = [name for name in names if name in rows or (name in _DERIVED and _DERIVED[name][0] in rows)]
    return [name for name in present if _varies(values(rows, [name]))]


def resolve(rows: Rows, wanted: str | Sequence[str]) -> tuple[list[str], list[str]]:
    """The predictors of a named set or of a list that the rows offer, and those that they lack.

    Only a published set may be reduced: a name that the user listed is probably misspelt.
    """
    names = SETS[wanted] if isinstance(wanted, str) else wanted
    found = offered(rows, names)
    lacking = [name for name in names if name not in found]
    if lacking and not isinstance(wanted, str):
        raise InputError(
            f"The predictor {lacking[0]!r} is absent or constant; add it to `drivers.other`, or choose from "
            f"{', '.join(offered(rows, sorted({*rows, *_DERIVED})))}."
        )
    return found, lacking


def without_chlorophyll(names: Sequence[str]) -> list[str]:
    return [name for name in names if name.split("_")[0] != "chl"]


def has_chlorophyll(rows: Rows) -> np.ndarray:
    """Where it was measured, and is neither missing nor filled in."""
    return np.isfinite(rows.get("chl", np.full(len(rows["lat"]), np.nan))) & (rows.get("chl_seen", 1) > 0)


def gaps_at_mean(x: np.ndarray) -> np.ndarray:
    """Each gap of `x` (rows, predictors) set to its column's mean, at which a network gives it no weight."""
    known = np.isfinite(x)
    mean = np.where(known, x, 0).sum(axis=0, dtype=float) / known.sum(axis=0).clip(1)
    return np.where(known, x, mean.astype(x.dtype))


def _varies(column: np.ndarray) -> bool:
    return bool(np.fmax.reduce(column, axis=None) > np.fmin.reduce(column, axis=None))
