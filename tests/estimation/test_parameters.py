import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import oceancarbon as oc
from oceancarbon.estimation.parameters import ParameterSet
from support.made_up_parameters import parameter_set

DATA = {
    "lon": [-30, 200],
    "lat": 20,
    "depth": 500,
    "salinity": 35,
    "temperature": 9,
    "oxygen": 190,
    "year": 2025,
}


@pytest.fixture(scope="module")
def made_up():
    return parameter_set("calculated")


@pytest.fixture
def folder(made_up, tmp_path):
    made_up.save(tmp_path / "set")
    return tmp_path / "set"


def results(parameters):
    networks = oc.estimate(DATA, ["dic", "ph"], [7, 8], parameters=parameters, precision="float64")
    regressions = oc.estimate(DATA, "dic", method="lir", parameters=parameters)
    return pd.DataFrame(networks | regressions)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 0), (np.float32, 2e-7)])
def test_a_set_survives_saving_at_a_url(made_up, dtype, tolerance):
    url = f"memory://parameters/{dtype.__name__}"
    made_up.save(url, dtype)
    np.testing.assert_allclose(results(url), results(made_up), tolerance)


def test_a_set_may_hold_only_some_networks(made_up, tmp_path):
    replace(made_up, networks={("dic", 8): made_up.networks["dic", 8]}).save(tmp_path)
    assert list(ParameterSet.load(tmp_path).networks) == [("dic", 8)]
    assert oc.estimate(DATA, "dic", parameters=tmp_path)["dic_equation"].tolist() == [8, 8]


def test_equal_sets_give_equal_bytes(made_up):
    assert made_up.to_files() == parameter_set("calculated").to_files()


def test_a_folder_saved_anew_is_read_anew_and_named_differently(made_up, folder):
    before = oc.estimate(DATA, "dic", parameters=folder)
    replace(made_up, anthropogenic=replace(made_up.anthropogenic, growth_rate=0.0)).save(folder)
    after = oc.estimate(DATA, "dic", parameters=folder)
    assert before["dic_estimate"] - after["dic_estimate"] == pytest.approx(40 * np.expm1(0.02 * 23))
    assert before.attrs["parameters"].startswith("made up (")
    assert before.attrs["parameters"] != after.attrs["parameters"]


@pytest.mark.parametrize("name", ["networks.npz", "lir_DIC.npz"])
def test_a_truncated_file_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-100])
    with pytest.raises(oc.InputError, match=f"{name} .* differs from its checksum"):
        results(folder)


@pytest.mark.parametrize(
    ("manifest", "message"), [("{", "damaged"), ("[]", "damaged"), (json.dumps({"format": 99}), "upgrade")]
)
def test_a_bad_manifest_is_refused(folder, manifest, message):
    (folder / "parameters.json").write_text(manifest)
    with pytest.raises(oc.InputError, match=message):
        results(folder)


def test_a_trained_set_without_its_manifest_is_not_taken_for_espers(folder):
    (folder / "parameters.json").unlink()
    with pytest.raises(oc.InputError, match=r"no parameters\.json"):
        results(folder)


def test_a_misspelt_name_lists_the_choices():
    with pytest.raises(oc.InputError, match="'bundled', 'esper' or a folder"):
        results("bundeld")
