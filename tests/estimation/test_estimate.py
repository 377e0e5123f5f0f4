"""The behaviour of `oc.estimate`, on made-up parameters."""

from unittest import mock

import dask
import numpy as np
import pandas as pd
import PyCO2SYS
import pytest
import xarray as xr
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import oceancarbon as oc
from oceancarbon.estimation import evaluation, predictors
from oceancarbon.estimation.outputs import Flag
from oceancarbon.estimation.regions import in_atlantic
from support import made_up_parameters as made_up

PARAMETERS = made_up.parameter_set()
PREDICTORS = ["temperature", "oxygen", "nitrate", "silicate"]


def estimate(data, variables="dic", equations=None, method="nn", **options):
    return oc.estimate(data, variables, equations, method, options.pop("parameters", PARAMETERS), **options)


@pytest.fixture
def bottles():
    ranges = {
        "lon": (0, 360),
        "lat": (-70, 80),
        "depth": (0, 4000),
        "year": (1990, 2020),
        "salinity": (33, 37),
    }
    ranges |= {"temperature": (1, 15), "oxygen": (150, 250), "nitrate": (1, 40), "silicate": (1, 150)}
    random = np.random.default_rng(0)
    columns = {name: random.uniform(*limits, 40) for name, limits in ranges.items()}
    return pd.DataFrame(columns, index=[f"bottle {number}" for number in range(40)])


def test_a_dataframe_gives_a_dataframe_on_its_index_and_is_left_alone(bottles):
    bottles.loc["bottle 3", "oxygen"] = -999
    before = bottles.copy()
    result = estimate(bottles)
    assert list(result) == ["dic_estimate", "dic_uncertainty", "dic_equation", "dic_flag"]
    assert result.index.equals(bottles.index)
    assert result.attrs["parameters"] == "made up"
    assert list(estimate(bottles, "TA", 7)) == [
        "alkalinity_eq7",
        "alkalinity_eq7_uncertainty",
        "alkalinity_eq7_flag",
    ]
    pd.testing.assert_frame_equal(bottles, before)


def test_a_mapping_broadcasts_and_gives_a_mapping(bottles):
    row = bottles.iloc[0].to_dict()
    result = estimate(row | {"lat": [[row["lat"]], [0]], "depth": [row["depth"], 5, 10]})
    assert isinstance(result, dict)
    assert result.attrs["parameters"] == "made up"
    assert result["dic_estimate"].shape == (2, 3)
    assert (
        result["dic_estimate"][0, 0]
        == estimate(row)["dic_estimate"]
        == estimate(bottles).dic_estimate.iloc[0]
    )


def test_no_rows_give_no_rows(bottles):
    assert estimate(bottles.iloc[:0], ["dic", "ph"]).shape == (0, 8)


def test_a_lazy_dataset_stays_lazy_and_equals_its_table():
    coords = {"time": pd.to_datetime(["2001-03-01", "2020-09-01"]), "depth": [5, 900], "lat": [-41, 0, 65]}
    salinity = xr.DataArray(np.linspace(33, 36, 24).reshape(2, 2, 3, 2), coords | {"lon": [-170, -20]})
    grid = xr.Dataset({"salinity": salinity.where(salinity < 35.7), "temperature": 50 - salinity})

    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        lazy = estimate(grid.chunk(time=1, lat=2), ["dic", "ph"])
    assert lazy.dic_estimate.chunks == grid.chunk(time=1, lat=2).salinity.chunks
    assert (lazy.dic_equation.dtype, lazy.ph_flag.dtype) == (np.int8, np.int8)
    assert lazy.dic_uncertainty.attrs["units"] == "umol kg-1"
    assert lazy.dic_estimate.attrs["parameters"] == lazy.attrs["parameters"] == "made up"
    xr.testing.assert_identical(lazy.compute(), estimate(grid, ["dic", "ph"]))
    table = estimate(grid.to_dataframe().reset_index(), ["dic", "ph"])
    np.testing.assert_array_equal(lazy.to_dataframe(), table)


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize(("variables", "method"), [(["dic", "ph"], "nn"), (["dic"], "mixed")])
def test_a_row_does_not_depend_on_the_others(bottles, monkeypatch, precision, variables, method):
    bottles = bottles.mask(np.random.default_rng(1).random(bottles.shape) < 0.08)
    options = {"method": method, "precision": precision, "measurement_uncertainty": {"oxygen": 9}}
    together = estimate(bottles, variables, **options)
    assert together.dic_equation.nunique() > 2
    pd.testing.assert_frame_equal(
        estimate(bottles[::-1], variables, **options)[::-1], together, check_exact=True
    )
    monkeypatch.setattr(evaluation, "BLOCK_ROWS", 1)
    pd.testing.assert_frame_equal(estimate(bottles, variables, **options), together, check_exact=True)


@pytest.mark.parametrize(
    ("missing", "network", "regression"),
    [
        ([], 1, 7),
        (["nitrate", "silicate"], 7, 7),
        (["oxygen"], 2, 8),
        (["temperature"], 10, 16),
        (PREDICTORS, 16, 16),
    ],
)
def test_each_row_gets_the_fullest_equation_that_data_and_parameters_allow(
    bottles, missing, network, regression
):
    gappy = bottles.copy()
    gappy.loc["bottle 5", missing] = np.nan
    for method, equation in {"nn": network, "lir": regression}.items():
        row = estimate(gappy, method=method).loc["bottle 5"]
        assert row.dic_equation == equation
        assert (
            row.dic_estimate
            == estimate(bottles, "dic", equation, method).loc["bottle 5", f"dic_eq{equation}"]
        )
        assert set(estimate(bottles.drop(columns=missing), method=method).dic_equation) == {equation}
    assert estimate(gappy).dic_uncertainty["bottle 5"] == pytest.approx(network)


@pytest.mark.parametrize("name", ["lon", "lat", "depth", "salinity", "year"])
@pytest.mark.parametrize(
    ("gap", "flag"), [(np.nan, 0), (-999, Flag.INPUT_REJECTED), (np.inf, Flag.INPUT_REJECTED)]
)
def test_a_row_without_an_essential_input_has_no_estimate(bottles, name, gap, flag):
    bottles.loc["bottle 0", name] = gap
    np.testing.assert_array_equal(estimate(bottles, ["dic", "ph"]).iloc[0], [np.nan, np.nan, 0, flag] * 2)


@pytest.mark.parametrize("name", PREDICTORS)
@pytest.mark.parametrize("fill", [-9, -9.99, -99, -999, -1e10, 999, 999.9, 9999, 99999, 9.96921e36])
def test_a_fill_value_counts_as_missing_and_is_flagged(bottles, name, fill):
    filled, missing = (estimate(bottles.assign(**{name: value})) for value in (fill, np.nan))
    pd.testing.assert_frame_equal(filled, missing.assign(dic_flag=np.int8(Flag.INPUT_REJECTED)))


def test_a_fill_value_does_not_flag_an_equation_that_ignores_it(bottles):
    result = estimate(bottles.assign(nitrate=np.float32(99.99)), "dic", [1, 7])
    assert (set(result.dic_eq1_flag), set(result.dic_eq7_flag)) == ({Flag.INPUT_REJECTED}, {0})


def test_extrapolation_and_late_dates_are_flagged_but_estimated(bottles):
    rows = bottles.iloc[:5].assign(salinity=[35, 25, 35, 35, 25], year=[2024.9, 2020, 2025, 2020, 2040])
    rows = rows.assign(depth=[10, 10, 10, 6500, 10])
    for method in ("nn", "lir"):
        result = estimate(rows, ["dic", "alkalinity"], method=method)
        assert result.dic_flag.tolist() == [0, 1, 2, 1, 3]
        assert result.alkalinity_flag.tolist() == [0, 1, 0, 1, 1]
        assert result.notna().all(axis=None)


@pytest.mark.parametrize("variable", ["dic", "ph"])
def test_what_grows_after_the_last_valid_year_counts_as_uncertain(bottles, variable):
    last, late = (estimate(bottles, variable, year=year) for year in (2025 - 1e-9, 2060))
    growth = late[f"{variable}_estimate"] - last[f"{variable}_estimate"]
    stated = last[f"{variable}_uncertainty"]
    assert growth.abs().max() > 0.1 * stated.median()
    np.testing.assert_allclose(late[f"{variable}_uncertainty"], np.hypot(stated, growth), rtol=1e-6)


@pytest.mark.parametrize("holder", [pd.DataFrame, dict, lambda table: table.to_xarray().chunk(index=9)])
def test_oxygen_that_may_be_per_litre_needs_its_unit(bottles, holder):
    low = bottles.assign(oxygen=bottles.oxygen / 44.6596 * 1.027)
    low.loc["bottle 3", "oxygen"] = 999
    with pytest.raises(oc.InputError, match=r'units=\{"oxygen": "ml/l"\}'):
        estimate(holder(low))
    converted = np.asarray(estimate(holder(low), units={"oxygen": "ml/l"})["dic_estimate"])
    np.testing.assert_allclose(converted[4:], estimate(bottles).dic_estimate[4:], atol=0.1)
    anoxic = np.asarray(estimate(holder(low), units={"oxygen": "umol/kg"})["dic_estimate"])
    np.testing.assert_array_equal(anoxic, estimate(pd.concat([low, bottles])).dic_estimate[:40])


def test_a_floats_adjusted_oxygen_is_preferred(bottles):
    argo = bottles.drop(columns="oxygen").assign(DOXY=bottles.oxygen - 15, DOXY_ADJUSTED=bottles.oxygen)
    pd.testing.assert_frame_equal(estimate(argo), estimate(bottles))


def test_options_settle_a_dataframes_dates_and_headings(bottles):
    typed = bottles.drop(columns="year").rename(columns={"salinity": "Salz"}).assign(date="02/07/2015")
    result = estimate(typed, columns={"salinity": "Salz"}, date_order="dmy")
    np.testing.assert_allclose(result, estimate(bottles, year=2015 + 182 / 365))


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(5, 40), st.integers(2, 40), st.randoms())
def test_results_do_not_depend_on_chunks_blocks_or_order(bottles, chunk, block, random):
    order = random.sample(range(40), 40)
    whole = estimate(bottles, ["dic", "ph"]).iloc[order]
    with mock.patch.object(evaluation, "BLOCK_ROWS", block):
        lazy = estimate(bottles.iloc[order].to_xarray().chunk(index=chunk), ["dic", "ph"])
        np.testing.assert_array_equal(lazy.compute().to_dataframe()[list(whole)], whole)


def test_dic_needs_a_date_and_grows_by_the_sets_own_rate(bottles):
    undated = bottles.drop(columns="year")
    with pytest.raises(oc.InputError, match=r"need a date.*year=2002"):
        estimate(undated)
    assert estimate(undated, "alkalinity").notna().all(axis=None)
    gain = estimate(bottles).dic_estimate - estimate(undated, year=2002).dic_estimate
    np.testing.assert_allclose(gain, 40 * np.expm1(0.02 * (bottles.year - 2002)), 0, 1e-10)
    pd.testing.assert_frame_equal(estimate(bottles, year=2015.5), estimate(bottles.assign(year=2015.5)))


def test_dated_ph_is_that_of_water_with_the_added_carbon(bottles):
    reference = estimate(bottles, ["ph", "alkalinity"], [7, 16], year=2002)
    water = {
        "par1": reference.alkalinity_eq16.to_numpy(),
        "par1_type": 1,
        "opt_k_carbonic": 10,
        "opt_total_borate": 2,
    }
    water |= {name: bottles[name].to_numpy() for name in ("salinity", "temperature")}
    water["pressure"] = predictors.pressure_from_depth(bottles.depth, bottles.lat)
    dic = PyCO2SYS.sys(par2=reference.ph_eq7.to_numpy(), par2_type=3, **water)["dic"]
    expected = PyCO2SYS.sys(par2=dic + 40 * np.expm1(0.02 * 20), par2_type=2, **water)["pH"]
    np.testing.assert_allclose(estimate(bottles, "ph", 7, year=2022).ph_eq7, expected, 0, 1e-6)


def test_ph_is_converted_once_and_only_if_the_set_gives_the_other_kind(bottles):
    calculated = made_up.parameter_set("calculated")
    own = estimate(bottles, "ph").ph_estimate
    np.testing.assert_array_equal(
        estimate(bottles, "ph", parameters=calculated, ph="calculated").ph_estimate, own
    )
    np.testing.assert_allclose(
        estimate(bottles, "ph", parameters=calculated).ph_estimate, 1.0404 * own - 0.3168
    )
    np.testing.assert_allclose(estimate(bottles, "ph", ph="calculated").ph_estimate, (own + 0.3168) / 1.0404)


def test_regressions_follow_their_formula_and_show_their_coefficients(bottles):
    bottles.loc["bottle 0", "oxygen"] = np.nan
    result = estimate(bottles, method="lir", year=2002, coefficients=True)
    position = bottles.lon, bottles.lat, bottles.depth
    intercept = made_up.intercept("dic", *position, in_atlantic(*position[:2]))
    theta = predictors.derive(bottles)["theta"]
    saturation = predictors.oxygen_utilisation(bottles.salinity, theta, 0) * 44.64 / 44.6596
    expected = intercept + 2 * bottles.salinity - 1.5 * theta + 0.25 * (saturation - bottles.oxygen).fillna(0)
    np.testing.assert_allclose(result.dic_estimate, expected, 1e-13)
    np.testing.assert_allclose(result.dic_intercept, intercept, 1e-13)
    np.testing.assert_allclose(result.dic_coefficient_aou, [0] + [0.25] * 39)
    assert list(estimate(bottles, "dic", 16, "lir", coefficients=True))[3:] == [
        "dic_eq16_intercept",
        "dic_eq16_coefficient_salinity",
    ]


def test_regressions_carry_the_users_uncertainty_above_the_default(bottles):
    own = {"oxygen": 20, "salinity": 0.001, "temperature": np.r_[np.nan, -999, 9999, np.ones(37)]}
    result = estimate(bottles, method="lir", measurement_uncertainty=own)
    variance = 7.5**2 + 0.25**2 * (20**2 - (0.01 * bottles.oxygen) ** 2)
    variance.iloc[3:] += 1.5**2 * (1 - 0.003**2)
    np.testing.assert_allclose(result.dic_uncertainty, np.sqrt(variance))


def test_mixed_is_the_mean_estimate_with_the_smaller_uncertainty(bottles):
    networks, regressions, mixed = (
        estimate(bottles, "dic", [7, 8], method) for method in ("nn", "lir", "mixed")
    )
    np.testing.assert_allclose(mixed.dic_eq7, (networks.dic_eq7 + regressions.dic_eq7) / 2)
    np.testing.assert_allclose(mixed[["dic_eq7_uncertainty", "dic_eq8_uncertainty"]], [[7, 7.5]] * 40)


def test_an_equation_whose_column_is_absent_gives_nan_with_a_warning(bottles):
    with pytest.warns(UserWarning, match="no temperature"):
        result = estimate(bottles.drop(columns="temperature"), "ph", [8, 16])
    assert result.ph_eq8.isna().all()
    np.testing.assert_array_equal(result.ph_eq16, estimate(bottles.assign(temperature=10), "ph", 16).ph_eq16)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variables": "pco2"}, "'pco2' cannot be estimated"),
        ({"variables": []}, "no variable"),
        ({"equations": [0]}, "1 to 16"),
        ({"equations": 7.5}, "1 to 16"),
        ({"method": "forest"}, "nn, lir, mixed"),
        ({"precision": "half"}, "float32, float64"),
        ({"ph": True}, "measured, calculated"),
        ({"year": 21}, "decimal year"),
        ({"coefficients": True}, "use method 'lir'"),
        ({"method": "lir", "equations": 1}, "only equations 7, 8, 16 of dic.*'esper'.*oceancarbon train"),
        ({"method": "mixed", "variables": "ph"}, "no equations of ph"),
        ({"measurement_uncertainty": {"oxygne": 1}}, "no predictor"),
        ({"measurement_uncertainty": {"oxygen": -1}}, "0 or more"),
        ({"measurement_uncertainty": {"oxygen": "sigma"}}, "'sigma', which the data lack"),
        ({"measurement_uncertainty": {"oxygen": [1, 2]}}, "shapes do not fit"),
    ],
)
def test_a_bad_request_names_its_remedy(bottles, options, message):
    with pytest.raises(oc.InputError, match=message):
        estimate(bottles, **options)
