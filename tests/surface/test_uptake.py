"""Totals of a uniform flux, whose errors are either independent or all alike."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import oceancarbon as oc
from oceancarbon.readers.regrid import Grid
from oceancarbon.surface.export import in_box
from oceancarbon.surface.uncertainty.covariance import ErrorCovariance
from oceancarbon.surface.uncertainty.totals import FluxErrors

GRID = Grid(5)
EARTH_PGC = 5.1006e14 * 12.011e-15
"""What 1 mol m-2 yr-1 over the whole Earth comes to."""


@pytest.fixture(scope="module")
def product():
    time = pd.date_range("2019-01", periods=15, freq="MS")
    ones = xr.DataArray(np.ones((15, *GRID.shape)), {"time": time, "lat": GRID.lat, "lon": GRID.lon})
    values = {
        "co2_flux": 0.5,
        "fco2_uncertainty": 10,
        "transfer_velocity": 16.5,
        "solubility": 0.04,
        "ice": 0.5,
    }
    dataset = xr.Dataset({name: ones * value for name, value in values.items()})
    dataset["cell_area"] = ("lat", "lon"), GRID.area
    regions = {"flag_values": [0, 1, 2], "flag_meanings": "land West East"}
    dataset["region"] = (ones[0].drop_vars("time") + (dataset["lon"] > 0)).assign_attrs(regions)
    for axis in ("lat", "lon"):
        dataset[f"{axis}_bounds"] = (axis, "bounds"), GRID.bounds(dataset[axis].values)
    independent = ErrorCovariance(np.zeros((4, 3)).tolist(), nugget=1)
    return dataset.assign_attrs(FluxErrors(independent, 0.2).attributes()).chunk(time=12)


def test_independent_errors_add_in_quadrature(product):
    table = oc.ocean_uptake(product)
    one_month = 0.08766 * 16.5 * 0.04 * 10 * 0.5 * 12.011e-15 * np.sqrt((GRID.area**2).sum())
    assert table["months"].to_dict() == {2019: 12, 2020: 3}
    np.testing.assert_allclose(table["flux"], 0.5 * EARTH_PGC, rtol=1e-4)
    np.testing.assert_allclose(table["from_mapping"], one_month / np.sqrt([12, 3]), rtol=1e-4)
    np.testing.assert_allclose(
        table["uncertainty"], np.hypot(table["from_mapping"], 0.1 * EARTH_PGC), rtol=1e-4
    )
    monthly = oc.ocean_uptake(product, by="month")
    assert monthly.index.equals(product.indexes["time"])
    assert monthly["months"].eq(1).all()
    pd.testing.assert_frame_equal(oc.ocean_uptake(product.sel(time="2019-03-01"), by="month"), monthly[2:3])


def test_every_way_to_name_a_region_gives_the_same_total(product):
    fine = xr.DataArray(
        np.ones((180, 360)), {"Latitude": np.arange(89.5, -90, -1), "Longitude": np.arange(0.5, 360)}
    )
    masks = ["west", product["lon"] < 0, product["region"] == 1, fine.where(fine["Longitude"] > 180).T]
    expected = oc.ocean_uptake(in_box(product, (-180, 0, -90, 90)), by="all")
    assert expected.loc["all", "flux"] == pytest.approx(0.25 * EARTH_PGC, rel=1e-4)
    for mask in masks:
        pd.testing.assert_frame_equal(oc.ocean_uptake(product, mask, by="all"), expected)


def test_a_regional_mask_counts_only_where_it_lies(product):
    pacific = xr.DataArray(
        np.full((12, 8), 0.5), {"lat": np.arange(-27.5, 30, 5), "lon": np.arange(162.5, 200, 5)}
    )
    total = oc.ocean_uptake(product, pacific, by="all")["flux"].item()
    assert total == pytest.approx(0.5 * 0.5 * EARTH_PGC * np.sin(np.radians(30)) / 9, rel=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: oc.ocean_uptake(p, p["region"]), "from 1 to 2, not from 0 to 1"),
        (lambda p: oc.ocean_uptake(p, np.ones(GRID.shape)), "must be a DataArray"),
        (lambda p: oc.ocean_uptake(p, p["ice"] < 1), "latitude and longitude alone"),
        (lambda p: oc.ocean_uptake(p, p["lat"] > 90), "No ocean cell"),
        (lambda p: oc.ocean_uptake(p, "Baltic"), "no region 'Baltic'"),
        (lambda p: oc.ocean_uptake(p[["co2_flux"]]), "fco2_uncertainty"),
        (lambda p: oc.ocean_uptake(p, by="week"), "choose from year"),
    ],
)
def test_mistakes_are_named(product, call, message):
    with pytest.raises(oc.InputError, match=message):
        call(product)
