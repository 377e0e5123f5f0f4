"""The simulated ocean as a job's input: files, an Intake catalog of them, and a configuration."""

from pathlib import Path

import pandas as pd

from oceancarbon.simulation.continents import LAND, REGIONS
from oceancarbon.simulation.job import write_job
from oceancarbon.simulation.ocean import GlobalOcean

_DRIVERS = ("sst", "sss", "mld", "chl", "xco2", "wind_moment2", "slp", "ice")
_QUICK_MODEL = {
    "method": {
        "provinces": [4],
        "epochs": 10,
        "boosting": {"trees": 100, "leaves": 31, "learning_rate": 0.15},
    },
    "block_folds": 2,
}
"""The default method, cut down for a demonstration."""


def write_sources(folder: Path, resolution: float = 1.0, seed: int = 0) -> Path:
    """Drivers for 2015-01 to 2020-08 and ships' samples to the end of 2019. Returns the configuration's path."""
    ocean = GlobalOcean(seed, resolution)
    months = pd.date_range("2015-01", "2020-08", freq="MS")
    ocean.fields(months)[[*_DRIVERS, "elevation", "region"]].to_netcdf(folder / "fields.nc")
    ocean.observations(months[months.year < 2020]).to_parquet(folder / "ships.parquet")

    names = {code: name.capitalize() for code, name in enumerate(REGIONS) if code != LAND}
    config = {
        "first_year": int(months.year[0]),
        "resolution": resolution,
        "observations": "ships",
        "elevation": "fields",
        "regions": {"source": "fields", "names": names},
        "drivers": dict.fromkeys(_DRIVERS, "fields"),
        "model": _QUICK_MODEL,
    }
    return write_job(folder / "surface.yaml", {"fields": "fields.nc", "ships": "ships.parquet"}, config, seed)
