"""The simulated ocean as the plain arrays that a surface method takes."""

from functools import cache

import numpy as np
import pandas as pd

from oceancarbon.simulation.ocean import GlobalOcean
from oceancarbon.surface.blend.method import Blend
from oceancarbon.surface.method import Sample, take

RESOLUTION = 4
SMALL_BLEND = Blend(provinces=(3,), epochs=8, boosting={"trees": 60, "leaves": 31, "learning_rate": 0.2})


@cache
def simulated_rows(seed=0):
    """The truth in every ocean cell and month of 2014 to 2019, and the sample of it that ships took."""
    ocean, months = GlobalOcean(seed, RESOLUTION), pd.date_range("2014-01", "2019-12", freq="MS")
    table = ocean.fields(months).to_dataframe(["time", "lat", "lon"]).dropna(subset="fco2").reset_index()
    time, lon = table["time"].dt, np.radians(table["lon"])
    rows = table[["lat", "lon", "sst", "sss", "xco2", "ice", "wind_moment2", "elevation"]].assign(
        year=time.year,
        month=time.month,
        mld=np.log(table["mld"]),
        chl=np.log(table["chl"]),
        sin_lon=np.sin(lon),
        cos_lon=np.cos(lon),
        sin_month=np.sin(time.month * np.pi / 6),
        cos_month=np.cos(time.month * np.pi / 6),
    )
    truth = Sample({name: rows[name].to_numpy() for name in rows}, table["fco2"].to_numpy(float))

    ships = ocean.observations(months)
    row, column = ocean.grid.index(ships["lat"].to_numpy(), ships["lon"].to_numpy())
    ships = ships.assign(time=ships["time"].dt.to_period("M").dt.start_time, lat=ocean.grid.lat[row])
    means = ships.assign(lon=ocean.grid.lon[column]).groupby(["time", "lat", "lon"])["fco2"].mean()
    observed = table[["time", "lat", "lon"]].join(means, on=["time", "lat", "lon"])["fco2"].dropna()
    return truth, Sample(take(truth.rows, observed.index.to_numpy()), observed.to_numpy())
