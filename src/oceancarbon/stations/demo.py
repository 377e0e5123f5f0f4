"""Two simulated stations, a ship's and a mooring's, with gridded covariates: the input of a demonstration."""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.simulation.job import write_job

_POSITIONS = {"Subtropical": (30.0, -60.0), "Subpolar": (50.0, -30.0)}
_RELATION = {"slope": 50.0, "intercept": 550.0, "uncertainty": 4.0}


def anomaly(random: np.random.Generator, steps: int, correlation: float, size: float) -> np.ndarray:
    """A stationary AR(1) series with the standard deviation `size`."""
    values = random.normal(0, size, steps)
    for step in range(1, steps):
        values[step] = correlation * values[step - 1] + np.sqrt(1 - correlation**2) * values[step]
    return values


def simulated_months(seed: int = 0, months: int = 216, warmth: float = 23.0) -> pd.DataFrame:
    """A complete monthly record whose DIC follows temperature, salinity and the season, and rises by 1 a year."""
    random, years = np.random.default_rng(seed), (np.arange(months) + 0.5) / 12
    summer, spring = np.cos(2 * np.pi * (years - 0.65)), np.cos(2 * np.pi * (years - 0.3))
    temperature = warmth + 3 * summer + anomaly(random, months, 0.6, 0.6)
    salinity = 35.5 - 0.08 * summer + anomaly(random, months, 0.8, 0.12)
    dic = 2030 + years + 55 * (salinity - 35.5) - 3 * (temperature - warmth) + 5 * spring
    return pd.DataFrame(
        {
            "time": pd.date_range("2000-01", periods=months, freq="MS"),
            "dic": dic + anomaly(random, months, 0.7, 3) + random.normal(0, 2, months),
            "temperature": temperature,
            "salinity": salinity,
            "chl": 0.15 * np.exp(0.5 * spring + anomaly(random, months, 0.3, 0.3)),
        }
    )


def write_demo(folder: Path, years: int = 12, replicates: int = 100) -> Path:
    """Write the stations' files, the gridded fields and a configuration, whose path is returned."""
    random = np.random.default_rng(0)
    ship, mooring = simulated_months(1, 12 * years), simulated_months(2, 12 * years, warmth=9)
    _bottles(ship[random.random(len(ship)) > 0.12], random).to_csv(folder / "bottles.csv", index=False)
    _readings(mooring.drop(range(30, 37)), random).to_csv(folder / "mooring.csv", index=False)
    _fields([ship, mooring], random).to_netcdf(folder / "fields.nc")

    own: list[dict[str, object]] = [{"files": "bottles"}, {"files": "mooring", "alkalinity": _RELATION}]
    stations = {
        name: {"lat": lat, "lon": lon, **settings}
        for (name, (lat, lon)), settings in zip(_POSITIONS.items(), own, strict=True)
    }
    config = {
        "stations": stations,
        "gridded": dict.fromkeys(("temperature", "salinity", "chl"), "fields"),
        "bootstrap": {"replicates": replicates},
    }
    files = {"bottles": "bottles.csv", "mooring": "mooring.csv", "fields": "fields.nc"}
    return write_job(folder / "stations.yaml", files, config)


def _bottles(months: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """A cast a month, whose last bottle lies in the thermocline."""
    dated = months.assign(time=months["time"] + pd.to_timedelta(random.integers(0, 28, len(months)), "D"))
    bottles = dated.merge(pd.Series([5, 15, 80], name="depth"), how="cross")
    deep = bottles["depth"] > 50
    return bottles.assign(
        temperature=bottles["temperature"] - 4 * deep, dic=bottles["dic"] + 40 * deep
    ).round({"dic": 1, "temperature": 3, "salinity": 3, "chl": 3})


def _readings(months: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """pCO2 on every third day, and no DIC."""
    from oceancarbon.seawater.carbonate import carbonate

    days = months.merge(pd.Series(pd.to_timedelta(range(0, 28, 3), "D"), name="offset"), how="cross")
    water = days[["temperature", "salinity"]]
    solved = carbonate(
        **water,
        dic=days["dic"] + 80 + random.normal(0, 3, len(days)),
        alkalinity=_RELATION["slope"] * days["salinity"] + _RELATION["intercept"],
        outputs="pco2",
    )
    return water.assign(pco2=solved["pco2"]).round(3).assign(time=days["time"] + days["offset"])


def _fields(stations: list[pd.DataFrame], random: np.random.Generator) -> xr.Dataset:
    """Each latitude is like its nearer station, with the errors of a reanalysis."""
    lat, lon = np.arange(22.5, 60, 5), np.arange(-67.5, -20, 5)
    fields = {}
    for name, own, error, units in (
        ("sst", "temperature", 0.02, "degC"),
        ("sss", "salinity", 0.003, "1"),
        ("chl", "chl", 0.3, "mg m-3"),
    ):
        south, north = (
            station[own].to_numpy() * random.lognormal(0, error, len(station)) for station in stations
        )
        zonal = np.where(lat < 40, south[:, None], north[:, None])
        fields[name] = (("time", "lat", "lon"), zonal[..., None].repeat(len(lon), 2), {"units": units})
    return xr.Dataset(fields, {"time": stations[0]["time"], "lat": lat, "lon": lon})
