"""Splicing and filling, from files to gapless fields."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers.regrid import Grid
from oceancarbon.readers.units import UNITS
from oceancarbon.store.location import Store
from oceancarbon.store.shards import read_year
from oceancarbon.store.sources import Origin, stage
from oceancarbon.surface.config import DriverSource
from oceancarbon.surface.drivers import FLAG_BITS, DriverFields, freeze_drivers
from oceancarbon.surface.geography import Geography
from oceancarbon.surface.ingest import ingest_driver
from oceancarbon.surface.inputs import Ingested, Inputs

GRID = Grid(10)
TIME = pd.date_range("2000-01", "2005-12", freq="MS")
LAT = xr.DataArray(GRID.lat, {"lat": GRID.lat})
ONES = xr.DataArray(np.ones((len(TIME), *GRID.shape)), {"time": TIME, "lat": GRID.lat, "lon": GRID.lon})
SST = ONES * (27 - abs(LAT) / 2.9) + (ONES["time"].dt.year - 2000) * 0.1


def years(field, first, last):
    return field.sel(time=slice(str(first), str(last)))


@pytest.fixture
def year_of(tmp_path):
    """One year's fields as maps, and their flags, from each driver's sources. 2003 is the last observed year."""
    store = Store.at(tmp_path / "store")
    geography = Geography.from_maps(np.full(GRID.shape, -4000.0), None)
    geography.save(store, "geography")

    def ingest(name, number, field):
        file, folder = tmp_path / f"{name}{number}.nc", f"{name}{number}"
        field.assign_attrs(units=UNITS[name]).rename(name).to_netcdf(file)
        staged = stage(store, Origin(file.name, str(file)))
        result = ingest_driver("geography", name, DriverSource(url=str(file)), staged, store, folder)
        return Ingested(file.name, folder, **result)

    def build(year, name, sources):
        given = {"sst": [SST], "xco2": [ONES * 380]} | {name: sources}
        drivers = {
            key: [ingest(key, *source) for source in enumerate(fields)] for key, fields in given.items()
        }
        inputs = Inputs(2000, "geography", "", "", "", ["2003-12"], 0, drivers)
        freeze_drivers(inputs, store, "model/drivers")
        result = DriverFields.load(store, inputs, "model").year(year)
        flags = ((flag & FLAG_BITS[name]) > 0 for flag in (result.filled, result.from_climatology))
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
