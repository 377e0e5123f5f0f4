"""DIC at a station that measures pCO2 or pH."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError

if TYPE_CHECKING:
    from oceancarbon.stations.config import AlkalinityRelation

MEASUREMENT_ERRORS = {
    "temperature": 0.002, "salinity": 0.005, "dic": 3.0, "alkalinity": 3.0, "pco2": 3.0, "fco2": 3.0, "ph": 0.05,
}  # fmt: skip
"""1σ in our units (Vance et al. 2022, 2.7)."""
GRIDDED_ERRORS = {"temperature": 0.68, "salinity": 0.18}
"""The paper's RMSE of a reanalysis at its stations."""
_SENSORS = ("pco2", "fco2", "ph")


def has(table: pd.DataFrame, name: str) -> bool:
    return name in table and bool(table[name].notna().any())


def can_derive(variable: str, table: pd.DataFrame) -> bool:
    return variable == "dic" and not has(table, "dic") and any(has(table, name) for name in _SENSORS)


def with_dic(
    daily: pd.DataFrame,
    lat: float,
    lon: float,
    relation: "AlkalinityRelation | None" = None,
    gridded: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """`daily` with `dic` and its 1σ `dic_uncertainty`, from the most precise sensor of each day.

    `gridded`, on the same rows, gives temperature and salinity where the station lacks them. Alkalinity is
    the measured one, or else that of `relation`, or else estimated.
    """
    from oceancarbon.seawater.carbonate import carbonate

    inputs, errors = {}, {}
    for name, error in GRIDDED_ERRORS.items():
        own = daily.reindex(columns=[name])[name]
        inputs[name] = (
            own if gridded is None or name not in gridded else own.fillna(gridded[name])
        ).to_numpy()
        errors[name] = np.where(own.isna(), error, MEASUREMENT_ERRORS[name])
        if np.isnan(inputs[name]).all():
            raise InputError(f"deriving DIC needs {name}; add it to the file, or give a gridded source of it")
    measured = daily.reindex(columns=["alkalinity"])["alkalinity"].to_numpy()
    alkalinity, doubt = _alkalinity(inputs, errors["salinity"], lat, lon, relation)
    inputs["alkalinity"] = np.where(np.isnan(measured), alkalinity, measured)
    errors["alkalinity"] = np.where(np.isnan(measured), doubt, MEASUREMENT_ERRORS["alkalinity"])

    derived = pd.DataFrame(np.nan, daily.index, ["dic", "dic_uncertainty"])
    for name in _SENSORS:
        if has(daily, name):
            given = inputs | {name: daily[name].to_numpy()}
            solved = carbonate(
                **given, outputs="dic", uncertainties=errors | {name: MEASUREMENT_ERRORS[name]}
            )
            derived = derived.fillna(pd.DataFrame(solved, daily.index))
    return daily.assign(**derived)


def _alkalinity(
    water: dict[str, np.ndarray],
    salinity_error: np.ndarray,
    lat: float,
    lon: float,
    relation: "AlkalinityRelation | None",
) -> tuple[np.ndarray, np.ndarray]:
    if relation:
        alkalinity = relation.slope * water["salinity"] + relation.intercept
        return alkalinity, np.hypot(relation.uncertainty, relation.slope * salinity_error)
    from oceancarbon.estimation.estimate import estimate

    place = pd.DataFrame(water).assign(lat=lat, lon=lon, depth=0.0)
    found = estimate(place, "alkalinity", measurement_uncertainty={"salinity": salinity_error})
    return found["alkalinity_estimate"].to_numpy(float), found["alkalinity_uncertainty"].to_numpy(float)
