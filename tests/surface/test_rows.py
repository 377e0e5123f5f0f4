"""Choosing observations, and reading their own drivers."""

import numpy as np
import pandas as pd
import pytest

from oceancarbon.errors import InputError
from oceancarbon.readers.socat import read_observations
from oceancarbon.surface.config import ObservationSource
from oceancarbon.surface.drivers import DriverYear
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.rows import check_own_drivers, select_observations

TABLE = """year,month,lat,lon,fco2,ship_sst,ln_mld
2001,12,5,205,301,21,3.1
2002,1,5,205,302,22,3.2
2002,1,15,205,303,23,
2002,2,-45,205,304,24,3.4
2002,3,5,205,305,,3.5
2002,4,5,205,306,26,3.6
"""


@pytest.fixture
def select(tmp_path):
    elevation = np.full((18, 36), -4000.0)
    elevation[4] = -200
    geography = Geography.from_maps(elevation, None)

    def run(text=TABLE, **settings):
        (file := tmp_path / "ships.csv").write_text(text)
        table = read_observations(file, 10)
        table["cell"] = geography.cell_of(table["lat"].to_numpy(), table["lon"].to_numpy())
        return select_observations(table, ObservationSource(source="ships", **settings), [file], geography)

    return run


def test_period_and_depth(select):
    assert list(select(first="2002-01", last="2002-03", deeper_than=200)["fco2"]) == [302, 303, 305]


def test_own_drivers_follow_their_rows(select):
    own = {"sst": "ship_sst", "mld": "ln_mld"}
    rows = select(own_drivers=own)
    assert list(rows["own_sst"]) == list(rows["fco2"] - 280) == [21, 22, 23, 24, 26]
    assert list(select(own_drivers=own, required=["mld"])["fco2"]) == [301, 302, 304, 306]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"first": "2010-01"}, "No observation of ships is left"),
        ({"own_drivers": {"mld": "log_mld"}}, "no numbers named 'log_mld'.*ln_mld"),
        (
            {"own_drivers": {"mld": "ln_mld"}, "text": TABLE + "2002,4,6,206,307,27,3.7\n"},
            "repeats a cell and month",
        ),
    ],
)
def test_mistakes_are_named(select, settings, message):
    with pytest.raises(InputError, match=message):
        select(**settings)


def test_an_own_driver_in_another_unit_is_refused():
    log_mld = np.random.default_rng(0).normal(3.6, 0.5, (12, 200))
    drivers = DriverYear({"mld": log_mld}, None, None)
    rows = pd.DataFrame({"time": pd.Timestamp("2002-03"), "cell": np.arange(200)})
    check_own_drivers(rows.assign(own_mld=log_mld[2] + 0.1), drivers)
    with pytest.raises(InputError, match="natural logarithms"):
        check_own_drivers(rows.assign(own_mld=np.exp(log_mld[2])), drivers)
