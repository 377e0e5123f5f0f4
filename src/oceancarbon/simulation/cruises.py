"""Simulated cruises and floats, for the demo of estimation and for the notebooks."""

from pathlib import Path

import numpy as np
import pandas as pd

from oceancarbon.estimation.estimate import estimate
from oceancarbon.simulation.interior import bottles, measure
from oceancarbon.simulation.job import write_job

_SENSED = ["time", "lat", "lon", "depth", "temperature", "salinity", "oxygen"]
_DEPTHS = np.array([5.0, 15, 50, 100, 200, 350, 500, 750, 1000, 1250, 1480, 1800])


def _profiles(lat: np.ndarray, lon: np.ndarray, time: pd.DatetimeIndex) -> pd.DataFrame:
    levels, depth = len(_DEPTHS), np.tile(_DEPTHS, len(time))
    water = measure(
        lat.repeat(levels), lon.repeat(levels), depth, time.repeat(levels), np.random.default_rng(0)
    )
    return water[_SENSED].reset_index(drop=True)


def simulated_cruise() -> pd.DataFrame:
    """Temperature, salinity and oxygen along 150°W in 2018."""
    lat = np.arange(-60.0, 31, 2)
    return _profiles(lat, np.full(len(lat), -150.0), pd.date_range("2018-01-05", periods=len(lat)))


def simulated_float(offset: float = 0.04, drift: float = -0.02) -> pd.DataFrame:
    """Two years in the South Pacific. Its pH sensor reads the estimate, with noise, `offset` and `drift` a year."""
    time = pd.date_range("2014-01-01", periods=73, freq="10D")
    table = _profiles(np.full(len(time), -50.0), np.linspace(-140, -120, len(time)), time)
    years = (table["time"] - time[0]) / pd.Timedelta(days=365.25)
    noise = np.random.default_rng(0).normal(0, 0.003, len(table))
    return table.assign(ph=estimate(table, "ph")["ph_estimate"] + offset + drift * years + noise)


def write_demo(folder: Path) -> Path:
    """Bottles to train on. Returns the configuration's path."""
    bottles(cruises=100, seed=0).to_parquet(folder / "bottles.parquet", index=False)
    settings = {
        "name": "simulated",
        "bottles": "bottles",
        "variables": ["alkalinity", "dic", "nitrate"],
        "equations": [7, 8],
        "networks": {"hidden": [24, 12], "steps": 1500},
        "folds": 3,
    }
    return write_job(folder / "train.yaml", {"bottles": "bottles.parquet"}, settings)
