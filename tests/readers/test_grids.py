"""Providers' layouts, read and regridded, against a field known everywhere."""

import gzip

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from oceancarbon.errors import InputError
from oceancarbon.readers.grids import open_field
from oceancarbon.readers.regrid import Grid, Regridder

GRID = Grid(2)


def smooth(lat, lon):
    lat, lon = np.radians(lat)[:, None], np.radians(lon)
    return 15 + 8 * np.cos(lat) ** 2 * np.sin(lon + 1) + 5 * np.sin(lat)


def sst(steps=1, **time_attributes):
    values = smooth(GRID.lat, GRID.lon) + np.arange(steps)[:, None, None]
    coordinates = {"time": ("time", np.arange(steps), time_attributes), "lat": GRID.lat, "lon": GRID.lon}
    return xr.Dataset({"sst": (("time", "lat", "lon"), values, {"units": "degC"})}, coordinates)


def read(dataset, folder, name="sst", **options):
    dataset.to_netcdf(folder / "field.nc")
    with open_field(folder / "field.nc", name, **options) as field:
        regrid = Regridder(field.lat, field.lon, GRID)
        return np.stack([regrid(values) for values in field.maps()]), field.months


@given(
    step=st.sampled_from([0.5, 1, 1.5, 2, 2.5, 4]),
    west=st.sampled_from([-180, -179.5, 0, 0.25, 20.5, -300]),
    descending=st.booleans(),
    repeat_meridian=st.booleans(),
)
def test_any_global_grid_gives_the_same_map_without_a_seam(step, west, descending, repeat_meridian):
    lat = np.arange(-90, 90.01, step)[:: -1 if descending else 1]
    lon = west + step * np.arange(round(360 / step) + repeat_meridian)
    result = Regridder(lat, lon, GRID)(smooth(lat, lon))
    np.testing.assert_allclose(result, smooth(GRID.lat, GRID.lon), atol=0.03)


def test_a_finer_grid_keeps_its_area_mean():
    fine = Grid(0.2)
    values = np.random.default_rng(0).random(fine.shape)
    result = Regridder(fine.lat, fine.lon, GRID)(values)
    assert np.average(result, weights=GRID.area) == pytest.approx(
        np.average(values, weights=fine.area), rel=1e-6
    )
    assert GRID.area.sum() == pytest.approx(510.06e12, rel=1e-4)


@pytest.mark.parametrize("on_land", [np.nan, 0])
@pytest.mark.parametrize("step", [1, 2, 4])
def test_land_does_not_bleed_into_the_coast(step, on_land):
    def at_sea(grid):
        return ~np.outer(np.abs(grid.lat) < 30, np.abs(grid.lon) < 40)

    source = Grid(step)
    result = Regridder(source.lat, source.lon, GRID, at_sea(GRID))(np.where(at_sea(source), 35, on_land))
    np.testing.assert_allclose(result[at_sea(GRID)], 35)


@pytest.mark.parametrize("step", [1, 4])
def test_a_regional_field_across_the_date_line_stays_in_its_region(step):
    lat, lon = np.arange(10 + step / 2, 30, step), np.arange(160 + step / 2, 200, step)
    result = Regridder(lat, lon, GRID)(np.ones((len(lat), len(lon))))
    assert (np.isfinite(result) == np.outer(np.abs(GRID.lat - 20) < 10, np.abs(GRID.lon) > 160)).all()


def test_labels_are_picked_not_averaged():
    source = Grid(3)
    labels = np.broadcast_to(np.where(source.lon < 1, 1, 5), source.shape)
    assert set(np.unique(Regridder(source.lat, source.lon, GRID).pick(labels))) == {1, 5}


def test_packed_kelvin_with_other_names_and_order(tmp_path):
    dataset = sst().rename(lat="Latitude", lon="X", sst="analysed_sst").expand_dims(zlev=[0.0])
    dataset["X"].attrs["units"] = "degrees_east"
    dataset["analysed_sst"] = (dataset["analysed_sst"] + 273.15).assign_attrs(units="kelvin").T
    dataset["analysed_sst"].encoding = {
        "dtype": "int16",
        "scale_factor": 0.01,
        "add_offset": 273,
        "_FillValue": -1,
    }
    np.testing.assert_allclose(read(dataset, tmp_path)[0], sst()["sst"], atol=0.006)


@pytest.mark.parametrize("fill", [-999, 1e20, -1e34, 9.96921e36])
def test_an_undeclared_fill_value_is_a_gap(tmp_path, fill):
    dataset = sst()
    dataset["sst"][:, :30] = fill
    np.testing.assert_allclose(
        read(dataset, tmp_path)[0], sst()["sst"].where(dataset["sst"] != fill), rtol=1e-6
    )


def test_zonal_pressure_in_pascals(tmp_path):
    dataset = xr.Dataset({"msl": ("lat", 101_000 + 10 * GRID.lat, {"units": "Pa"})}, {"lat": GRID.lat})
    [values], months = read(dataset, tmp_path, "slp")
    assert months is None
    np.testing.assert_allclose(values, np.broadcast_to(1010 + GRID.lat[:, None] / 10, GRID.shape), rtol=1e-6)


def test_months_since(tmp_path):
    _, months = read(sst(3, units="months since 1999-12-01"), tmp_path)
    assert list(months.astype(str)) == ["1999-12", "2000-01", "2000-02"]


def test_a_gzipped_file_is_read_and_a_classic_one_cut_short_is_refused(tmp_path):
    dataset = sst(3, units="months since 2000-01-01")
    whole = bytes(xr.Dataset(coords=dataset.coords).assign(dataset).to_netcdf(engine="scipy"))
    (tmp_path / "whole.nc.gz").write_bytes(gzip.compress(whole, 1))
    with open_field(tmp_path / "whole.nc.gz", "sst") as field:
        np.testing.assert_allclose(list(field.maps()), dataset["sst"], rtol=1e-6)
    (tmp_path / "cut.nc").write_bytes(whole[: -len(whole) // 50])
    with pytest.raises(InputError, match="cut short"), open_field(tmp_path / "cut.nc", "sst"):
        pass


@pytest.mark.parametrize("fill", [np.nan, 9.96921e36])
def test_blank_bounds_leave_the_stamps(tmp_path, fill):
    dataset = sst(2, units="months since 2000-01-01", bounds="time_bnds")
    dataset["time_bnds"] = ("time", "nv"), np.full((2, 2), fill)
    assert list(read(dataset, tmp_path)[1].astype(str)) == ["2000-01", "2000-02"]


def test_a_month_stamped_at_its_end(tmp_path):
    attributes = {"units": "days since 2000-01-01", "calendar": "noleap", "bounds": "time_bnds"}
    dataset = sst(2).assign_coords(time=("time", [31, 59], attributes))
    dataset["time_bnds"] = ("time", "nv"), [[0, 31], [31, 59]]
    assert list(read(dataset, tmp_path)[1].astype(str)) == ["2000-01", "2000-02"]


@pytest.mark.parametrize(
    "climatology",
    [
        sst(12).rename(time="month").isel(month=slice(None, None, -1)),
        sst(12).assign_coords(
            time=("time", 366 + 730.485 * np.arange(12), {"units": "hour since 0000-01-01"})
        ),
    ],
)
def test_climatologies_start_in_january(tmp_path, climatology):
    values, months = read(climatology, tmp_path)
    assert months is None
    np.testing.assert_allclose(values, sst(12)["sst"], rtol=1e-6)


@pytest.mark.parametrize(
    ("dataset", "name", "message"),
    [
        (sst(3).assign_coords(time=pd.date_range("2000", periods=3)), "sst", "average it to months"),
        (sst(12).rename(time="month").assign_coords(month=list("JFMAMJJASOND")), "sst", "month's number"),
        (sst(2).assign_coords(time=[0, np.nan]), "sst", "has a blank"),
        (sst(0), "sst", "is empty"),
        (sst().expand_dims(member=2), "sst", "the dimension 'member'"),
        (sst().drop_attrs(), "sst", "declares no unit"),
        (
            (sst() / 30).rename(sst="ice").pipe(lambda d: d.assign(ice=d.ice.assign_attrs(units="%"))),
            "ice",
            "fraction",
        ),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, dataset, name, message):
    with pytest.raises(InputError, match=message):
        read(dataset, tmp_path, name)


def test_noaa_latitude_bands_give_the_global_mean(reference_data):
    drivers = reference_data / "surface" / "drivers"
    published = pd.read_csv(drivers / "co2-mm-gl.csv", skiprows=1, header=None, index_col=0)[2]
    with open_field(drivers / "noaa_mbl_co2_surface_1979-2024.txt.gz", "xco2") as field:
        regrid = Regridder(field.lat, field.lon, GRID)
        means = [np.average(regrid(values), weights=GRID.area) for values in field.maps()]
    assert len(means) == 46 * 12
    np.testing.assert_allclose(means, published[field.months.astype(str)], atol=0.3)
