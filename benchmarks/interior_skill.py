"""The accuracy tables of docs/interior.md: published methods on the scored bottles, and the paper's own search.

`python -m benchmarks.interior_skill [peers] [paper]`. CANYON-B needs `pip install canyonbpy`.
"""

import json
import sys
import tempfile
from importlib.util import find_spec

import numpy as np
import pandas as pd

import oceancarbon as oc
from benchmarks.measure import REFERENCE_CONFIG, REFERENCE_DATA
from oceancarbon.interior import stages
from oceancarbon.interior.config import INPUTS, BottleSource, ClimatologyConfig
from oceancarbon.interior.models.bottles import read_bottles
from oceancarbon.interior.models.broullon import paper_inputs
from oceancarbon.interior.models.features import describe
from oceancarbon.interior.validation import OPEN_OCEAN_SALINITY
from oceancarbon.learning.scores import scores
from oceancarbon.settings import load_config
from oceancarbon.store.location import Store
from oceancarbon.store.sources import stage_all
from oceancarbon.tasks.fanout import Workers


def nngv2ldeo(bottles: pd.DataFrame) -> np.ndarray:
    file = REFERENCE_DATA / "interior" / "nngv2ldeo_tco2_weights.json"
    net = {name: np.asarray(values) for name, values in json.loads(file.read_text()).items()}
    scaled = (paper_inputs(describe(bottles)) - net["x_offset"]) * net["x_gain"] + net["x_min"]
    output = np.tanh(scaled @ net["w1"].T + net["b1"]) @ net["w2"].ravel() + net["b2"]
    return np.ravel((output - net["y_min"]) / net["y_gain"] + net["y_offset"])


def esper(bottles: pd.DataFrame) -> np.ndarray:
    table = bottles[["time", "lat", "lon", "depth", *INPUTS]]
    return oc.estimate(table, "dic", 1, parameters=REFERENCE_DATA / "esper")["dic_eq1"].to_numpy()


def canyon_b(bottles: pd.DataFrame) -> np.ndarray:
    from canyonbpy import canyonb

    features, parts = describe(bottles), []
    names = ("year", "lat", "lon", "pressure", "temperature", "salinity", "oxygen")
    for rows in np.array_split(np.arange(len(bottles)), 100):
        parts.append(np.asarray(canyonb(*(features[name][rows] for name in names), param=["CT"])["CT"]))
    return np.concatenate(parts)


def peers() -> None:
    file = REFERENCE_DATA / "bottles" / "bottles.parquet"
    bottles = read_bottles(BottleSource(url=str(file)), [file], folds=5, seed=0)[0].dropna(subset="dic")
    bottles = bottles[bottles["complete"]]
    scored = bottles["salinity"].between(*OPEN_OCEAN_SALINITY).to_numpy()
    methods = {"NNGv2LDEO": nngv2ldeo, "ESPER, networks of equation 1": esper}
    for name, method in (methods | ({"CANYON-B": canyon_b} if find_spec("canyonbpy") else {})).items():
        estimates = method(bottles)
        known = np.isfinite(estimates)  # The count that is printed shows if a method gave up on a bottle.
        for rows, label in ((scored & known, "salinity 30 to 37"), (known, "any salinity")):
            found = scores(bottles["dic"].to_numpy()[rows], estimates[rows])
            print(
                f"{name}, in sample, {found['n']:,} of {label}: MAE {found['mae']:.2f}, RMSE {found['rmse']:.2f}"
            )


def paper() -> None:
    """The search for the final model of the example, without its folds."""
    config = load_config(REFERENCE_CONFIG.with_name("interior-broullon.yaml"), ClimatologyConfig)
    with tempfile.TemporaryDirectory(prefix="oceancarbon-") as scratch, Workers(Store.at(scratch)) as workers:
        inputs = stages.read_inputs(
            workers.run, config, stage_all(workers.store, config.sources(), config.catalog, print)
        )
        search = stages.fit_models(workers.run, inputs.training, [None]).search
    for target, found in search.items():
        rows = [
            {key: own[key] for key in ("units", "start", "position")} | own["rmse"]
            for own in found["candidates"]
        ]
        print(
            f"RMSE of {target}; row {found['chosen']} was chosen\n{pd.DataFrame(rows).round(2).to_string()}"
        )


def main() -> None:
    for part in [part for part in (peers, paper) if part.__name__ in sys.argv] or (peers, paper):
        part()


if __name__ == "__main__":
    main()
