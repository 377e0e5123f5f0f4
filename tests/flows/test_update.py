"""The surface job on a small simulated ocean, through Prefect and local Ray."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import oceancarbon as oc
from oceancarbon.errors import InputError, PublicationError
from oceancarbon.settings import load_config
from oceancarbon.simulation.ocean import GlobalOcean
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import Piece
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.drivers import FLAG_BITS
from oceancarbon.tasks.fanout import Workers
from support.surface import RESOLUTION, assert_same_values, cf_complaints, edit_config, write_small_job

pytestmark = pytest.mark.slow


class Job:
    def __init__(self, folder):
        self.folder, self.store = folder, str(folder / "store")
        self.config = folder / "surface.yaml"

    def run(self, through=None):
        from oceancarbon.flows.update import update

        return update(load_config(self.config, SurfaceConfig, through=through), self.store)

    def product(self):
        return oc.open_product(self.store, "surface").load()

    def file(self, name):
        return Path(oc.versions(self.store, "surface")[0]["url"], name)

    def json(self, name):
        return json.loads(self.file(name).read_text())

    def edit_fields(self, change):
        fields = xr.load_dataset(self.folder / "fields.nc")
        change(fields)
        fields.to_netcdf(self.folder / "fields.nc")

    def edit_ships(self, change):
        change(pd.read_parquet(self.folder / "ships.parquet")).to_parquet(self.folder / "ships.parquet")


@pytest.fixture(scope="module")
def built(prefect_url, tmp_path_factory):
    """A store through 2020-07. Ray stays up, and the flows join it."""
    job = Job(write_small_job(tmp_path_factory.mktemp("job")).parent)
    with Workers(Store.at(job.folder / "warm-up")) as workers:
        workers.run("Start Ray", [Piece("nothing", lambda store, folder: {})])
        assert job.run("2020-07").published
        yield job


@pytest.fixture
def job(built, tmp_path):
    return Job(shutil.copytree(built.folder, tmp_path / "job"))


def test_maps_recover_the_simulated_truth(built):
    product = built.product()
    truth = GlobalOcean(0, RESOLUTION).fields(product.indexes["time"])["fco2"]
    assert (product["fco2"].notnull() == truth.notnull()).all()
    assert float(np.sqrt(((product["fco2"] - truth) ** 2).mean())) < 0.65 * float(truth.std())
    assert float((product["pco2"] / product["fco2"]).mean()) == pytest.approx(1.0037, abs=5e-4)


def test_flux_follows_from_the_stored_terms(built):
    p = built.product()
    metres_a_year, moles_per_m3_uatm = p["transfer_velocity"] * 87.66, p["solubility"] * 1e-3
    expected = metres_a_year * moles_per_m3_uatm * (p["air_fco2"] - p["fco2"]) * (1 - p["ice"])
    np.testing.assert_allclose(p["co2_flux"], expected, rtol=1e-4, atol=1e-6)
    totals = (p["co2_flux"] * p["cell_area"]).sum(["lat", "lon"]) * 12.011e-15
    np.testing.assert_allclose(built.json("metrics.json")["monthly"]["flux"]["Global"], totals, rtol=1e-5)

    trained = p.sel(time=slice(None, "2019-12"))
    open_water = ((1 - trained["ice"]) * trained["cell_area"]).fillna(0)
    assert float(trained["transfer_velocity"].weighted(open_water).mean()) == pytest.approx(16.5, abs=1e-3)


def test_flags_and_counts(built):
    product = built.product()
    assert list(product["time"][product["beyond_observations"] == 1].dt.month) == [1, 2, 3, 4, 5, 6, 7]
    dark = (
        xr.load_dataset(built.folder / "fields.nc")["chl"].isel(time=slice(-1)).isnull()
        & product["fco2"].notnull()
    )
    assert dark.sum() > 1000
    assert (((product["driver_from_climatology"] & FLAG_BITS["chl"]) > 0) == dark).all()
    assert int(product["observation_count"].sum()) == len(pd.read_parquet(built.folder / "ships.parquet"))


def test_validation_is_withheld_and_calibrated(built):
    rows = pd.read_parquet(built.file("validation.parquet"))
    error = rows["predicted"] - rows["observed"]
    assert (rows["fold"] == rows["time"].dt.year % 4).all()
    assert built.json("metrics.json")["skill"]["all"]["rmse"] == pytest.approx(np.sqrt((error**2).mean()))
    assert (error.abs() <= rows["uncertainty"]).mean() == pytest.approx(0.68, abs=0.06)


def test_version_conforms_to_cf_and_says_it_is_simulated(built, tmp_path):
    assert cf_complaints(built.product(), tmp_path) == []
    assert built.product().attrs["simulated"] == "true"
    assert built.json("manifest.json")["simulated"]
    assert "simulated" in built.file("report.html").read_text().lower()


def test_nothing_new_publishes_nothing(job):
    job.edit_ships(lambda ships: ships.assign(ship="same samples, saved again"))
    assert not job.run("2020-07").published
    assert len(oc.versions(job.store, "surface")) == 1


def test_a_further_month_equals_a_full_build(job):
    assert job.run().summary.endswith("months: 1 new; model reused")
    stepwise = job.product()
    shutil.rmtree(job.store)
    job.run()
    assert_same_values(stepwise, job.product())


def test_only_new_and_revised_months_are_computed(job):
    before = job.product()

    def revise(fields):
        fields["sst"].loc["2019-11-01"] += 0.5

    job.edit_fields(revise)
    job.run()
    assert job.json("metrics.json")["changes"] == {"new": ["2020-08"], "revised": ["2019-11"], "dropped": []}
    report = job.file("report.html").read_text()
    assert "Months new: 2020-08." in report and "Months revised: 2019-11." in report
    after = job.product().sel(time=before["time"])
    assert_same_values(after.drop_sel(time="2019-11-01"), before.drop_sel(time="2019-11-01"))
    assert float((after["sst"] - before["sst"]).sel(time="2019-11-01").mean()) == pytest.approx(0.5, abs=1e-4)


def test_another_sst_record_retrains(job):
    def replace(fields):
        fields["sst"] += 0.3

    job.edit_fields(replace)
    assert job.run("2020-07").summary.endswith("67 revised; model trained")


def test_scrambling_a_year_retrains_and_leaves_its_withheld_predictions(job):
    before = pd.read_parquet(job.file("validation.parquet"))

    def scramble(ships):
        year = ships["time"].dt.year == 2017
        ships.loc[year, "fco2"] = np.random.default_rng(0).permutation(ships.loc[year, "fco2"])
        return ships

    job.edit_ships(scramble)
    with pytest.raises(PublicationError, match="Skill kept"):
        job.run("2020-07")
    edit_config(job.config, checks={"max_rmse_ratio": 10})
    assert job.run("2020-07").summary.endswith("model trained")
    after = pd.read_parquet(job.file("validation.parquet"))
    scrambled = before["time"].dt.year == 2017
    assert (after["predicted"] == before["predicted"])[scrambled].all()
    assert (after["predicted"] != before["predicted"])[~scrambled].mean() > 0.99


def test_an_implausible_month_is_not_published(job):
    def storm(fields):
        fields["wind_moment2"].loc["2020-08-01"] *= 10

    job.edit_fields(storm)
    with pytest.raises(PublicationError, match="Monthly global flux") as failure:
        job.run()
    assert Path(str(failure.value).split()[-1]).is_file()
    assert job.product().indexes["time"][-1] == pd.Timestamp("2020-07")


def test_a_month_without_drivers_is_refused(job):
    with pytest.raises(InputError, match="sst has no data for 2020-09"):
        job.run("2020-10")


def test_new_bottles_at_a_station_give_a_new_report(job):
    def months_compared(bottles):
        time = pd.date_range("2016-01", periods=bottles, freq="MS")
        measured = {"dic": 2000.0, "alkalinity": 2300.0, "temperature": 25.0, "salinity": 35.0}
        pd.DataFrame({"time": time, **measured}).to_parquet(job.folder / "station.parquet")
        assert job.run("2020-07").published
        return job.json("metrics.json")["stations"]["Pacific"]["dic"]["n"]

    edit_config(job.config, stations={"Pacific": {"url": "station.parquet", "lat": 12, "lon": -152}})
    assert [months_compared(2), months_compared(3)] == [2, 3]
    assert job.json("metrics.json")["changes"] == {"new": [], "revised": [], "dropped": []}
