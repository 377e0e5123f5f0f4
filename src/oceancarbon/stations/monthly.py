"""From samples to monthly means of the mixed layer."""

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.stations.samples import PLACING

REFERENCE_DEPTH_M = 10
THRESHOLD_DEGC = 0.2
SURFACE_LAYER_M = 30
"""Stands for the mixed layer in a month without any profile of temperature."""


def mixed_layer_depth(depth: np.ndarray, temperature: np.ndarray) -> float:
    """Where temperature first differs by 0.2 °C from that at 10 m (de Boyer Montégut et al. 2004), in m.

    `depth` ascends. A profile that is mixed throughout gives its last depth, and one that starts below
    the surface layer NaN.
    """
    if depth[0] > SURFACE_LAYER_M:
        return np.nan
    below = depth > REFERENCE_DEPTH_M
    levels = np.r_[REFERENCE_DEPTH_M, depth[below]]
    change = np.r_[0, temperature[below] - np.interp(REFERENCE_DEPTH_M, depth, temperature)]
    beyond = np.flatnonzero(np.abs(change) > THRESHOLD_DEGC)
    if not beyond.size:
        return float(levels[-1])
    pair = slice(beyond[0] - 1, beyond[0] + 1)
    return float(np.interp(THRESHOLD_DEGC, change[pair] * np.sign(change[beyond[0]]), levels[pair]))


def in_mixed_layer(samples: pd.DataFrame) -> pd.DataFrame:
    """The samples above the base of their cast's mixed layer, or else of their month's.

    Without a column `cast`, the samples of one day are one cast.
    """
    depth = samples["depth"]
    if not (depth > REFERENCE_DEPTH_M).any():
        return samples
    base = pd.Series(np.nan, samples.index)
    if "temperature" in samples:
        day = samples["time"].dt.strftime("%Y-%m-%d")
        cast = samples["cast"].fillna(day) if "cast" in samples else day
        levels = samples["temperature"].groupby([cast, depth]).mean().dropna()
        depths, temperatures = levels.index.get_level_values(1).to_numpy(), levels.to_numpy()
        bases = {
            key: mixed_layer_depth(depths[rows], temperatures[rows])
            for key, rows in levels.groupby(level=0).indices.items()
        }
        base = cast.map(bases).astype(float)
        base = base.fillna(base.groupby(_month(samples["time"])).transform("median"))
    return samples[depth <= base.fillna(SURFACE_LAYER_M)]


def daily_means(samples: pd.DataFrame) -> pd.DataFrame:
    """The mixed layer's mean on each day with samples. Deployments that overlap thus count once."""
    mixed = in_mixed_layer(samples)
    if mixed.empty:
        raise InputError(f"no sample has a date and lies in the mixed layer or the upper {SURFACE_LAYER_M} m")
    measured = [name for name in mixed if name not in PLACING]
    return mixed[measured].groupby(mixed["time"].dt.floor("D")).mean().reset_index()


def monthly_means(daily: pd.DataFrame) -> pd.DataFrame:
    """A row for every month from the first to the last, stamped on its first day; NaN without samples."""
    return daily.resample("MS", on="time").mean().reset_index()


def monthly_series(samples: pd.DataFrame) -> pd.DataFrame:
    """`time` and the mixed layer's monthly mean of each measurement in a table of `read_samples`."""
    return monthly_means(daily_means(samples))


def _month(time: pd.Series) -> np.ndarray:
    return time.to_numpy().astype("datetime64[M]")
