"""Time-series stations: their cells are kept out of every fit, and the product is compared with them."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.learning.scores import scores
from oceancarbon.readers.regrid import Grid
from oceancarbon.seawater.carbonate import carbonate
from oceancarbon.stations.effects import slope_weights
from oceancarbon.stations.monthly import monthly_series
from oceancarbon.stations.samples import read_samples
from oceancarbon.store.formats import read_parquet, write_parquet
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Result
from oceancarbon.store.sources import Staged
from oceancarbon.surface.config import Station
from oceancarbon.surface.geography import Geography

REFERENCE_SALINITY = 35
COMPARED = {
    "fco2": ("fCO2", "uatm"),
    "dic": ("DIC", "umol kg-1"),
    "normalised_dic": (f"DIC at salinity {REFERENCE_SALINITY}", "umol kg-1"),
    "alkalinity": ("Alkalinity", "umol kg-1"),
    "ph": ("pH", "1"),
}
"""With a label and a unit."""
_MEASURED = ["dic", "alkalinity", "temperature", "salinity"]
_MONTHS_FOR_A_TREND = 36


def _touched(station: Station, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The station's rows and columns. One on an edge, as HOT is, lies in the cells on both sides."""
    nudge = np.array([-1e-6, 0])
    rows, columns = grid.index((station.lat + nudge).clip(-90, 90), station.lon + nudge)
    return np.unique(rows), np.unique(columns)


def at_stations(stations: dict[str, Station], grid: Grid, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Which of the positions share a cell with a station."""
    occupied = np.zeros(grid.shape, bool)
    for station in stations.values():
        occupied[np.ix_(*_touched(station, grid))] = True
    return occupied[grid.index(lat, lon)]


def ingest_station(
    geography_folder: str, station: Station, staged: Staged, store: Store, folder: str
) -> Result:
    """Monthly means of the mixed layer's bottles, with fCO2 and pH from their DIC and alkalinity."""
    if Geography.load(store, geography_folder).cell_of(np.array(station.lat), np.array(station.lon)) < 0:
        raise InputError(
            f"The station of {staged.name} lies on land; check its position, with longitude positive east."
        )
    with staged.files(store) as files:
        bottles = read_samples(files, station.reading)
    if lacking := [name for name in _MEASURED if name not in bottles]:
        raise InputError(f"The station file {staged.name} lacks {', '.join(lacking)}; add them.")
    solved = carbonate(**{name: bottles[name].to_numpy() for name in _MEASURED}, outputs=["fco2", "ph"])
    bottles = bottles.assign(**solved, normalised_dic=_normalised(bottles["dic"], bottles["salinity"]))
    monthly = monthly_series(bottles)[["time", *COMPARED]].dropna(how="all", subset=list(COMPARED))
    write_parquet(store, f"{folder}/station.parquet", monthly)
    return {}


def pair_with_product(store: Store, folder: str, station: Station, product: xr.Dataset) -> pd.DataFrame:
    """The station's months within the product, with `fco2` beside `fco2_product` and so on."""
    observed = read_parquet(store, f"{folder}/station.parquet").set_index("time")
    rows, columns = _touched(station, Grid(180 / product.sizes["lat"]))
    cells = product[["fco2", "dic", "alkalinity", "ph", "sss"]].isel(lat=rows, lon=columns)
    paired = observed.join(
        cells.mean(["lat", "lon"]).to_dataframe(), how="inner", rsuffix="_product"
    ).reset_index()
    return paired.assign(normalised_dic_product=_normalised(paired["dic_product"], paired["sss"]))


def station_scores(paired: pd.DataFrame) -> dict[str, Any]:
    """For each variable its scores, and both trends a year over the same months."""
    result = {}
    for name in COMPARED:
        both = paired[["time", name, f"{name}_product"]].dropna()
        if len(both):
            result[name] = series_scores(both, trends=("observed_trend", "product_trend"))
    return result


def series_scores(both: pd.DataFrame, trends: tuple[str, str]) -> dict[str, float]:
    """Of the columns time, observed and predicted, in that order. `trends` names those of the last two."""
    time, observed, predicted = (both[column] for column in both)
    found = scores(observed, predicted)
    if len(both) >= _MONTHS_FOR_A_TREND:
        for name, values in zip(trends, (observed, predicted), strict=True):
            found[name] = deseasonalised_trend(time, values)
    return found


def _normalised(dic: pd.Series, salinity: pd.Series) -> pd.Series:
    return dic * REFERENCE_SALINITY / salinity


def deseasonalised_trend(time: pd.Series, values: pd.Series) -> float:
    month = time.dt.month.to_numpy() - 1
    return float(slope_weights(time.dt.year.to_numpy() + month / 12, month) @ values.to_numpy())
