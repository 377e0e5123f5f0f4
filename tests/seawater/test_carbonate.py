import itertools

import dask
import numpy as np
import pandas as pd
import PyCO2SYS
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import oceancarbon as oc
from oceancarbon.seawater.block import SIZE
from oceancarbon.seawater.carbonate import RESULTS, ph_after_adding_dic, total_scale_ph

PEER_NAMES = {
    "alkalinity": "alkalinity",
    "dic": "dic",
    "ph": "pH",
    "pco2": "pCO2",
    "fco2": "fCO2",
    "co2": "CO2",
    "bicarbonate": "HCO3",
    "carbonate": "CO3",
    "omega_aragonite": "saturation_aragonite",
    "omega_calcite": "saturation_calcite",
    "revelle_factor": "revelle_factor",
}
PEER_TYPES = {"alkalinity": 1, "dic": 2, "ph": 3, "pco2": 4, "fco2": 5}
PAIRS = [pair for pair in itertools.combinations(PEER_TYPES, 2) if pair != ("pco2", "fco2")]
SURFACE = {"alkalinity": 2300.0, "dic": 2050.0, "temperature": 18.0, "salinity": 35.0}


def waters(count):
    """From rivers to brines, and from the surface to the trenches."""
    uniform = np.random.default_rng(0).uniform
    alkalinity = uniform(300, 4000, count)
    pair = {"alkalinity": alkalinity, "dic": alkalinity * uniform(0.5, 1.3, count)}
    ranges = {
        "temperature": (-2, 40),
        "salinity": (0, 45),
        "pressure": (0, 11000),
        "phosphate": (0, 6),
        "silicate": (0, 250),
    }
    return pair, {name: uniform(*limits, count) for name, limits in ranges.items()}


def peer(pair, conditions, **options):
    (first, par1), (second, par2) = pair.items()
    conditions = {("total_" if name.endswith("ate") else "") + name: x for name, x in conditions.items()}
    return PyCO2SYS.sys(par1, par2, PEER_TYPES[first], PEER_TYPES[second], **conditions, **options)


def assert_agrees(ours, theirs):
    np.testing.assert_allclose(ours["ph"], theirs["pH"], rtol=0, atol=1e-8, equal_nan=False)
    for name in RESULTS:
        np.testing.assert_allclose(ours[name], theirs[PEER_NAMES[name]], rtol=1e-7, err_msg=name)


@pytest.mark.parametrize("names", PAIRS)
def test_every_pair_matches_pyco2sys(names):
    pair, conditions = waters(SIZE + 50)
    solved = oc.carbonate(**pair, **conditions)
    pair = {name: solved[name] for name in names}
    assert_agrees(oc.carbonate(**pair, **conditions), peer(pair, conditions))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"constants": "mehrbach_dickson_millero1987"}, {"opt_k_carbonic": 4}),
        ({"boron": "lee2010"}, {"opt_total_borate": 2}),
        ({"fluoride": "perez_fraga1987"}, {"opt_k_fluoride": 2}),
    ],
)
def test_named_constants_match_pyco2sys(ours, theirs):
    pair, conditions = waters(200)
    assert_agrees(oc.carbonate(**pair, **conditions, **ours), peer(pair, conditions, **theirs))


@pytest.mark.parametrize("names", [("alkalinity", "dic"), ("alkalinity", "ph"), ("dic", "pco2")])
def test_uncertainties_match_pyco2sys(names):
    conditions = {"temperature": np.array([2.0, 25.0]), "salinity": 34.5, "pressure": 900, "silicate": 40}
    water = {"alkalinity": 2300.0, "dic": 2100.0, "ph": 7.9, "pco2": 500.0}
    sigma = {"alkalinity": 3.0, "dic": 2.0, "ph": 0.01, "pco2": 2.0}
    pair = {name: water[name] for name in names}
    common = {"temperature": 0.1, "salinity": 0.05}
    uncertainties = {name: sigma[name] for name in names} | common | {"silicate": 4}
    measured = {"par1": sigma[names[0]], "par2": sigma[names[1]], "total_silicate": 4} | common
    every = measured | PyCO2SYS.uncertainty_OEDG18
    into = {name: PEER_NAMES[name] for name in ("ph", "fco2", "dic", "omega_aragonite", "omega_calcite")}
    options = {"uncertainty_from": every, "uncertainty_into": list(into.values()), "opt_buffers_mode": 0}
    theirs = peer(pair, conditions, **options)
    for exact, sources in ((True, measured), (False, every)):
        ours = oc.carbonate(**pair, **conditions, uncertainties=uncertainties, exact_constants=exact)
        for name, peer_name in into.items():
            total = np.sqrt(
                sum(theirs[f"u_{peer_name}__{source.removesuffix('__f')}"] ** 2 for source in sources)
            )
            # PyCO2SYS differentiates with a step of 1e-4, and is no more exact than that.
            np.testing.assert_allclose(ours[f"{name}_uncertainty"], total, rtol=2e-4)


def test_adding_dic_matches_pyco2sys():
    pair, conditions = waters(SIZE + 50)
    del conditions["phosphate"], conditions["silicate"]
    options = {"opt_total_borate": 2, "opt_gas_constant": 1, "opt_buffers_mode": 0}
    dic = np.stack([pair["dic"], pair["dic"] - 20])
    before = peer(pair | {"dic": dic}, conditions, **options)["pH"]
    after = peer(pair | {"dic": dic + 45}, conditions, **options)["pH"]
    ours = ph_after_adding_dic(before, pair["alkalinity"], 45, **conditions)
    np.testing.assert_allclose(ours, after, rtol=0, atol=1e-8)


def test_adding_dic_takes_numbers_and_empty_arrays():
    assert ph_after_adding_dic(8.0, 2300, 0, 10, 35, 0) == pytest.approx(8.0, abs=1e-12)
    assert ph_after_adding_dic([8.0, 7.9], 2300, 0, 10, 35, 0) == pytest.approx([8.0, 7.9], abs=1e-12)
    assert ph_after_adding_dic(np.empty((3, 0)), np.empty(0), 0, 10, 35, 0).shape == (3, 0)


def test_scale_conversion_matches_pyco2sys():
    conditions = {"temperature": np.array([2.0, 25.0]), "salinity": 34.0}
    theirs = peer({"ph": 7.8, "dic": 2000}, conditions, opt_pH_scale=2)["pH_total"]
    np.testing.assert_allclose(total_scale_ph(7.8, **conditions), theirs, rtol=0, atol=1e-10)


@given(
    st.sampled_from(PAIRS),
    st.floats(500, 4000),
    st.floats(0.6, 1.2),
    st.fixed_dictionaries(
        {"temperature": st.floats(-2, 40), "salinity": st.floats(0, 45), "pressure": st.floats(0, 9000)}
    ),
)
def test_any_pair_of_results_leads_back_to_the_same_water(names, alkalinity, ratio, conditions):
    water = oc.carbonate(alkalinity=alkalinity, dic=alkalinity * ratio, **conditions, silicate=50)
    again = oc.carbonate(**{name: water[name] for name in names}, **conditions, silicate=50)
    assert again == pytest.approx(water, rel=1e-6)


@given(st.floats(10, 5e4), st.floats(10, 5e4), st.floats(-5, 50), st.floats(0, 60))
def test_extreme_water_is_solved(alkalinity, dic, temperature, salinity):
    conditions = {"temperature": temperature, "salinity": salinity}
    solved = oc.carbonate(alkalinity=alkalinity, dic=dic, **conditions)
    charge = solved["bicarbonate"] + 2 * solved["carbonate"]
    assert solved["co2"] + solved["bicarbonate"] + solved["carbonate"] == pytest.approx(dic)
    assert charge <= alkalinity + 2e6 * 10 ** -solved["ph"]
    if solved["ph"] < 12:
        back = oc.carbonate(ph=solved["ph"], dic=dic, **conditions)
        assert back["alkalinity"] == pytest.approx(alkalinity, rel=1e-8)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, -999, -9, 9.97e36])
@pytest.mark.parametrize("name", [*SURFACE, "pressure", "phosphate", "silicate"])
def test_an_impossible_value_blanks_its_row_only(name, bad):
    water = SURFACE | {"pressure": 10.0, "phosphate": 1.0, "silicate": 5.0}
    solved = oc.carbonate(**water | {name: [bad, water[name]]})
    for result, alone in oc.carbonate(**water).items():
        np.testing.assert_array_equal(solved[result], [np.nan, alone])


@pytest.mark.parametrize("pair", [{"alkalinity": 100, "ph": 9.5}, {"dic": 100, "pco2": 50_000}])
def test_a_contradictory_pair_is_nan(pair):
    assert np.isnan(list(oc.carbonate(**pair, temperature=20, salinity=35).values())).all()


@pytest.mark.parametrize(("name", "fill"), [("dic", 9999), ("pco2", 99999)])
def test_a_fill_value_within_the_limits_is_no_number(name, fill):
    ph = oc.carbonate(alkalinity=2300, temperature=18, salinity=35, **{name: [fill, fill + 1]})["ph"]
    assert np.isnan(ph).tolist() == [True, False]


def test_a_wrong_unit_is_pointed_out():
    with pytest.warns(UserWarning, match="temperature holds 291.15, expected -5 to 50 °C"):
        assert np.isnan(oc.carbonate(**SURFACE | {"temperature": 291.15})["ph"])


def test_a_row_does_not_depend_on_the_others():
    pair, conditions = waters(3 * SIZE)
    together = oc.carbonate(**pair, **conditions)
    apart = oc.carbonate(**{name: values[5::700] for name, values in (pair | conditions).items()})
    for name in RESULTS:
        np.testing.assert_array_equal(apart[name], together[name][5::700])


def test_arrays_broadcast_in_any_memory_order():
    dic = np.asfortranarray(np.linspace(1900, 2200, 6000).reshape(3, 2000))
    temperature = np.array([[0.0], [10.0], [20.0]])
    ph = oc.carbonate(**SURFACE | {"dic": dic, "temperature": temperature}, outputs="ph")["ph"]
    assert ph[2, 7] == oc.carbonate(**SURFACE | {"dic": dic[2, 7], "temperature": 20})["ph"]
    assert oc.carbonate(**SURFACE | {"dic": []})["ph"].shape == (0,)


def test_series_keep_their_index_and_masks_hide_values():
    dic = pd.Series([2050, None], index=["a", "b"], dtype="Int64")
    expected = [oc.carbonate(**SURFACE)["ph"], np.nan]
    pd.testing.assert_series_equal(
        oc.carbonate(**SURFACE | {"dic": dic})["ph"], pd.Series(expected, dic.index, name="ph")
    )
    masked = np.ma.array([2050, 2000], mask=[False, True])
    np.testing.assert_array_equal(oc.carbonate(**SURFACE | {"dic": masked})["ph"], expected)


def test_lazy_input_stays_lazy_and_declared_units_count():
    def refuse(*_, **__):
        raise AssertionError("computed too early")

    dic = xr.DataArray(np.full((4, 3), 2.05 * 1.02527), dims=["time", "lat"], attrs={"units": "mol m-3"})
    kelvin = xr.DataArray(np.full(3, 291.15), coords={"lat": [0, 1, 2]}, attrs={"units": "K"})
    with dask.config.set(scheduler=refuse):
        lazy = oc.carbonate(
            **SURFACE | {"dic": dic.chunk(time=2), "temperature": kelvin.chunk()}, uncertainties={"dic": 2}
        )
    assert lazy.pco2.attrs == {"units": "uatm"}
    expected = oc.carbonate(**SURFACE, uncertainties={"dic": 2})
    np.testing.assert_allclose(lazy.pco2, expected["pco2"], rtol=2e-4)
    np.testing.assert_allclose(lazy.pco2_uncertainty, expected["pco2_uncertainty"], rtol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dic": None}, "exactly two"),
        ({"ph": 8}, "got alkalinity and dic and ph"),
        ({"dic": None, "alkalinity": None, "pco2": 400, "fco2": 399}, "either pco2 or fco2"),
        ({"constants": "roy"}, "lueker2000"),
        ({"outputs": ["pH"]}, "omega_aragonite"),
        ({"uncertainties": {"ph": 0.01}}, "names 'ph'"),
        ({"dic": ["high"]}, "dic must hold numbers"),
        ({"temperature": None}, "temperature is None"),
        ({"dic": xr.DataArray(2000, attrs={"units": "furlong"})}, "furlong"),
        (
            {"dic": xr.DataArray([2e3], {"lat": [0]}), "salinity": xr.DataArray([35], {"lat": [1]})},
            "not on one grid",
        ),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(oc.InputError, match=message):
        oc.carbonate(**SURFACE | change)
