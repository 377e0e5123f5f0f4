import numpy as np
import pandas as pd
import pytest
import xarray as xr

import oceancarbon as oc
from oceancarbon.learning.boosting import BoostingSettings, fit_boosted_trees
from oceancarbon.learning.trees import Forest
from oceancarbon.readers.units import PLAUSIBLE, UNITS
from oceancarbon.seawater.flux import flux_total
from oceancarbon.simulation.continents import REGIONS, Places
from oceancarbon.simulation.ocean import MEASUREMENT_NOISE, MONTHLY_FIELDS, GlobalOcean

OCEAN = GlobalOcean(seed=0, resolution=4)


def months(year, years=1):
    return pd.date_range(f"{year}-01", periods=12 * years, freq="MS")


def flux(fields):
    return oc.air_sea_flux(
        fco2=fields.fco2,
        temperature=fields.sst,
        salinity=fields.sss,
        xco2=fields.xco2,
        wind_squared=fields.wind_moment2,
        pressure_hpa=fields.slp,
        ice=fields.ice,
    )


@pytest.fixture(scope="module")
def fields():
    return OCEAN.fields(months(2015, 4))


@pytest.fixture(scope="module")
def observations():
    return OCEAN.observations(months(2015, 4))


@pytest.mark.parametrize(
    ("lat", "lon", "region"),
    [
        (31.7, -64.2, "Atlantic"),  # BATS
        (25, -90, "Atlantic"),
        (22.8, -158, "Pacific"),  # HOT
        (-20, -75, "Pacific"),
        (15, 88, "Indian"),
        (85, 0, "Arctic"),
        (-58, -65, "Southern"),
        (20, 10, "land"),
        (-25, 135, "land"),
        (-89, 179.9, "land"),
    ],
)
def test_places_are_where_an_atlas_has_them(lat, lon, region):
    assert REGIONS[Places.at(np.array(lat), np.array(lon)).region] == region


def test_the_sea_has_the_real_ones_area_and_some_shelves(fields):
    sea = (fields.region > 0).values
    assert OCEAN.grid.area[sea].sum() == pytest.approx(361e12, rel=0.03)
    np.testing.assert_array_equal(fields.elevation < 0, sea)
    assert 0.03 < np.average(fields.elevation.values[sea] > -200, weights=OCEAN.grid.area[sea]) < 0.12


@pytest.mark.parametrize("year", [1980, 2040])
def test_fields_are_plausible_and_cover_the_sea(year):
    fields = OCEAN.fields(months(year))
    for name in MONTHLY_FIELDS:
        field, (low, high) = fields[name], PLAUSIBLE[name]
        assert field.units == UNITS[name]
        assert low <= field.min() < field.max() <= high
        assert (field.notnull() == (fields.region > 0)).all() == (name != "chl")
    assert 150 < fields.fco2.min() < fields.fco2.max() < 700


def test_chlorophyll_is_missing_in_the_polar_night_only(fields):
    gaps = fields.chl.isnull() & (fields.region > 0)
    assert set(gaps.lat[gaps.sel(time="2015-12-01").any("lon")].values) == set(range(60, 90, 4))
    assert gaps.lat[gaps.sel(time="2015-06-01").any("lon")].max() == -60


@pytest.mark.parametrize(("year", "uptake"), [(1980, 1.3), (2015, 2.2), (2036, 2.9)])
def test_the_global_uptake_grows_like_the_real_one(year, uptake):
    totals = flux_total(flux(OCEAN.fields(months(year, 5))).values, OCEAN.grid.area)
    assert totals.mean() == pytest.approx(uptake, abs=0.5)


def test_the_equator_outgasses_and_the_north_atlantic_takes_up(fields):
    mean = flux(fields).mean("time")
    assert -4 < mean.sel(lat=slice(-5, 1), lon=slice(-140, -90)).mean() < -1
    assert 2 < mean.sel(lat=slice(45, 65), lon=slice(-45, -10)).mean() < 6


def test_a_month_depends_only_on_seed_and_month(fields, observations):
    month = pd.DatetimeIndex(["2016-07-01"])
    again = GlobalOcean(seed=0, resolution=4)
    xr.testing.assert_identical(again.fields(month), fields.sel(time=month))
    in_month = observations[observations.time.dt.to_period("M") == "2016-07"].reset_index(drop=True)
    pd.testing.assert_frame_equal(again.observations(month), in_month, check_exact=True)
    assert (GlobalOcean(seed=1, resolution=4).fields(month).fco2 - fields.fco2).std() > 5


def test_ships_measure_the_truth_with_noise_in_open_water(fields, observations):
    where = observations.assign(time=observations.time.dt.to_period("M").dt.start_time)
    truth = fields[["fco2", "ice"]].sel(where[["time", "lat", "lon"]].to_xarray().data_vars, method="nearest")
    error = observations.fco2.to_numpy() - truth.fco2.values
    assert (error.mean(), error.std()) == pytest.approx((0, MEASUREMENT_NOISE), abs=0.1)
    assert truth.ice.max() < 0.5


def test_ships_sample_unevenly(observations):
    assert (observations.lat > 0).mean() > 0.7
    south = observations.time[observations.lat < -45].dt.month
    assert 0 < south.isin([6, 7, 8]).sum() < 0.2 * south.isin([12, 1, 2]).sum()
    assert 0 < len(OCEAN.observations(months(1982, 4))) < 0.3 * len(observations)


def test_the_drivers_explain_much_of_fco2_but_not_all(fields):
    table = fields.to_dataframe().dropna(subset="fco2").reset_index()
    train, test = table[table.time < "2018"].iloc[::3], table[table.time >= "2018"]
    drivers = [*MONTHLY_FIELDS[:-1], "lat", "lon"]
    text = fit_boosted_trees(train[drivers], train.fco2, BoostingSettings(trees=100, learning_rate=0.15), 0)
    error = np.std(Forest.from_lightgbm(text).predict(test[drivers]) - test.fco2)
    assert 8 < error < 0.6 * test.fco2.std()


@pytest.mark.parametrize("asked", [["1979-12-01"], ["2041-01-01"], ["2000-01-15"], []], ids=str)
def test_refuses_months_it_cannot_simulate(asked):
    with pytest.raises(oc.InputError, match="first days of months from 1980 to 2040"):
        OCEAN.fields(pd.DatetimeIndex(asked))


@pytest.mark.parametrize(("seed", "resolution"), [(0, 7), (0, 0), (0, 0.01), (-1, 5)])
def test_refuses_a_bad_seed_or_resolution(seed, resolution):
    with pytest.raises(oc.InputError, match="choose"):
        GlobalOcean(seed, resolution)
