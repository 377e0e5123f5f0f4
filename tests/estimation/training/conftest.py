import numpy as np
import pandas as pd
import pytest

from oceancarbon.estimation.training.bottles import prepare_bottles


def _planted_cant(depth):
    return 50 * np.exp(-np.asarray(depth) / 800)


@pytest.fixture(scope="session")
def planted_cant():
    return _planted_cant


@pytest.fixture(scope="session")
def cruises():
    """60 made-up cruises of 1985 to 2016, in both regions, whose DIC holds `planted_cant`."""
    random = np.random.default_rng(0)
    cruise = np.repeat(np.arange(60), 150)
    size = cruise.size
    year = random.uniform(1985, 2016.9, 60)[cruise]
    lon = np.where(cruise % 2, -30.0, -150.0) + random.uniform(-8, 8, size)
    lat, depth = random.uniform(10, 30, size), 3000 * random.random(size) ** 2
    temperature = 2 + 20 * np.exp(-depth / 500) + random.normal(0, 0.5, size)
    salinity, oxygen = random.normal(35, 0.3, size), random.normal(200, 20, size)
    gained = _planted_cant(depth) * np.expm1(0.018989 * (year - 2002))
    natural = 2200 - 8 * temperature + 40 * (salinity - 35) - 0.6 * (oxygen - 200)
    return pd.DataFrame(
        {
            "cruise": [f"C{number:02d}" for number in cruise],
            "time": pd.Timestamp("1985") + pd.to_timedelta(np.round((year - 1985) * 365.25), "D"),
            "lat": lat,
            "lon": lon,
            "depth": depth,
            "temperature": temperature,
            "salinity": salinity,
            "oxygen": oxygen,
            "dic": natural + gained + random.normal(0, 2, size),
            "alkalinity": 2330 + 50 * (salinity - 35) + 20 * (cruise % 2) + random.normal(0, 2, size),
        }
    )


@pytest.fixture(scope="session")
def bottles(cruises):
    return prepare_bottles(cruises, folds=3, seed=0)
