import numpy as np
import pandas as pd
import pytest

import oceancarbon as oc
from oceancarbon.stations import columns
from oceancarbon.stations.demo import simulated_months
from oceancarbon.stations.methods import METHODS

NEW = ["dic", "dic_uncertainty", "dic_filled"]


@pytest.fixture
def frame():
    frame = simulated_months(months=60)
    return frame.assign(dic=frame["dic"].mask(frame.index % 7 == 3))


@pytest.mark.parametrize("method", METHODS)
def test_order_and_repeats_change_nothing(frame, method):
    before, clean = frame.copy(), oc.fill_gaps(frame, "dic", method)
    shuffled = pd.concat([frame, frame[:10]]).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(oc.fill_gaps(shuffled, "dic", method), clean.loc[shuffled.index])
    pd.testing.assert_frame_equal(frame, before)
    assert clean["dic"].mask(clean["dic_filled"]).equals(frame["dic"])
    assert clean["dic_uncertainty"].between(1, 30).equals(clean["dic_filled"])


@pytest.mark.parametrize("method", METHODS)
def test_degenerate_series_are_sound(frame, method):
    constant = oc.fill_gaps(frame.assign(dic=frame["dic"] * 0 + 2000.1, salinity=35.0), "dic", method)
    assert constant["dic"].to_numpy() == pytest.approx(2000.1, abs=1e-9)
    assert constant["dic_uncertainty"].max() < 1e-6

    two = oc.fill_gaps(frame.assign(dic=pd.Series({20: 2000.0, 21: 2010.0})), "dic", method)
    assert two["dic"].between(1990, 2020).all()
    assert two["dic_uncertainty"].min() > 2

    winterless = oc.fill_gaps(frame.assign(dic=frame["dic"].mask(frame["time"].dt.month == 1)), "dic", method)
    assert (winterless["dic"] - frame["dic"]).abs().max() < 40


@pytest.mark.parametrize("method", METHODS)
def test_irregular_times(frame, method):
    hours = np.random.default_rng(0).integers(0, 600, 60)
    result = oc.fill_gaps(frame.assign(time=frame["time"] + pd.to_timedelta(hours, "h")), "dic", method)
    assert (result["dic"] - simulated_months(months=60)["dic"]).abs().max() < 35


def test_a_line_runs_through_real_dates_unless_the_series_is_monthly():
    days = pd.DataFrame({"time": ["2001-01-01", "2001-01-02", "2001-01-11"], "x": [0, None, 10]})
    months = days.assign(time=["2001-01-31", "2001-02-28", "2001-03-31"])
    assert [oc.fill_gaps(table, "x", "linear")["x"][1] for table in (days, months)] == pytest.approx([1, 5])


def test_other_spellings_of_a_table_give_the_same(frame):
    clean = oc.fill_gaps(frame, "dic")[NEW].to_numpy(float)
    for table in (
        frame.set_index("time").rename_axis(None),
        frame.rename(columns={"time": "Date", "dic": "TCO2", "temperature": "SST", "salinity": "Sal"}),
        frame.drop(columns="time").assign(year=frame["time"].dt.year, month=frame["time"].dt.month),
        frame.assign(time=frame["time"].dt.tz_localize("UTC"), dic=frame["dic"].astype("Float64")),
        frame.fillna(-999),
        frame.assign(dic=frame["dic"].fillna(1500), dic_flag=np.where(frame["dic"].isna(), 4, 2)),
        frame.assign(dic=frame["dic"] / 1000).rename(columns={"dic": "DIC [mmol/kg]"}),
        oc.fill_gaps(frame, "dic", "linear"),
    ):
        np.testing.assert_allclose(oc.fill_gaps(table, "dic")[NEW].to_numpy(float), clean, rtol=1e-7)


def test_a_column_filled_under_its_own_heading_keeps_its_unit(frame):
    heading = "DIC [mmol/kg]"
    result = oc.fill_gaps(frame.assign(dic=frame["dic"] / 1000).rename(columns={"dic": heading}), heading)
    np.testing.assert_allclose(1000 * result[heading], oc.fill_gaps(frame, "dic")["dic"])


@pytest.mark.parametrize("values", [[-8, -9, None, -11], [98, 99, None, 101], [2e9, 3e9, None, 5e9]])
def test_values_that_look_like_marks_are_kept(values):
    table = pd.DataFrame({"time": pd.date_range("2001", periods=4), "x": values})
    assert list(oc.fill_gaps(table, "x", "linear")["x_filled"]) == [False, False, True, False]


@pytest.mark.parametrize(("mark", "largest"), [(-9, 25), (-99, 300), (-999, 2500)])
def test_a_mark_is_no_value_of_a_wide_series_that_starts_near_zero(mark, largest):
    table = pd.DataFrame({"time": pd.date_range("2001", periods=4), "x": [-0.02, 2, mark, largest]})
    assert oc.fill_gaps(table, "x", "linear")["x"][2] == 1 + largest / 2


def test_a_concentration_is_not_filled_with_less_than_zero():
    table = pd.DataFrame({"time": pd.date_range("2001", periods=6), "nitrate": [9, -0.01, None, None, 0, 9]})
    assert list(oc.fill_gaps(table, "nitrate", "spline")["nitrate"]) == [9, -0.01, 0, 0, 0, 9]
    assert oc.fill_gaps(table.rename(columns={"nitrate": "x"}), "x", "spline")["x"].min() < -3


@pytest.mark.parametrize("zone", [None, "Europe/London", "Pacific/Auckland"])
@pytest.mark.parametrize(("start", "every"), [("2020-01", "D"), ("2020-07", "D"), ("2001-01", "MS")])
def test_added_rows_keep_the_index_and_its_zone_through_summer_time(zone, start, every):
    whole = pd.DataFrame({"x": np.arange(220.0)}, pd.date_range(start, periods=220, freq=every, tz=zone))
    result = oc.fill_gaps(whole.drop(whole.index[[30, 200]]).rename_axis("when"), "x", "linear")
    assert (result.index.name, str(result.index.tz)) == ("when", str(zone))
    assert list(result.index) == list(whole.index)
    assert result["x"].to_numpy() == pytest.approx(whole["x"].to_numpy())


def test_a_column_of_pressure_can_be_filled():
    table = pd.DataFrame({"time": pd.date_range("2001", periods=3, freq="h"), "pressure": [100, None, 180]})
    assert oc.fill_gaps(table, "pressure", "linear")["pressure"][1] == 140


def test_absent_rows_are_the_gaps_of_a_series_without_empty_cells(frame):
    result = oc.fill_gaps(frame.dropna()[:-1], "dic", covariates=[])
    expected = oc.fill_gaps(frame[:-2], "dic", covariates=[])
    pd.testing.assert_frame_equal(result[["time", *NEW]], expected[["time", *NEW]], check_dtype=False)
    assert len(oc.fill_gaps(frame.drop(5), "dic")) == 59
    assert len(oc.fill_gaps(frame.drop(5), "dic", step="month")) == 60


def test_gridded_columns_stand_in_with_their_error(frame):
    bare = frame.assign(salinity=frame["salinity"].where(frame["dic"].notna()))
    gridded = bare.assign(salinity_gridded=frame["salinity"] + np.random.default_rng(0).normal(0.5, 0.04, 60))
    known, stood_in, unknown = (oc.fill_gaps(table, "dic") for table in (frame, gridded, bare))
    assert (
        known["dic_uncertainty"].mean()
        < stood_in["dic_uncertainty"].mean()
        < unknown["dic_uncertainty"].mean()
    )
    assert (stood_in["dic"] - known["dic"]).abs().max() < 6


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame[2:4], {}, "observed at 1 distinct times"),
        (lambda frame: frame[:0], {"step": "month"}, "observed at 0 distinct times"),
        (lambda frame: frame.drop(columns="time"), {}, "no time or date"),
        (lambda frame: frame.assign(year=frame.pop("time").dt.year), {}, "only dates are years"),
        (lambda frame: frame.drop(columns="dic"), {}, "no single column is called 'dic'"),
        (lambda frame: frame.assign(time=frame["time"].mask(frame.index == 4)), {}, "row 5 has no date"),
        (lambda frame: frame.assign(dic="high"), {}, "not a number"),
        (
            lambda frame: pd.concat([frame.assign(site="A"), frame.assign(site="B")]),
            {},
            "one station at a time",
        ),
        (lambda frame: pd.concat([frame.assign(depth=5), frame.assign(depth=500)]), {}, "several depths"),
        (lambda frame: frame[["time", "dic"]], {"method": "mice"}, "needs covariates"),
        (lambda frame: frame, {"method": "cubic"}, "choose from auto"),
        (lambda frame: frame, {"step": "week"}, "use month or day"),
        (lambda frame: frame["dic"], {}, "takes a DataFrame"),
    ],
)
def test_mistakes_are_named(frame, change, options, message):
    with pytest.raises(oc.InputError, match=message):
        oc.fill_gaps(change(frame), "dic", **options)


def test_rows_are_limited(frame, monkeypatch):
    monkeypatch.setattr(columns, "MAX_ROWS", 1000)
    with pytest.raises(oc.InputError, match="limit is 1,000"):
        oc.fill_gaps(frame, "dic", step="day")
