"""The reference run on real SOCAT data."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import oceancarbon as oc
from support.services import run_command
from support.surface import cf_complaints

pytestmark = pytest.mark.slow
CONFIG = Path(__file__).parents[2] / "examples" / "reference" / "surface.yaml"


@pytest.fixture(scope="module")
def store(reference_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    environment = os.environ | {"OCEANCARBON_REFERENCE_DATA": str(reference_data)}
    done = run_command("update", CONFIG, "--store", folder, env=environment)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="module")
def version(store):
    return Path(json.loads(run_command("versions", "surface", "--store", store, "--json").stdout)[0]["url"])


def test_period_area_and_conventions(store, tmp_path):
    product = oc.open_product(store, "surface")
    assert product.indexes["time"].equals(pd.date_range("1982-01", "2020-08", freq="MS"))
    assert int(product["beyond_observations"].sum()) == 8
    assert float(product["cell_area"].sum()) == pytest.approx(361.9e12, rel=0.01)
    assert cf_complaints(product, tmp_path) == []


def test_withheld_error_in_the_open_ocean(version):
    rows = pd.read_parquet(version / "validation.parquet")
    rows = rows[(rows["elevation"] < -200) & (rows["time"].dt.year >= 1992)]
    assert len(rows) == 271_966  # Every such row of the table.
    assert (rows["fold"] == rows["time"].dt.year % 4).all()
    assert np.sqrt(((rows["predicted"] - rows["observed"]) ** 2).mean()) <= 19.0


def test_the_rise_in_co2_continues_beyond_the_observations(version):
    monthly = json.loads((version / "metrics.json").read_text())["monthly"]
    fco2 = pd.Series(monthly["mean_fco2"], monthly["time"])
    assert fco2["2020-01":"2020-08"].mean() - fco2["2019-01":"2019-08"].mean() == pytest.approx(2.3, abs=1)


def test_uptake_is_near_the_global_carbon_budget(version, reference_data):
    workbook = reference_data / "surface/products/Global_Carbon_Budget_2023v1.1.xlsx"
    sink = pd.read_excel(workbook, sheet_name="Ocean Sink", header=30, index_col=0)
    theirs = sink.loc[2000:2019, "Average data-products (excl. Watson.)"].mean() - 0.65
    ours = json.loads((version / "metrics.json").read_text())["yearly_flux"]["Global"]
    assert np.mean([ours[str(year)] for year in range(2000, 2020)]) == pytest.approx(theirs, abs=0.4)


@pytest.mark.parametrize(("station", "normalised", "plain"), [("HOT", 6, 14), ("BATS", 9, 10)])
def test_dic_at_stations_that_no_fit_saw(version, station, normalised, plain):
    scores = json.loads((version / "metrics.json").read_text())["stations"][station]
    assert scores["normalised_dic"]["n"] > 250
    assert scores["normalised_dic"]["rmse"] <= normalised
    assert scores["dic"]["rmse"] <= plain
    assert scores["normalised_dic"]["product_trend"] == pytest.approx(1.1, abs=0.4)


def test_export_in_the_layout_of_the_global_carbon_budget(store, version, tmp_path):
    target = tmp_path / "budget.nc"
    done = run_command(
        "export", "surface", target, "--store", store, "--layout", "gcb", "--start", 2019, "--end", 2019
    )
    assert done.returncode == 0, done.stderr
    uptake = json.loads((version / "metrics.json").read_text())["yearly_flux"]["Global"]["2019"]
    assert float(xr.load_dataset(target)["fgco2_reg"][0].mean()) == pytest.approx(uptake, rel=1e-4)
