"""Estimates for withheld cruises and surface cells, their scores, and the uncertainty that they calibrate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.interior import uncertainty
from oceancarbon.interior.atlas.stored import StoredAtlas
from oceancarbon.interior.config import INPUTS, TARGETS
from oceancarbon.interior.models.model import Model, solve
from oceancarbon.interior.models.training import Fits, Training
from oceancarbon.interior.references import References
from oceancarbon.learning.scores import scores
from oceancarbon.store.formats import read_parquet, write_arrays, write_parquet
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Result

OPEN_OCEAN_SALINITY = (30, 37)
DEPTH_RANGES = {"0–50 m": 0, "50–200 m": 50, "200–500 m": 200, "500–1000 m": 500, "below 1000 m": 1000}
TABLES = {
    "dic": "validation.parquet",
    "alkalinity": "validation_alkalinity.parquet",
    "surface": "validation_surface.parquet",
}

_PLACING = ["time", "lat", "lon", "depth", "salinity", "cruise", "fold"]


def withhold(
    training: Training, atlas: StoredAtlas, fold: int, fits: Fits, store: Store, folder: str
) -> Result:
    """Estimate a fold's bottles twice: from what was measured in them, and from the atlas as the product does."""
    model, constants = Model.load(store, **fits), training.config.constants
    bottles = training.table(store, "bottles")
    bottles = bottles[bottles["fold"] == fold]
    in_atlas = atlas.sample(store, bottles, atlas.seasons_up_to(training.config))
    waters = {
        "measured": bottles,
        "atlas": bottles.drop(columns=list(INPUTS)).join(in_atlas).dropna(subset="oxygen"),
    }
    for name, water in waters.items():
        features = model.groundwork.describe(water)
        estimates = {target: model.estimate(features, target) for target in TARGETS}
        measured = {target: water[target].to_numpy(float) for target in TARGETS}
        table = water[[*_PLACING, "complete", *TARGETS]].assign(
            **{f"{target}_predicted": values for target, values in estimates.items()},
            **{f"read_{feature}": features[feature].astype(np.float32) for feature in uncertainty.READS},
            pco2=solve(features, constants, ["pco2"], **measured)["pco2"],
            pco2_predicted=solve(features, constants, ["pco2"], **estimates)["pco2"],
        )
        write_parquet(store, f"{folder}/{name}.parquet", table)
    if "surface" in training.content:
        cells = training.table(store, "surface")
        cells = cells[cells["fold"] == fold]
        features = model.groundwork.describe(cells)
        estimates = {target: model.estimate(features, target) for target in TARGETS}
        table = cells[["time", "lat", "lon", "salinity", "fold", "pco2"]].assign(
            pco2_predicted=solve(features, constants, ["pco2"], **estimates)["pco2"],
            dic=training.surface_dic(model, features, cells),
            dic_predicted=estimates["dic"],
        )
        write_parquet(store, f"{folder}/surface.parquet", table)
    return {}


def calibrate(
    training: Training, references: References, withheld: Sequence[str], store: Store, folder: str
) -> Result:
    """Write the tables of `TABLES` and the uncertainties of the product, and return all withheld scores."""

    def gathered(name: str) -> pd.DataFrame:
        table = pd.concat(
            [read_parquet(store, f"{own}/{name}.parquet") for own in withheld], ignore_index=True
        )
        return table.assign(basin=references.basins(store, table))

    measured, from_atlas, seed = gathered("measured"), gathered("atlas"), training.config.seed
    found: dict[str, Any] = {}
    for target in TARGETS:
        known = measured.dropna(subset=target)
        complete = _with_uncertainty(known[known["complete"]], target, f"{folder}/{target}", seed, store)
        mapped = _with_uncertainty(
            from_atlas.dropna(subset=target), target, f"{folder}/{target}_sample", seed, store
        )
        write_parquet(store, f"{folder}/{TABLES[target]}", complete)
        sets = {
            "open_ocean": complete[complete["salinity"].between(*OPEN_OCEAN_SALINITY)],
            "all": complete,
            "reconciled": _paired(known[~known["complete"]], target),
            "from_atlas": mapped,
        }
        found[target] = {name: _scores(table) for name, table in sets.items() if len(table)} | _by_place(
            complete
        )
    if len(both := _paired(measured[measured["complete"]].dropna(subset="pco2"), "pco2")):
        found["pco2"] = {"all": _scores(both)} | _by_place(both)
    if "surface" in training.content:
        cells = gathered("surface")
        write_parquet(store, f"{folder}/{TABLES['surface']}", _paired(cells, "pco2"))
        for name in ("dic", "pco2"):
            paired = _paired(cells, name)
            found[f"surface_{name}"] = {"all": _scores(paired), "by_basin": _grouped(paired, paired["basin"])}
    return found


def _paired(table: pd.DataFrame, name: str) -> pd.DataFrame:
    placing = [column for column in (*_PLACING, "basin") if column in table]
    return table[placing].assign(observed=table[name], predicted=table[f"{name}_predicted"])


def _with_uncertainty(table: pd.DataFrame, target: str, path: str, seed: int, store: Store) -> pd.DataFrame:
    """Also stores, at `path`, the uncertainty that all folds give."""
    if table["fold"].nunique() < 2:
        raise InputError(
            f"The bottles with {target} that lie in the atlas's ocean fall into fewer than two folds, so its "
            "uncertainty cannot be calibrated; add cruises, or give an atlas that covers them."
        )
    paired = _paired(table, target)
    x = table[[f"read_{feature}" for feature in uncertainty.READS]].to_numpy()
    errors = (paired["predicted"] - paired["observed"]).to_numpy()
    write_arrays(store, f"{path}_uncertainty.npz", uncertainty.fit_spread(x, errors, seed))
    return paired.assign(uncertainty=uncertainty.cross_fitted(x, errors, table["fold"].to_numpy(), seed))


def _scores(table: pd.DataFrame) -> dict[str, float]:
    return scores(table["observed"], table["predicted"], table.get("uncertainty"))


def _grouped(table: pd.DataFrame, by: pd.Series) -> dict[str, dict[str, float]]:
    return {str(name): _scores(own) for name, own in table.groupby(by, observed=True)}


def _by_place(table: pd.DataFrame) -> dict[str, Any]:
    layer = pd.cut(table["depth"], [*DEPTH_RANGES.values(), np.inf], right=False, labels=list(DEPTH_RANGES))
    return {
        "by_depth": _grouped(table, layer),
        "by_basin": _grouped(table, table["basin"]),
        "by_basin_and_depth": {
            str(basin): _grouped(own, layer[own.index]) for basin, own in table.groupby("basin")
        },
    }
