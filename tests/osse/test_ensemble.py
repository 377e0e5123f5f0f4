import numpy as np
import pytest

from oceancarbon.osse import ensemble as ensemble_module
from oceancarbon.osse import member
from oceancarbon.osse.rehearsal import forecast
from oceancarbon.store.location import Store
from support.model_output import cesm
from support.osse import Job, tiny
from support.surface import cf_complaints

pytestmark = pytest.mark.slow
CHOICE = {"candidates": {"ship_winter": 2, "float_pfz": 1, "glider_saz": 2}, "budget": 2, "members": 1}


@pytest.fixture
def job(tmp_path):
    return Job(Store.at(tmp_path / "store"))


@pytest.fixture
def runs(monkeypatch):
    """The member and scenario of each reconstruction."""
    seen, run = [], member._Ocean.run

    def noted(self, name, *rest):
        seen.append((self._truth.member, name))
        return run(self, name, *rest)

    monkeypatch.setattr(member._Ocean, "run", noted)
    return seen


@pytest.fixture(scope="module")
def version(tmp_path_factory):
    config = tiny(members=4, keep_fields=1, choose=CHOICE, zone="PFZ", sweep={"saildrone.bias": [0, 20]})
    return Job(Store.at(tmp_path_factory.mktemp("store"))).version(config)


def test_the_product_conforms_to_cf(version, tmp_path):
    assert version[0]["rmse"].dims == ("scenario", "member")
    assert cf_complaints(version[0], tmp_path) == []


def test_kept_fields_give_the_scores_and_the_maps(version):
    product = version[0].sel(scenario="saildrone")
    error = (product["pco2"] - product["true_pco2"]).sel(kept_member=0)
    rmse = float((error**2).weighted(product["cell_area"]).mean()) ** 0.5
    assert rmse == pytest.approx(float(product["rmse"][0]), rel=0.01)
    assert np.median(abs(error.mean("time") - product["bias_map"].sel(member=0))) < 1e-3
    np.testing.assert_allclose(product["mean_bias_map"], product["bias_map"][1:].mean("member"), atol=1e-4)


def test_scenarios_are_paired_and_members_differ(version):
    rmse, bias = (version[0][name].to_pandas().T for name in ("rmse", "bias"))
    assert rmse["saildrone.bias=0"].equals(rmse["saildrone"])
    assert rmse["saildrone"].nunique() == 4
    assert (bias["saildrone.bias=20"] - bias["saildrone"]).between(10, 22).all()


def test_the_choice_is_scored_on_members_that_did_not_make_it(version):
    product, findings = version
    choice, rmse = findings.metrics["choice"], product["rmse_by_zone"].sel(zone="PFZ").to_pandas().T
    gain = rmse["ship_summer"] - rmse["chosen"]
    assert product["compared"].values.tolist() == [0, 1, 1, 1]
    assert choice["cost"] <= 2
    assert min(tried["rmse"] for tried in choice["tried"]) == pytest.approx(rmse["chosen"][0])
    assert choice["gain_on_choosing_members"] == pytest.approx(gain[0], abs=1e-5)
    assert choice["gain_on_other_members"]["mean"] == pytest.approx(gain[1:].mean(), abs=1e-5)
    assert "played no part" in findings.report.html()


def test_more_members_or_scenarios_cost_only_themselves(job, runs, monkeypatch):
    monkeypatch.setattr(ensemble_module, "BATCH", 2)
    few = job.ensemble(tiny(members=2)).gathered(job.store)
    runs.clear()
    more = job.ensemble(tiny(members=3)).gathered(job.store)
    assert runs == [(2, "ship_summer"), (2, "saildrone")]
    assert job.computed["gather"] == 1
    np.testing.assert_array_equal(more.by_zone["rmse"][:, :2], few.by_zone["rmse"])

    monkeypatch.setattr(ensemble_module, "BATCH", 50)
    at_once = job.ensemble(tiny(members=3)).gathered(job.store)
    np.testing.assert_allclose(at_once.averaged["mean_bias_map"], more.averaged["mean_bias_map"], atol=1e-5)
    runs.clear()
    job.ensemble(tiny(members=1, scenarios=["floats", "saildrone"]))
    assert runs == [(0, "floats")]


def test_a_failed_run_is_reported_and_tried_again(job, runs, monkeypatch):
    run = member._Ocean.run

    def failing(self, name, *rest):
        if (self._truth.member, name) == (1, "saildrone"):
            raise MemoryError("no room <here>")
        return run(self, name, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(member._Ocean, "run", failing)
        product, findings = job.version(tiny())
    assert product["failed"].values.tolist() == [[0, 0, 0], [0, 1, 0]]
    assert (product["rmse"].isnull() == product["failed"]).all()
    assert product["bias_map"].sel(scenario="saildrone", member=1).isnull().all()
    assert findings.metrics["failures"] == [
        {"member": 1, "scenario": "saildrone", "cause": "MemoryError: no room <here>"}
    ]
    assert findings.report.summary.startswith("1 of 3 members FAILED")
    assert "no room &lt;here&gt;" in findings.report.html()
    means = {row["scenario"]: row["mean"] for row in findings.metrics["ranking"]}
    assert means["ship_summer"] == pytest.approx(float(product["rmse"][0, [0, 2]].mean()))

    runs.clear()
    assert not job.ensemble(tiny()).failures
    assert runs == [(1, "saildrone")]


def test_an_ensemble_whose_vehicles_all_fall_silent_fails_its_check(job):
    silent = {"kind": "mooring", "lat": -45, "lon": 0, "failure": 1}
    settings = {
        "platforms": {"buoy": silent},
        "scenarios": {"silent": ["buoy"]},
        "checks": {"min_samples": 36},
    }
    _, findings = job.version(tiny(members=2, **settings))
    [check] = findings.report.checks
    assert not check.passed
    assert "2 of 2 members failed" in check.detail
    assert "samples, and a reconstruction needs 36" in check.detail


def test_members_of_a_curvilinear_model_count_once_and_a_broken_one_is_named(job, tmp_path):
    output = cesm(members=(1, 2, 3))
    output["HMXL"][2, 5, 3, 3] = np.nan
    output.to_netcdf(tmp_path / "cesm.nc")
    product, findings = job.version(
        tiny(
            truth={"kind": "model", "files": {"url": str(tmp_path / "cesm.nc")}},
            platforms={"fleet": {"kind": "float", "number": 5, "period": 30}},
            scenarios={"floats": ["fleet"]},
            members=5,
        )
    )
    assert product["bias_map"].dims == ("scenario", "member", "y", "x")
    assert product["replicate"].values.tolist() == [0, 1, 2, 0, 1]
    assert [(each["member"], "HMXL" in each["cause"]) for each in findings.metrics["failures"]] == [(2, True)]
    assert "leaves 2 independent trials" in findings.report.html()
    assert cf_complaints(product, tmp_path) == []


def test_decades_give_amplitude_and_phase_at_three_scales(job):
    config = tiny(
        truth={"kind": "global", "resolution": 10, "years": [2000, 2019]},
        platforms={"fleet": {"kind": "float", "number": 15, "period": 30, "wander": 400}},
        scenarios={"floats": ["fleet"]},
        method={"trials": 1, "folds": 2, "trees": 60},
        members=1,
    )
    scores = {
        name: values[0, 0, 0] for name, values in job.ensemble(config).gathered(job.store).by_zone.items()
    }
    assert scores["seasonal_phase"] > 0.8
    assert 0.5 < scores["seasonal_amplitude"] < 1.2
    for scale in ("interannual", "decadal"):
        assert 0.1 < scores[f"{scale}_phase"] < scores["seasonal_phase"]
        assert 0.2 < scores[f"{scale}_amplitude"] < 2


def test_the_forecast_of_storage_is_close(job, tmp_path):
    config = tiny(members=6, keep_fields=2)
    expected = forecast(config)
    job.ensemble(config)
    stored = sum(file.stat().st_size for file in (tmp_path / "store").rglob("*") if file.is_file())
    assert expected.runs == 12
    assert expected.core_hours == pytest.approx(6 * expected.member_seconds / 3600)
    assert expected.stored_bytes == pytest.approx(stored, rel=0.25)
