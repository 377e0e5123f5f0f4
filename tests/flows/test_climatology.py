import json
from pathlib import Path

import numpy as np
import pandas as pd
import PyCO2SYS
import pytest
import xarray as xr

import oceancarbon as oc
from oceancarbon.interior import stages
from oceancarbon.interior.atlas.reconcile import litre_mass
from oceancarbon.interior.models.model import Model
from oceancarbon.interior.variables import FLAGS
from oceancarbon.simulation.atlas import gridded
from support.interior import FEW, RESOLUTION, SMALL, Job, write_small_climatology
from support.services import run_command
from support.surface import cf_complaints, edit_config

pytestmark = pytest.mark.slow

ANNUAL_CHEMISTRY = {"temperature": "atlas", "salinity": "atlas"} | {
    name: {"url": "atlas/woa23_all_*00_*.nc"} for name in ("oxygen", "nitrate", "phosphate", "silicate")
}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = write_small_climatology(tmp_path_factory.mktemp("inputs"))
    edit_config(path, years=[1995, 2030])
    return path


@pytest.fixture(scope="module")
def store(config):
    done = run_command("climatology", config, "--store", config.parent / "store", "--workers", 1)
    assert done.returncode == 0, done.stderr
    return config.parent / "store"


@pytest.fixture(scope="module")
def product(store):
    return oc.open_product(store, "interior").load()


@pytest.fixture(scope="module")
def version(store):
    return Path(oc.versions(store, "interior")[0]["url"])


def truth(name, year=1995):
    return np.array([gridded(RESOLUTION, month, year + 0.5, FEW)[name] for month in range(1, 13)])


def assembled(job, name):
    version = job.version()
    version.assemble(job.store, name)
    return version, xr.open_zarr(job.store.url_of(name), chunks=None)


def test_the_product_is_cf_and_says_it_is_simulated(product, version, tmp_path):
    assert cf_complaints(product, tmp_path) == []
    assert "SIMULATED" in product.attrs["title"]
    assert "Simulated data" in (version / "report.html").read_text()


def test_fields_and_seasons_match_the_truth_without_a_hole(product):
    year, dic = product.sel(time="1995"), truth("dic")
    for name, field in year.items():
        if field.dims == year["dic"].dims and name != "flags":
            assert np.array_equal(field.isnull(), np.isnan(dic)), name
    assert abs(year["dic"] - dic).mean() < 1.5
    assert abs(year["alkalinity"] - truth("alkalinity")).mean() < 1.5
    amplitude = np.ptp(dic[:, 0], axis=0)
    assert np.nanmean(amplitude) > 30
    assert abs(year["dic_amplitude"].sel(year=1995)[0] - amplitude).mean() < 4
    assert year["dic_amplitude"].sel(depth=slice(1501, None)).max() == 0
    north = year["pco2"].isel(depth=0).sel(lat=[25, 65]).mean("lon")
    assert list(np.sign(north[7] - north[1])) == [1, -1]  # Warming rules the one, and the bloom the other.


def test_chemistry_matches_pyco2sys(product):
    column = product.isel(time=7).sel(lat=35, lon=-165).dropna("depth", subset=["dic"])
    water = {
        name: values[:, 12, 1][: column.sizes["depth"]] for name, values in gridded(10, 8, levels=FEW).items()
    }
    solved = PyCO2SYS.sys(
        *(column[name].to_numpy().astype(float) for name in ("alkalinity", "dic")),
        1,
        2,
        temperature=water["temperature"],
        salinity=water["salinity"],
        pressure=column["depth"].to_numpy() * 1.015,
        total_phosphate=water["phosphate"],
        total_silicate=water["silicate"],
        opt_k_carbonic=10,
    )
    names = {
        "pco2": "pCO2",
        "ph": "pH",
        "omega_aragonite": "saturation_aragonite",
        "omega_calcite": "saturation_calcite",
    }
    for ours, theirs in names.items():
        np.testing.assert_allclose(column[ours], solved[theirs], rtol=4e-3)
    at_horizon = np.interp(
        column["aragonite_horizon"].sel(year=1995), column["depth"], column["omega_aragonite"]
    )
    assert at_horizon == pytest.approx(1, abs=0.01)


def test_years_inventory_and_comparisons(product, version):
    assert list(product["beyond_observations"].to_numpy()) == [0] * 12 + [1] * 12
    thickness = product["depth_bounds"].diff("bounds").squeeze()
    for year in (1995, 2030):
        dic = product["dic_annual_mean"].sel(year=year)
        by_hand = (dic * thickness * product["cell_area"]).sum() * 1037e-6 * 12.011e-15
        assert product["inventory"].sel(year=year) == pytest.approx(float(by_hand), rel=0.003)
    surface_gain = np.nanmean((truth("dic", 2030) - truth("dic"))[:, 0])
    assert product["dic_annual_mean"].diff("year")[0, 0].mean() == pytest.approx(surface_gain, rel=0.1)

    metrics = json.loads((version / "metrics.json").read_text())
    assert metrics["growth"]["product"] == pytest.approx(metrics["growth"]["equation_2"], rel=0.2)
    compared = metrics["comparisons"]
    assert abs(compared["dic"]["the truth"]["by_depth"]["0"]["bias"]) < 1.5  # Unadjusted, it would be -6.
    assert abs(compared["pco2"]["the truth"]["annual"]["bias"]) < 3
    assert compared["pco2"]["the truth"]["seasons"]["poleward of 45°"]["median"] > 0.95
    station = compared["stations"]["Simulated"]["dic"]
    assert station["estimated_trend"] == pytest.approx(station["measured_trend"], rel=0.15)


def test_validation_holds_every_complete_bottle_with_a_calibrated_uncertainty(config, version):
    table = pd.read_parquet(version / "validation.parquet")
    assert {"time", "lat", "lon", "depth", "salinity", "cruise", "uncertainty", "fold"} <= set(table)
    assert len(table) == len(pd.read_parquet(config.with_name("bottles.parquet")).dropna())
    assert table.groupby("cruise", observed=True)["fold"].nunique().max() == 1
    error = (table["predicted"] - table["observed"]).abs()
    assert error.mean() < 2.5
    assert (error <= table["uncertainty"]).mean() == pytest.approx(0.68, abs=0.04)


def test_a_folds_models_never_see_its_cruises(config, store, tmp_path):
    """Not even through the alkalinity behind the surface DIC, the nutrients or the anthropogenic carbon."""

    def estimates(job):
        training = job.inputs().training
        bottles = training.table(job.store, "bottles")
        model = Model.load(job.store, **stages.fit_models(job.run, training, [0]).fits[0])
        return bottles, model.estimate(model.groundwork.describe(bottles[bottles["fold"] == 1]), "dic")

    bottles, before = estimates(Job(config, store))
    table = pd.read_parquet(config.with_name("bottles.parquet"))
    withheld = table["cruise"].isin(bottles["cruise"][bottles["fold"] == 0])
    table.loc[withheld, ["dic", "alkalinity", "nitrate", "phosphate"]] *= 1.1
    table.to_parquet(tmp_path / "changed.parquet")
    job = Job(config, store, bottles={"url": str(tmp_path / "changed.parquet")})
    np.testing.assert_array_equal(estimates(job)[1], before)
    assert job.computed["Fit dic"] == 1


def test_dropping_a_year_computes_nothing_again(config, store):
    job = Job(config, store, years=[1995])
    job.version()
    assert {stage for stage, count in job.computed.items() if count} == set()


def test_annual_oxygen_and_nutrients_give_no_seasons_poleward_of_45(config, store):
    job = Job(
        config,
        store,
        atlas=ANNUAL_CHEMISTRY,
        years=1995,
        surface=None,
        method=SMALL | {"steps": 200},
        anthropogenic="bundled",
    )
    _, product = assembled(job, "annual.zarr")
    top, poleward = product.isel(depth=0), abs(product["lat"]) > 45
    swing = top["pco2"].max("time") - top["pco2"].min("time")
    assert swing[poleward].max() == 0
    assert swing[~poleward].mean() > 10
    flagged = (top["flags"][0] & FLAGS["annual_mean_only"]) > 0
    assert (flagged == (poleward & swing.notnull())).all()
    assert (
        "annual means: nitrate, oxygen, phosphate, silicate. Poleward of 45°"
        in product.attrs["varies_by_month"]
    )
    everywhere = job.config.model_copy(update={"seasons": "everywhere"})
    assert job.inputs().atlas.seasons_up_to(everywhere) == 90


def test_the_papers_method_with_estimated_nutrients(config, store):
    method = {"name": "broullon", "units": [2, 12], "alkalinity_units": [4], "starts": 2, "iterations": 25}
    atlas = dict.fromkeys(("temperature", "salinity", "oxygen"), "atlas")
    job = Job(
        config,
        store,
        method=method,
        nutrients="estimated",
        atlas=atlas,
        years=1995,
        stations={},
        comparisons={},
    )
    findings = job.version().fill(job.store, "paper")
    search = findings.metrics["search"]["dic"]
    chosen = search["candidates"][search["chosen"]]
    assert chosen["units"] == 12
    assert chosen["position"] == min(own["position"] for own in search["candidates"] if own["units"] == 12)
    assert len(chosen["importance"]) == 11
    assert chosen["rmse"]["independent_bottles"] < 3.5
    assert "7.2 µmol/kg" in findings.report.html()
    dic = xr.open_zarr(job.store.url_of("paper/data.zarr"), chunks=None)["dic"]
    assert np.array_equal(dic.isnull(), np.isnan(truth("dic")))
    assert abs(dic - truth("dic")).mean() < 3


def test_a_regional_annual_atlas_across_the_date_line(config, store, tmp_path):
    """Its surface cells are all of one year, so that most folds have none to score, and one none to fit."""
    for file in config.parent.glob("atlas/*00_10d.nc"):
        whole = xr.load_dataset(file, decode_times=False)
        whole.sel(lon=abs(whole["lon"]) > 130, lat=slice(-50, 50)).to_netcdf(tmp_path / file.name)
    cells = pd.read_parquet(config.with_name("surface.parquet"))
    cells[cells["time"].dt.year == 2000].to_parquet(tmp_path / "cells.parquet")
    sources = {"atlas": {"url": f"{tmp_path}/woa*.nc"}, "surface": {"url": f"{tmp_path}/cells.parquet"}}
    job = Job(config, store, **sources, years=1995, stations={})
    findings = job.version().fill(job.store, "regional")
    product = xr.open_zarr(job.store.url_of("regional/data.zarr"), chunks=None)
    assert product["cell_area"].sum() == pytest.approx(5.1e14 * np.sin(np.radians(50)) * 100 / 360, rel=1e-3)
    assert "the twelve months are the same" in product.attrs["varies_by_month"]
    assert findings.metrics["comparisons"]["dic"]["the truth"]["all"]["median_absolute"] < 2


def test_a_small_ensemble_on_one_fold_of_the_reference_data(reference_data, tmp_path, monkeypatch):
    monkeypatch.setenv("OCEANCARBON_REFERENCE_DATA", str(reference_data))
    example = Path(__file__).parents[2] / "examples/reference/interior.yaml"
    job = Job(
        example,
        tmp_path,
        method=SMALL | {"hidden": [64, 32], "steps": 6000, "tree_share": 0.1},
        atlas="woa18_annual",
        surface=None,
        stations={},
        regions=None,
    )
    inputs = job.inputs()
    model = Model.load(job.store, **stages.fit_models(job.run, inputs.training, [0]).fits[0])
    bottles = inputs.training.table(job.store, "bottles").query(
        "fold == 0 and complete and 30 <= salinity <= 37"
    )
    error = (model.estimate(model.groundwork.describe(bottles), "dic") - bottles["dic"]).dropna()
    assert len(error) == 66_584
    assert error.abs().mean() < 3.9
    assert np.sqrt((error**2).mean()) < 7.2

    cells = inputs.atlas.grid(job.store)
    water = cells.positions() | inputs.atlas.annual(job.store) | {"year": 2002.5}
    ours = model.estimate(model.groundwork.describe(water), "dic") * litre_mass(water)
    difference = ours - cells.resample(inputs.references.mapped_dic(job.store, "GLODAPv2.2016b")[0])
    assert np.nanmedian(np.abs(difference[np.abs(water["lat"]) <= 60])) < 6


def test_a_lacking_month_is_refused_before_any_service_starts(config, tmp_path):
    edited = config.with_name("lacking.yaml")
    edited.write_text(config.read_text())
    edit_config(edited, atlas={"url": "atlas/woa23_*0?_10d.nc"})
    done = run_command("climatology", edited, "--store", tmp_path / "store")
    assert done.returncode == 1
    assert "temperature lacks month 10, 11, 12" in done.stderr
    assert not (tmp_path / "store").exists()
