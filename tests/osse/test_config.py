import json
from pathlib import Path

import pytest
import yaml

from oceancarbon.errors import InputError
from oceancarbon.osse.config import OsseConfig
from oceancarbon.osse.demo import write_demo
from oceancarbon.osse.rehearsal import check_early
from oceancarbon.settings import load_config
from support.model_output import plain
from support.osse import TINY

EXAMPLES = Path(__file__).parents[2] / "examples"


def load(folder, **settings):
    (folder / "osse.yaml").write_text(yaml.safe_dump(TINY | settings, sort_keys=False))
    return load_config(folder / "osse.yaml", OsseConfig)


def test_the_examples_load_and_survive_json_that_sorts_keys(tmp_path):
    for path in (EXAMPLES / "osse-paper.yaml", EXAMPLES / "reference" / "osse.yaml", write_demo(tmp_path)):
        config = load_config(path, OsseConfig)
        assert config.baseline in ("ship_summer", "socat")
        assert (
            OsseConfig.model_validate_json(json.dumps(config.model_dump(mode="json"), sort_keys=True))
            == config
        )


def test_a_sweep_varies_what_a_scenario_adds_to_the_baseline(tmp_path):
    sweep = {"floats.number": [2, 5], "floats.float_pfz.noise": [11]}
    scenarios = load(tmp_path, scenarios="paper", sweep=sweep).all_scenarios()
    assert len(scenarios) == 12
    numbers = {name: platform.number for name, platform in scenarios["floats.number=5"].items()}
    assert numbers == {"float_pfz": 5, "float_saz": 5, "ship_summer": 1}
    assert [platform.noise for platform in scenarios["floats.float_pfz.noise=11"].values()] == [11, 0, 0]


MOORING = {"kind": "mooring", "lat": -45, "lon": 0}
CHOICE = {"candidates": {"float_saz": 2}, "budget": 2, "members": 1}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scenarios": ["saildron"]}, "did you mean 'saildrone'"),
        ({"scenarios": {"mine": ["flaot_saz"]}}, "no platform 'flaot_saz'; did you mean 'float_saz'"),
        ({"scenarios": {"mine": ["saildrone", "saildrone"]}}, "lists a platform twice"),
        ({"baseline": "floats"}, "no scenario 'floats'"),
        ({"sweep": {"period": [1]}}, "SCENARIO.SETTING"),
        ({"sweep": {"saildrone.perod": [1]}}, "did you mean 'period'"),
        ({"sweep": {"saildrone.noise": list(range(100))}}, "limits of 100 scenarios"),
        ({"members": 10**6}, "members.*10000"),
        ({"choose": CHOICE | {"budget": 1}}, "buys no candidate"),
        ({"choose": CHOICE | {"members": 2}}, "at least 2 more must score"),
        ({"choose": CHOICE | {"candidates": {"ship_summer": 1}}}, "in the baseline already"),
        ({"scenarios": {"lone": ["float_saz"]}, "checks": {"min_samples": 50}}, "'lone' has 3. samples"),
        ({"platforms": {"saildrone": MOORING | {"lat": -20}}}, "'saildrone'.*leaves the truth"),
        ({"sweep": {"saildrone.period": [1, 10]}}, "cannot show what faster sampling adds"),
        ({"sweep": {"ship_summer.dropout": [0.9]}}, "'ship_summer.dropout=0.9' has . samples"),
        ({"zone": "Arctic"}, "no zone 'Arctic'; choose from SAZ, PFZ"),
        ({"method": "zhong"}, "needs several years"),
    ],
)
def test_faults_are_named_before_any_member_runs(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        check_early(load(tmp_path, **settings))


def test_a_missing_driver_and_a_track_over_land_are_named(tmp_path):
    plain().to_netcdf(tmp_path / "whole.nc")
    plain().drop_vars("chl").to_netcdf(tmp_path / "no_chl.nc")
    settings = {"scenarios": {"one": ["buoy"]}, "platforms": {"buoy": MOORING | {"lat": -20, "lon": -60}}}
    with pytest.raises(InputError, match="lacks chl"):
        check_early(load(tmp_path, truth={"kind": "model", "files": {"url": "no_chl.nc"}}, **settings))
    with pytest.raises(InputError, match=r"'buoy'.*over land"):
        check_early(load(tmp_path, truth={"kind": "model", "files": {"url": "whole.nc"}}, **settings))
