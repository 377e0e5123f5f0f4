import dask.array
import numpy as np
import pandas as pd
import PyCO2SYS
import pytest
import xarray as xr

import oceancarbon as oc
from oceancarbon.seawater import flux, gas

WATER = {"fco2": 350.0, "temperature": 20.0, "salinity": 35.0, "xco2": 400.0, "wind_squared": 60.0}


@pytest.fixture(scope="module")
def takahashi(reference_data):
    return pd.read_csv(reference_data / "surface/products/LDEO_GriddedCO2_month_flux_2006c.csv.gz")


def yearly_uptake(monthly_flux, table):
    return flux.flux_total(monthly_flux, table.AREA_MKM2 * 1e12) / 12


def test_takahashis_terms_give_his_total(takahashi):
    t = takahashi
    result = flux.flux_from_terms(t.P_VEL_SW06, t.K0_CO2, t.PCO2_SW, t.PCO2_AIR, t.ICE_PCT / 100)
    assert yearly_uptake(result, t) == pytest.approx(1.372, rel=0.02)


def test_takahashis_wind_and_water_give_his_total(takahashi):
    t = takahashi
    result = oc.air_sea_flux(
        pco2=t.PCO2_SW,
        temperature=t.SST,
        salinity=t.SAL,
        xco2=t.VCO2_AIR,
        pressure_hpa=t.PBARO,
        wind_speed=t.WINDSPEED,
        ice=t.ICE_PCT / 100,
        law="takahashi2009",
    )
    assert yearly_uptake(result, t) == pytest.approx(1.372, rel=0.02)


def test_gas_properties_match_published_values():
    assert gas.solubility(20.0, 35.0) == pytest.approx(3.322e-2, rel=3e-4)  # Weiss 1974, table 2
    assert gas.schmidt_number(20.0) == pytest.approx(668, abs=0.5)  # Wanninkhof 2014, table 1


def test_air_matches_pyco2sys():
    temperature = np.linspace(-1.5, 32, 8)
    peer = PyCO2SYS.sys(par1=400, par1_type=9, temperature=temperature, salinity=34, pressure_atmosphere=0.97)
    pco2 = gas.air_pco2(400, 0.97 * 1013.25, temperature, 34)
    np.testing.assert_allclose(pco2, peer["pCO2"], rtol=1e-9)
    np.testing.assert_allclose(
        pco2 * gas.fugacity_factor(temperature, 0.97 * 1013.25), peer["fCO2"], rtol=1e-7
    )


def test_flux_matches_wanninkhofs_rule_of_thumb():
    """F = 7.7e-4 <U²> ΔpCO2 (Wanninkhof 2014, equation 6), which he gives as good to 5 %."""
    difference = gas.air_pco2(400, 1013.25, 20, 35) * gas.fugacity_factor(20) - 350
    assert oc.air_sea_flux(**WATER) == pytest.approx(7.7e-4 * 60 * difference, rel=0.06)


def test_ice_and_scale_multiply_the_flux():
    assert oc.air_sea_flux(**WATER, ice=0.75, scale=2) == pytest.approx(oc.air_sea_flux(**WATER) / 2)


def test_a_law_with_a_linear_term():
    k600 = flux.transfer_velocity(20, 100, 10, law="nightingale2000") * (gas.schmidt_number(20) / 600) ** 0.5
    assert k600 == pytest.approx(25.53)


def test_lazy_float32_stays_lazy_float32():
    values = dask.array.full((3, 4), 350, dtype="float32", chunks=2)
    result = oc.air_sea_flux(**WATER | {"fco2": xr.DataArray(values, dims=["time", "lat"])})
    assert result.chunks
    assert result.attrs == {"units": "mol m-2 yr-1"}
    assert result.compute().dtype == np.float32
    np.testing.assert_allclose(result, oc.air_sea_flux(**WATER), rtol=1e-4)
    totals = flux.flux_total(result, xr.DataArray(np.full(4, 1e14), dims="lat"))
    np.testing.assert_allclose(totals, [oc.air_sea_flux(**WATER) * 4 * 1.2011] * 3, rtol=1e-4)
    np.testing.assert_allclose(flux.flux_total(result, np.full(4, 1e14)), totals)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pressure_hpa": 101325}, "divide by 100"),
        ({"temperature": [20, 293.15]}, "subtract 273.15"),
        ({"ice": 80}, "per cent"),
        ({"fco2": -999}, "fill values"),
        ({"xco2": 4e-4}, "ppm"),
        ({"pco2": 350}, "either fco2 or pco2"),
        ({"wind_squared": None}, "give wind_squared"),
        ({"law": "w14"}, "wanninkhof2014"),
        ({"law": "nightingale2000"}, "wind_speed as well"),
        ({"fco2": [1, 2], "salinity": [1, 2, 3]}, "shapes"),
        ({"fco2": pd.Series([350.0]), "salinity": pd.Series([35.0], index=[1])}, "different indexes"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(oc.InputError, match=message):
        oc.air_sea_flux(**WATER | change)
