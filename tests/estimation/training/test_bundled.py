"""The parameters that ship, against what they promise."""

import json

import numpy as np
import pandas as pd
import pytest

import oceancarbon as oc
from oceancarbon.estimation.loading import BUNDLED, load_parameters

# The published networks on bottles that trained them, for equations 1, 7, 8 and 16.
PUBLISHED_MAE = {
    "dic": {1: 3.69, 7: 4.06, 8: 6.96, 16: 9.12},
    "alkalinity": {1: 3.79, 7: 3.88, 8: 4.09, 16: 4.79},
    "nitrate": {1: 0.348, 7: 0.445, 8: 0.728, 16: 0.996},
}


@pytest.fixture(scope="module")
def withheld():
    scores = pd.DataFrame(json.loads((BUNDLED / "metrics.json").read_text("utf-8"))["scores"])
    return scores[scores["rows"] == "open ocean"].set_index(["method", "variable", "equation"]).sort_index()


def test_the_set_is_complete_and_small():
    parameters = load_parameters("bundled")
    assert len(parameters.networks) == 112
    assert {name: set(table.coefficients) for name, table in parameters.regressions.items()} == {
        "alkalinity": {7, 8, 16},
        "dic": {7, 8, 16},
    }
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) < 15e6


@pytest.mark.parametrize(
    ("method", "variable", "limit"),
    [("nn", name, 1.15) for name in PUBLISHED_MAE] + [("lir", "dic", 1.3), ("lir", "alkalinity", 1.3)],
)
def test_withheld_errors_are_near_the_published_networks(withheld, method, variable, limit):
    assert (withheld.loc[method, variable]["mae"] / pd.Series(PUBLISHED_MAE[variable])).max() <= limit


def test_one_sigma_covers_withheld_errors(withheld):
    assert withheld["coverage"].between(0.63, 0.8).all()


def test_every_network_that_ships_does_as_well_as_its_folds(withheld, reference_data):
    bottles = oc.read_table(reference_data / "bottles" / "bottles.parquet").drop(columns="theta")
    measured = ["temperature", "oxygen", "nitrate", "phosphate", "silicate", "dic", "alkalinity"]
    bottles = bottles[bottles["salinity"].between(30, 37)].dropna(subset=measured).iloc[::30]
    for variable in measured[1:]:
        estimates = oc.estimate(bottles, variable, range(1, 17), uncertainty=False)
        errors = [(estimates[f"{variable}_eq{e}"] - bottles[variable]).abs().mean() for e in range(1, 17)]
        assert (errors < 1.1 * withheld.loc["nn", variable]["mae"]).all(), variable


def test_dated_estimates_follow_hot_after_the_last_bottle(reference_data):
    hot = pd.read_csv(
        reference_data / "stations" / "HOT_surface_CO2.txt", sep="\t", skiprows=8, na_values=-999
    )
    hot = hot.assign(time=pd.to_datetime(hot["date"], format="%d-%b-%y")).query("time >= '2017-02'")
    water = {"time": hot["time"], "temperature": hot["temp"], "salinity": hot["sal"]}
    estimates = oc.estimate(pd.DataFrame(water).assign(lat=22.75, lon=-158, depth=10), ["dic", "ph"])
    # Left at 2002 they would be off by 21 µmol/kg and 0.037.
    assert np.abs(estimates["dic_estimate"] - hot["DIC"]).mean() < 6
    assert np.abs(estimates["ph_estimate"] - hot["pHmeas_insitu"]).mean() < 0.01
