"""The bottles that train and score, with a count of every row that was left out."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.estimation.columns import Columns
from oceancarbon.estimation.predictors import depth_from_pressure, in_situ_temperature, pressure_from_depth
from oceancarbon.interior.config import INPUTS, NUTRIENTS, TARGETS, BottleSource
from oceancarbon.learning.folds import folds_by_group
from oceancarbon.readers.dates import from_decimal_years
from oceancarbon.readers.headings import stem

FEWEST_ROWS = 100
SEAWATER = {
    "temperature": (-2.5, 35),
    "salinity": (2, 42),
    "oxygen": (-2, 600),
    "nitrate": (-1, 60),
    "phosphate": (-0.1, 6),
    "silicate": (-2, 250),
    "dic": (500, 3500),
    "alkalinity": (500, 3500),
}
"""A row with a value outside these ranges is not fitted. A bottle is still scored."""

_LOCATED = ("cruise", "lat", "lon", "depth", "salinity")
_NEEDED = ("time", "temperature", "oxygen")
_GLODAP_NAMES = {"dic": "tco2", "alkalinity": "talk"}


class Sieve:
    """Drops rows from `table`, and counts them by the first reason that applies."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table, self.read, self.dropped = table, len(table), dict[str, int]()

    def drop(self, rejected: pd.Series, reason: str) -> None:
        if count := int(rejected.sum()):
            self.dropped[reason] = count
            self.table = self.table[~rejected]

    def require(self, *names: str) -> None:
        for name in names:
            self.drop(self.table[name].isna(), f"no usable {name}")

    def counts(self) -> dict[str, Any]:
        return {"read": self.read, "dropped": self.dropped, "kept": len(self.table)}

    def explain(self) -> str:
        reasons = "".join(f"; {count:,} dropped for {reason}" for reason, count in self.dropped.items())
        return f"{self.read:,} rows read{reasons}"


def out_of_range(table: pd.DataFrame) -> pd.DataFrame:
    """For each measurement that the table has, whether it lies outside `SEAWATER`."""
    ranges = {name: limits for name, limits in SEAWATER.items() if name in table}
    return pd.DataFrame(
        {name: (table[name] < low) | (table[name] > high) for name, (low, high) in ranges.items()}
    )


def decimal_years(table: pd.DataFrame) -> np.ndarray:
    return np.asarray(Columns(table[["time"]], False).years())


def read_bottles(
    source: BottleSource, files: list[Path], folds: int, seed: int
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Rows with DIC or alkalinity. `complete` ones have every input; `trains` marks those within range."""
    with warnings.catch_warnings(record=True) as remarks:
        warnings.simplefilter("always", UserWarning)
        table = pd.concat(
            [_standard(source.read([file]), source, file.name) for file in files], ignore_index=True
        )
    sieve = Sieve(table)
    sieve.drop(table[list(TARGETS)].isna().all(axis=1), "neither DIC nor alkalinity")
    sieve.require(*_LOCATED)
    # Dealt before the other filters, so that these do not move a cruise to another fold.
    cruise = sieve.table["cruise"].astype(str).astype("category")
    sieve.table = sieve.table.assign(cruise=cruise, fold=folds_by_group(cruise.cat.codes, folds, seed))
    sieve.require(*_NEEDED)
    sieve.drop(~sieve.table["passed"], "no secondary quality control")
    bottles = sieve.table.drop(columns="passed").reset_index(drop=True)
    outside = out_of_range(bottles)
    bottles["trains"] = ~outside.any(axis=1)
    for name in TARGETS:
        usable = bottles["cruise"][bottles["complete"] & bottles["trains"] & bottles[name].notna()]
        if len(usable) < folds * FEWEST_ROWS or usable.nunique() < 2 * folds:
            raise InputError(
                f"{folds} folds need {folds * FEWEST_ROWS} bottles of {2 * folds} cruises with {name} and all of "
                f"{', '.join(INPUTS)}; {source.name} has {len(usable)} of {usable.nunique()} ({sieve.explain()})."
            )
    bottles["year"] = decimal_years(bottles)
    dated = bottles["time"][bottles["dic"].notna()].dt.year
    return bottles, sieve.counts() | {
        "cruises": int(bottles["cruise"].nunique()),
        "years": [int(dated.min()), int(dated.max())],
        "lacking": {name: int(bottles[name].isna().sum()) for name in NUTRIENTS},
        "out_of_range": {name: int(count) for name, count in outside.sum().items() if count},
        "remarks": [str(remark.message) for remark in remarks if remark.category is UserWarning],
    }


def _standard(table: pd.DataFrame, source: BottleSource, label: str) -> pd.DataFrame:
    if "time" not in table and "year" in table:
        table["time"] = from_decimal_years(table["year"].to_numpy(float))
    if {"pressure", "lat"} <= set(table):
        from_pressure = pd.Series(depth_from_pressure(table["pressure"], table["lat"]), table.index)
        table["depth"] = table.get("depth", from_pressure).fillna(from_pressure)
    if absent := [name for name in (*_LOCATED, *_NEEDED, *NUTRIENTS, *TARGETS) if name not in table]:
        raise InputError(
            f"The bottles of {label} have no {' or '.join(absent)}; add what is lacking, or name its heading "
            "under `columns`."
        )
    if "theta" in table:
        pressure = pressure_from_depth(table["depth"], table["lat"])
        in_situ = pd.Series(in_situ_temperature(table["salinity"], table["theta"], pressure), table.index)
        table["temperature"] = table["temperature"].fillna(in_situ.astype(table["temperature"].dtype))
    bottles = table[["lat", "lon", "depth", *INPUTS, *TARGETS]].astype(np.float32)
    bottles["depth"] = bottles["depth"].clip(lower=0)
    # Potential temperature is an input too. Where a table gives it, a blank is the provider's verdict.
    given = [*NUTRIENTS, "theta"] if "theta" in table and table["theta"].notna().any() else list(NUTRIENTS)
    complete = table[given].notna().all(axis=1)
    passed = _secondary_qc(table, bottles, label) if source.secondary_qc else True
    return bottles.assign(cruise=table["cruise"], time=table["time"], complete=complete, passed=passed)


def _secondary_qc(table: pd.DataFrame, bottles: pd.DataFrame, label: str) -> pd.Series:
    """Whether all inputs and a target passed. A target that did not is blanked in `bottles`."""
    headings = {re.sub("^g2", "", stem(heading)): heading for heading in table}
    wanted = {name: f"{_GLODAP_NAMES.get(name, name)}qc" for name in (*INPUTS[1:], *TARGETS)}
    if absent := [flag for flag in wanted.values() if flag not in headings]:
        raise InputError(
            f"`secondary_qc` needs GLODAP's columns {', '.join(absent)}, which {label} lacks; give GLODAP's "
            "merged file, or leave the setting out."
        )
    passed = pd.DataFrame({name: table[headings[flag]].isin([1]) for name, flag in wanted.items()})
    for name in TARGETS:
        bottles[name] = bottles[name].where(passed[name] | ~passed[list(TARGETS)].any(axis=1))
    return passed[list(INPUTS[1:])].all(axis=1) & (
        passed[list(TARGETS)] & bottles[list(TARGETS)].notna()
    ).any(axis=1)
