"""The bottle table that training reads, and the target of each property."""

from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.estimation.columns import Columns
from oceancarbon.estimation.equations import MEASUREMENTS, measurements_of
from oceancarbon.estimation.fields import AnthropogenicCarbon
from oceancarbon.estimation.predictors import depth_from_pressure, pressure_from_depth
from oceancarbon.estimation.training.config import TrainingConfig
from oceancarbon.learning.folds import folds_by_group
from oceancarbon.seawater.carbonate import carbonate, total_scale_ph

# The fewest samples behind any fit; ESPER's limit for a regression.
FEWEST_ROWS = 100

_LOCATED = ["cruise", "lat", "lon", "depth", "salinity"]
_NUMBERS = ["lat", "lon", "depth", *MEASUREMENTS, "dic", "alkalinity", "ph"]

Plan = dict[str, dict[str, list[int]]]
"""The equations to train, by method and variable."""


def prepare_bottles(table: pd.DataFrame, folds: int, seed: int) -> pd.DataFrame:
    """The usable rows of a table from `read_table`, with every column that training reads, and a `fold`.

    `ph` is measured pH, in situ and on the total scale. It is only ever scored against.
    """
    if "pressure" in table and "lat" in table:
        from_pressure = pd.Series(depth_from_pressure(table["pressure"], table["lat"]), table.index)
        table = table.assign(depth=table.get("depth", from_pressure).fillna(from_pressure))
    if absent := [name for name in _LOCATED if name not in table]:
        raise InputError(
            f"The bottle table has no {' or '.join(absent)}; training needs the columns cruise (or expocode), "
            "lat, lon, depth (or pressure) and salinity."
        )
    table = table.dropna(subset=_LOCATED).reset_index(drop=True)
    bottles = table.reindex(columns=_NUMBERS).astype(np.float32)
    bottles["cruise"] = table["cruise"].astype(str).astype("category")
    bottles["fold"] = folds_by_group(bottles["cruise"].cat.codes, folds, seed)
    bottles["time"] = pd.to_datetime(table.get("time", pd.Series(pd.NaT, table.index)))
    bottles["year"] = Columns(table, False).years() if {"time", "year"} & set(table) else np.nan
    if {"ph_reported", "ph_scale", "ph_temperature"} <= set(table):
        bottles["ph"] = bottles["ph"].fillna(_in_situ_ph(bottles, table).astype(np.float32))
    return bottles


def target(bottles: pd.DataFrame, variable: str, carbon: AnthropogenicCarbon | None = None) -> np.ndarray:
    """What is fitted for `variable`. With `carbon`, DIC and pH are moved to the reference year.

    pH is calculated from DIC and alkalinity, which far more cruises measured.
    """
    if variable not in ("dic", "ph"):
        return bottles[variable].to_numpy(float)
    dic = bottles["dic"].where(bottles["year"].notna()).to_numpy(float)
    if carbon is not None:
        dic = dic - carbon.change(bottles["lon"], bottles["lat"], bottles["depth"], bottles["year"])
    return dic if variable == "dic" else _solve("ph", bottles, dic=dic)


def has_inputs(bottles: pd.DataFrame, variable: str, equation: int) -> np.ndarray:
    return bottles[list(measurements_of(variable, equation))].notna().all(axis=1).to_numpy()


def plan_training(bottles: pd.DataFrame, config: TrainingConfig) -> Plan:
    """The equations to train. One that the table cannot support is left out, or refused if it was named."""
    plan: Plan = {}
    for method, wanted in config.wanted().items():
        plan[method] = {}
        for variable, equations in wanted.items():
            known = np.isfinite(target(bottles, variable))
            possible = [
                e for e in equations if _survives_folds(bottles, known & has_inputs(bottles, variable, e))
            ]
            lacking = [equation for equation in equations if equation not in possible]
            named_variable = config.variables is not None and (config.equations is not None or not possible)
            if lacking and (method == "lir" or named_variable):
                raise InputError(_too_few(variable, lacking[-1]))
            if possible:
                plan[method][variable] = possible
    if not plan["nn"]:
        raise InputError(f"Nothing can be trained. {_too_few('nitrate', min(config.equations or [16]))}")
    return plan


def _survives_folds(bottles: pd.DataFrame, usable: np.ndarray) -> bool:
    """Whether enough rows remain with any two folds withheld: one to score, and one for its uncertainty."""
    return bool(np.sort(np.bincount(bottles["fold"][usable]))[:-2].sum() >= FEWEST_ROWS)


def _too_few(variable: str, equation: int) -> str:
    measured = {"dic": ["dic", "time"], "ph": ["dic", "alkalinity", "time", "temperature"]}
    needed = dict.fromkeys([*measured.get(variable, [variable]), *measurements_of(variable, equation)])
    return (
        f"Equation {equation} of {variable} needs {FEWEST_ROWS} bottles with {', '.join(needed)} outside any "
        "two folds; add cruises, or change `variables`, `equations` or `regressions`."
    )


def _in_situ_ph(bottles: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    """Laboratory pH at the bottle's own temperature and pressure, by way of its measured alkalinity."""
    reported, warmth = table["ph_reported"].to_numpy(float), table["ph_temperature"].to_numpy(float)
    scale = table["ph_scale"].astype("string").str.strip().str.lower().fillna("")
    converted = total_scale_ph(reported, warmth, bottles["salinity"].to_numpy(float))
    total = np.select([scale.isin(["total"]), scale.isin(["seawater"])], [reported, converted], np.nan)
    dic = _solve("dic", bottles, ph=total, temperature=warmth, pressure=0.0)
    return pd.Series(_solve("ph", bottles, dic=dic), bottles.index)


def _solve(output: str, bottles: pd.DataFrame, **given: np.ndarray | float) -> np.ndarray:
    """The carbonate system with ESPER's constants. An unmeasured nutrient counts as zero."""
    water = {name: bottles[name].to_numpy(float) for name in ("alkalinity", "temperature", "salinity")}
    water |= {name: bottles[name].fillna(0).to_numpy(float) for name in ("phosphate", "silicate")}
    water["pressure"] = pressure_from_depth(bottles["depth"], bottles["lat"])
    arguments: dict[str, Any] = water | given
    return carbonate(**arguments, boron="lee2010", outputs=output)[output]
