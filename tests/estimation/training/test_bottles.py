import numpy as np
import PyCO2SYS
import pytest

from oceancarbon.errors import InputError
from oceancarbon.estimation.predictors import pressure_from_depth
from oceancarbon.estimation.training.bottles import plan_training, prepare_bottles, target
from oceancarbon.estimation.training.config import TrainingConfig


def config(**keys):
    return TrainingConfig(bottles={"url": "bottles.csv"}, **keys)


def test_a_cruise_is_never_split(bottles):
    assert bottles.groupby("cruise", observed=True)["fold"].nunique().max() == 1
    assert bottles.groupby("fold")["cruise"].nunique().tolist() == [20, 20, 20]


def test_pressure_stands_in_for_depth(cruises):
    table = cruises.assign(pressure=pressure_from_depth(cruises["depth"], cruises["lat"])).drop(
        columns="depth"
    )
    np.testing.assert_allclose(prepare_bottles(table, 3, 0)["depth"], cruises["depth"], atol=1e-3)


def test_a_table_without_cruises_is_refused(cruises):
    with pytest.raises(InputError, match="has no cruise"):
        prepare_bottles(cruises.drop(columns="cruise"), 3, 0)


@pytest.mark.parametrize(("scale", "option"), [("total", 1), ("seawater", 2)])
def test_laboratory_ph_is_brought_in_situ_as_pyco2sys_does(cruises, scale, option):
    table = cruises.iloc[::150].assign(ph_reported=7.7, ph_scale=scale, ph_temperature=25.0)
    expected = PyCO2SYS.sys(
        par1=table["alkalinity"].to_numpy(),
        par1_type=1,
        par2=7.7,
        par2_type=3,
        salinity=table["salinity"].to_numpy(),
        temperature=25,
        temperature_out=table["temperature"].to_numpy(),
        pressure_out=pressure_from_depth(table["depth"], table["lat"]),
        opt_pH_scale=option,
        opt_k_carbonic=10,
        opt_total_borate=2,
    )["pH_total_out"]
    np.testing.assert_allclose(prepare_bottles(table, 3, 0)["ph"], expected, atol=5e-6)


def test_ph_on_an_unknown_scale_is_not_scored(cruises):
    table = cruises.assign(ph_reported=7.7, ph_scale="NBS", ph_temperature=25.0)
    assert prepare_bottles(table, 3, 0)["ph"].isna().all()


def test_undated_bottles_train_neither_dic_nor_ph(cruises):
    undated = prepare_bottles(cruises.drop(columns="time"), 3, 0)
    assert np.isnan(target(undated, "ph")).all()
    assert list(plan_training(undated, config())["nn"]) == ["alkalinity", "oxygen"]


def test_the_default_plan_is_all_that_the_table_allows(bottles):
    plan = plan_training(bottles, config())
    assert plan["nn"] == {name: [7, 8, 15, 16] for name in ("alkalinity", "dic", "ph")} | {"oxygen": [8, 16]}


def test_ph_brings_the_alkalinity_equation_that_dates_it(bottles):
    assert plan_training(bottles, config(variables=["ph"], equations=[7]))["nn"] == {
        "alkalinity": [16],
        "ph": [7],
    }


@pytest.mark.parametrize(
    "keys",
    [{"variables": ["nitrate"]}, {"variables": ["dic"], "equations": [6, 7]}, {"regressions": {"dic": [6]}}],
)
def test_what_was_named_but_cannot_be_trained_is_refused(bottles, keys):
    with pytest.raises(InputError, match=r"needs 100 bottles with .*nitrate"):
        plan_training(bottles, config(**keys))
