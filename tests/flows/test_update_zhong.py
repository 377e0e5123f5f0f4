"""Zhong's method in the surface job, with further drivers from the configuration."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml

import oceancarbon as oc
from oceancarbon.errors import InputError
from oceancarbon.settings import load_config
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.drivers import FLAG_BITS
from oceancarbon.surface.zhong.stages import Choices
from support.surface import edit_config, write_small_job


def add_drivers(config, **other):
    edit_config(config, drivers=yaml.safe_load(config.read_text())["drivers"] | {"other": other})


@pytest.mark.slow
def test_a_planted_index_is_selected_and_a_monthly_update_searches_no_more(prefect_url, tmp_path, capfd):
    from oceancarbon.flows.update import update

    config, store = write_small_job(tmp_path), str(tmp_path / "store")
    random = np.random.default_rng(0)
    months = pd.date_range("2015-01", "2020-07", freq="MS", name="time")
    index = pd.Series(random.normal(size=len(months)), months, name="oni")
    index.to_csv(tmp_path / "oni.csv")
    ships = pd.read_parquet(tmp_path / "ships.parquet")
    ships["fco2"] += 15 * index.asof(ships["time"]).to_numpy()
    ships.to_parquet(tmp_path / "ships.parquet")
    sst = xr.load_dataset(tmp_path / "fields.nc")["sst"]
    sst.copy(data=random.normal(size=sst.shape)).rename("w_5m").to_netcdf(tmp_path / "decoy.nc")

    add_drivers(config, oni={"url": "oni.csv"}, w_5m={"url": "decoy.nc"})
    pool = ["sst", "sss", "sin_lat", "xco2", "oni", "w_5m"]
    method = {
        "name": "zhong",
        "predictors": pool,
        "widths": [10],
        "provinces": "regions",
        "min_observations": 2500,
    }
    edit_config(config, model={"method": method, "folds": 2, "block_folds": 0, "final_years": 0})
    edit_config(config, checks={"monthly_flux_range": [-15, 20]})  # The index moves the whole ocean at once.

    first = Path(update(load_config(config, SurfaceConfig, through="2020-07"), store).url)
    assert "Select predictors" in capfd.readouterr().err
    choices = Choices.model_validate(json.loads((first / "manifest.json").read_text())["model"]["choices"])
    for design in choices.layout().designs:
        assert "oni" in design.predictors
        assert "w_5m" not in design.predictors
    assert "Error against width" in (first / "report.html").read_text("utf-8")

    assert "1 new; model reused" in update(load_config(config, SurfaceConfig), store).summary
    assert "Select predictors" not in capfd.readouterr().err
    product = oc.open_product(store, "surface")
    assert "Zhong" in product.attrs["source"]
    lacks_index = (product["driver_from_climatology"] & FLAG_BITS["other"]).any(["lat", "lon"])
    assert lacks_index.to_numpy().nonzero()[0].tolist() == [len(months)]


@pytest.mark.parametrize("name", ["fco2", "sst", "lat", "sst_anomaly", "Sea level"])
def test_a_further_driver_cannot_replace_a_column(tmp_path, name):
    config = tmp_path / "zhong.yaml"
    config.write_bytes((Path(__file__).parents[2] / "examples/reference/zhong.yaml").read_bytes())
    assert load_config(config, SurfaceConfig).model.method.name == "zhong"
    add_drivers(config, **{name: "woa18_annual"})
    with pytest.raises(InputError, match=f"drivers.other: .*{name}"):
        load_config(config, SurfaceConfig)
