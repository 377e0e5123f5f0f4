"""Splicing and filling, from files to gapless fields."""

from datetime import date
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers.grids import open_field
from oceancarbon.readers.regrid import Grid, Regridder
from oceancarbon.readers.units import UNITS
from oceancarbon.store.location import Store
from oceancarbon.store.providers import periods
from oceancarbon.store.providers.periods import month_range
from oceancarbon.store.shards import read_year
from oceancarbon.store.sources import Origin, stage
from oceancarbon.surface.config import CarbonateSettings, DriverSource, GriddedSource, RegionSource
from oceancarbon.surface.drivers import FLAG_BITS, DriverFields, freeze_drivers
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.ingest import ingest_driver, ingest_geography
from oceancarbon.surface.inputs import Ingested, Inputs
from oceancarbon.surface.plan import Plan

GRID = Grid(10)
TIME = pd.date_range("2000-01", "2005-12", freq="MS")
LAT = xr.DataArray(GRID.lat, {"lat": GRID.lat})
ONES = xr.DataArray(np.ones((len(TIME), *GRID.shape)), {"time": TIME, "lat": GRID.lat, "lon": GRID.lon})
SST = ONES * (27 - abs(LAT) / 2.9) + (ONES["time"].dt.year - 2000) * 0.1


def years(field, first, last):
    return field.sel(time=slice(str(first), str(last)))


@pytest.fixture
def year_of(tmp_path):
    """One year's fields as maps, and their flags, from each driver's sources. 2003 is the last observed year.

    With `late` months allowed, the last flag is `carried` instead of `from_climatology`.
    """
    store = Store.at(tmp_path / "store")
    geography = Geography.from_maps(np.full(GRID.shape, -4000.0), None)
    geography.save(store, "geography")

    def ingest(name, number, field):
        file, folder = tmp_path / f"{name}{number}.nc", f"{name}{number}"
        field.assign_attrs(units=UNITS[name]).rename(name).to_netcdf(file)
        staged = stage(store, Origin(file.name, str(file)))
        result = ingest_driver("geography", name, DriverSource(url=str(file)), staged, store, folder)
        return Ingested(file.name, folder, **result)

    def build(year, name, sources, late=None):
        given = {"sst": [SST], "xco2": [ONES * 380]} | {name: sources}
        drivers = {
            key: [ingest(key, *source) for source in enumerate(fields)] for key, fields in given.items()
        }
        inputs = Inputs(
            2000, "geography", "", "", "", ["2003-12"], 0, drivers, late_limits={name: late} if late else {}
        )
        freeze_drivers(inputs, store, "model/drivers")
        result = DriverFields.load(store, inputs, "model").year(year)
        last = np.c_[list(result.carried)] | 0 * result.filled if late else result.from_climatology
        flags = ((flag & FLAG_BITS[name]) > 0 for flag in (result.filled, last))
        return [geography.to_maps(cells) for cells in (result.values[name], *flags)]

    return build


def test_an_offset_that_varies_by_place_and_season_is_removed(year_of):
    biased = SST + LAT / 100 + np.cos(SST["time"].dt.month)
    values, filled, _ = year_of(2000, "sst", [years(biased, 2000, 2003), years(SST, 2002, 2005)])
    np.testing.assert_allclose(values, years(SST, 2000, 2000), atol=1e-4)
    assert not filled.any()


def test_three_sources_are_chained_to_the_last(year_of):
    sources = [years(SST + 1, 2000, 2001), years(SST - 0.5, 2001, 2003), years(SST, 2003, 2005)]
    np.testing.assert_allclose(year_of(2000, "sst", sources)[0], years(SST, 2000, 2000), atol=1e-4)


def test_chlorophyll_is_spliced_by_ratio(year_of):
    chl = ONES * (ONES["time"].dt.year - 1999)
    values, _, _ = year_of(2000, "chl", [years(2 * chl, 2000, 2003), years(chl, 2002, 2005)])
    np.testing.assert_allclose(np.exp(values), 1, rtol=1e-5)


def test_sources_that_do_not_overlap_are_refused(year_of):
    with pytest.raises(InputError, match="shares no cell and month"):
        year_of(2000, "sst", [years(SST, 2000, 2002), years(SST, 2003, 2005)])


def test_years_before_a_record_take_its_climatology_of_the_observed_years(year_of):
    sss = years(ONES * (ONES["time"].dt.year - 1970), 2002, 2005)
    values, filled, from_climatology = year_of(2000, "sss", [sss])
    np.testing.assert_allclose(values, 32.5)
    assert from_climatology.all()
    assert not filled.any()


def test_a_lasting_gap_is_filled_from_neighbours_and_flagged(year_of):
    gap = (LAT == 45) & (ONES["lon"] == 175)
    values, filled, _ = year_of(2001, "wind_moment2", [(ONES * (100 + LAT)).where(~gap)])
    assert (filled == gap.values).all()
    np.testing.assert_allclose(values[filled], 145, atol=5)


def test_polar_night_takes_the_cells_lowest_chlorophyll(year_of):
    month = ONES["time"].dt.month
    values, filled, _ = year_of(2001, "chl", [(ONES * month / 10).where((LAT < 70) | (month < 11))])
    assert filled.sum() == 2 * 2 * 36
    np.testing.assert_allclose(np.exp(values[filled]), 0.1, rtol=1e-5)


def test_blank_ice_is_open_water_except_in_freezing_water(year_of):
    values, filled, _ = year_of(2001, "ice", [(ONES * 0.9).where(abs(LAT) == 75)])
    expected = np.where(np.abs(GRID.lat) >= 75, 0.9, 0)[:, None]
    np.testing.assert_allclose(values, np.broadcast_to(expected, values.shape), rtol=1e-6)
    assert (filled == (np.abs(GRID.lat) == 85)[:, None]).all()


def test_open_water_that_is_left_blank_counts_in_a_cell_at_the_ice_edge(tmp_path):
    store, fine, file = Store.at(tmp_path / "store"), Grid(5), str(tmp_path / "ice.nc")
    Geography.from_maps(np.full(GRID.shape, -4000.0), None).save(store, "geography")
    ice = np.full((12, *fine.shape), np.nan)
    ice[0, 0, :2], ice[:, 1, 0] = 0.9, 0.6  # The fourth quarter of the cell is land.
    xr.DataArray(ice, {"time": TIME[:12], "lat": fine.lat, "lon": fine.lon}, name="ice").to_netcdf(file)
    source = DriverSource(url=file, blank_is_zero=True)
    ingest_driver("geography", "ice", source, stage(store, Origin("ice", file)), store, "ice")
    # Next to the pole, the second row of cells has three times the area of the first.
    assert read_year(store, "ice/field.zarr/ice", 0)[1, 0, 0] == pytest.approx(0.6 * 3 / 5, abs=0.005)


def test_a_late_driver_takes_its_climatology_plus_its_last_anomaly(year_of):
    usual = ONES * (34 + ONES["time"].dt.month / 10)
    sss = (usual + (ONES["time"].dt.year == 2004) * LAT / 100).sel(time=slice(None, "2004-11"))
    values, filled, carried = year_of(2005, "sss", [sss], late=3)
    np.testing.assert_allclose(values[:2], (usual + LAT / 100)[:2], rtol=1e-6)
    assert carried.all(axis=(1, 2)).tolist() == [True] * 2 + [False] * 10
    assert not filled.any()


def test_xco2_keeps_its_seasons_and_its_growth_past_its_last_year(year_of):
    xco2 = ONES * (
        370 + xr.DataArray(np.arange(72) * 0.2, {"time": TIME}) + LAT / 30 * np.cos(ONES["time"].dt.month)
    )
    values, filled, carried = year_of(2005, "xco2", [xco2.sel(time=slice(None, "2004-03"))], late=24)
    np.testing.assert_allclose(values, years(xco2, 2005, 2005), atol=1e-3)
    assert carried.all()
    assert not filled.any()


@pytest.mark.parametrize(("with_station", "expected"), [(False, 0.48), (True, 0.66)])
def test_extended_xco2_is_near_what_noaa_published_later(year_of, reference_data, with_station, expected):
    """2016 to 2023 are dated 1998 to 2005 here. The record is cut after 2021."""

    def read(name, variable=None):
        with open_field(reference_data / "surface" / "drivers" / name, "xco2", variable) as field:
            regrid, first = (
                Regridder(field.lat, field.lon, GRID),
                field.months.tolist().index(date(2016, 1, 1)),
            )
            maps = [regrid(values) for values in list(field.maps())[first : first + 96]]
        return ONES.reindex(time=pd.date_range("1998", "2005-12", freq="MS")).copy(data=maps)

    published = read("noaa_mbl_co2_surface_1979-2024.txt.gz")
    sources = [read("co2_mm_mlo.csv", "average")] * with_station + [years(published, 1998, 2003)]
    error = np.concatenate([year_of(year, "xco2", sources, late=24)[0] for year in (2004, 2005)])
    error -= years(published, 2004, 2005).values
    rmse = np.sqrt(np.average(error**2, weights=np.broadcast_to(GRID.area, error.shape)))
    assert rmse == pytest.approx(expected, abs=0.01)


def series(*spans):
    return [Ingested("source", "", dict.fromkeys(month_range(*span), "")) for span in spans]


def inputs_until(sst, sss, **more):
    lasts = {"sst": sst, "xco2": "2019-12", "sss": sss}
    drivers = {name: series(("2015-01", last)) for name, last in lasts.items()}
    more = {"late_limits": {"sst": 1, "xco2": 24, "sss": 6}} | more
    return Inputs(2015, "", "", "", "", ["2018-12"], 0, drivers, **more)


def test_the_last_month_is_the_one_that_is_due_or_the_last_whole_one_with_sst(monkeypatch):
    monkeypatch.setattr(periods, "today", lambda: date(2020, 8, 20))
    assert inputs_until("2020-06", "2020-03").months()[-1] == "2020-06"
    assert inputs_until("2020-08", "2020-03").months()[-1] == "2020-07"
    late = inputs_until("2020-06", "2020-06", due="2020-07")
    assert late.carried(late.months()[-1:]) == {name: ["2020-07"] for name in ("sst", "xco2", "sss")}


def test_a_stale_driver_is_refused_unless_its_record_has_ended():
    with pytest.raises(InputError, match=r"sss has no data for 2020-01 or later.*7 months late.*limit is 6"):
        inputs_until("2020-07", "2019-12").months()
    with pytest.raises(InputError, match="sst has no data for 2020-06"):
        inputs_until("2020-05", "2020-07", due="2020-07").months()
    ended = inputs_until("2020-07", "2016-12", late_limits={"xco2": 24})
    assert "sss" not in ended.carried(ended.months())


@pytest.mark.parametrize(("due", "overdue"), [("2020-06", False), ("2020-07", True), (None, False)])
def test_a_live_product_says_when_newer_observations_should_be_out(due, overdue):
    config = SimpleNamespace(through=None, carbonate=CarbonateSettings())
    model = SimpleNamespace(folder="model", last_observed="2018-12")
    plan = Plan(config, inputs_until("2020-07", "2020-07", due=due), model, None)
    assert ("observations end in 2018-12" in plan.summary) == overdue


def test_a_carried_month_is_revised_with_the_month_that_it_is_carried_from():
    before, after = inputs_until("2020-07", "2020-05"), inputs_until("2020-07", "2020-05")
    after.drivers["sss"][0].months["2020-05"] = "revised"
    changed = [month for month in before.months() if before.fingerprint(month) != after.fingerprint(month)]
    assert changed == ["2020-05", "2020-06", "2020-07"]


def test_relief_and_regions_may_come_in_tiles(tmp_path):
    store, fine = Store.at(tmp_path / "store"), Grid(2.5)
    coordinates = {"lat": fine.lat, "lon": fine.lon}
    z = xr.DataArray(
        np.random.default_rng(0).uniform(-5000, 1000, fine.shape), coordinates, attrs={"units": "m"}
    )
    whole = xr.Dataset(
        {"elevation": z, "region": (z.drop_attrs() * 0 + 1 + (z["lon"] > 0) + 2 * (z["lat"] > 30))}
    )
    whole.to_netcdf(tmp_path / "whole.nc")
    for number, (rows, columns) in enumerate(product(*[(slice(None, 31), slice(31, None))] * 2)):
        whole.isel(lat=rows, lon=columns).to_netcdf(tmp_path / f"tile{number}.nc")

    def ingest(pattern):
        url = str(tmp_path / pattern)
        staged, regions = (
            stage(store, Origin("relief", url)),
            RegionSource(url=url, names=dict(enumerate("abcd", 1))),
        )
        ingest_geography(GRID, (GriddedSource(url=url), staged), (regions, staged), store, staged.folder[-9:])
        return Geography.load(store, staged.folder[-9:])

    joined, expected = ingest("tile*.nc"), ingest("whole.nc")
    np.testing.assert_allclose(joined.elevation, expected.elevation, rtol=1e-5)
    np.testing.assert_array_equal(joined.region, expected.region)
    with pytest.raises(InputError, match="are no tiles"):
        ingest("*.nc")


def test_undated_monthly_files_are_ordered_by_the_numbers_in_their_names(tmp_path):
    store = Store.at(tmp_path / "store")
    Geography.from_maps(np.full(GRID.shape, -4000.0), None).save(store, "geography")
    for month in range(1, 13):
        field = (ONES.isel(time=0, drop=True) * month).rename("sss")
        field.to_netcdf(tmp_path / f"sss_{month}.nc")
        field.to_netcdf(tmp_path / f"named_{TIME[month - 1]:%b}.nc")

    def ingest(pattern):
        url = str(tmp_path / pattern)
        ingest_driver(
            "geography", "sss", DriverSource(url=url), stage(store, Origin("sss", url)), store, "sss"
        )
        return read_year(store, "sss/field.zarr/sss", 0)[:, 0, 0]

    np.testing.assert_allclose(ingest("sss_*.nc"), range(1, 13))
    with pytest.raises(InputError, match="month's number"):
        ingest("named_*.nc")


def test_depressions_are_land_and_shelves_join_across_the_date_line():
    elevation = np.full(GRID.shape, 100.0)
    elevation[5, 0], elevation[5, -1], elevation[10, 10] = -3000, -50, -50
    assert np.argwhere(Geography.from_maps(elevation, None).ocean).tolist() == [[5, 0], [5, 35]]
