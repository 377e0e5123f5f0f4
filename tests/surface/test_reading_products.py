"""Sampling and exporting a product whose every value tells its own place."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import oceancarbon as oc
from oceancarbon.errors import ServiceError
from oceancarbon.readers.regrid import Grid
from oceancarbon.surface import export

GRID = Grid(1)


@pytest.fixture(scope="module")
def product():
    time = pd.date_range("2019-11", periods=3, freq="MS")
    dataset = xr.Dataset(coords={"time": time, "lat": GRID.lat, "lon": GRID.lon})
    dataset["time_bounds"] = ("time", "bounds"), np.column_stack([time, time + pd.offsets.MonthBegin()])
    for axis in ("lat", "lon"):
        dataset[f"{axis}_bounds"] = (axis, "bounds"), GRID.bounds(dataset[axis].values)
    ocean = (dataset["lat"] > -80) & dataset["lon"].notnull()
    ones = xr.ones_like(dataset["time"], np.float32) * xr.ones_like(ocean, np.float32).where(ocean)
    dataset["fco2"], dataset["sst"] = ones * dataset["lon"], ones * dataset["lat"]
    dataset["air_fco2"] = ones * dataset["time"].dt.month
    for name, value in {"co2_flux": 0.5, "transfer_velocity": 16.5, "solubility": 0.04, "ice": 0}.items():
        dataset[name] = ones * value
    dataset["cell_area"] = ocean.copy(data=GRID.area).where(ocean)
    regions = {"flag_values": [0, 1, 2], "flag_meanings": "land West Far_East"}
    dataset["region"] = (ocean * (1 + (dataset["lon"] > 0))).assign_attrs(regions)
    return dataset.chunk(time=2, lat=45, lon=90)


def test_a_track_gets_its_own_cells_and_keeps_its_rows(product):
    track = pd.DataFrame(
        [
            ("2019-12-31 23:59", 10.2, 200.7, 1),
            ("2020-01-01 00:00", 90.0, 180.0, 2),
            ("2019-11-15 12:00", -85.0, 0.0, 3),
            ("2021-01-01 00:00", 0.0, 0.0, 4),
            ("2019-11-15 12:00", np.nan, 0.0, 5),
            (None, 0.0, 0.0, 6),
        ],
        columns=["Date", "Latitude", "Longitude", "fco2"],
        index=list("aabcde"),
    )
    sampled = oc.sample(product, track)
    pd.testing.assert_frame_equal(sampled[track.columns], track)
    expected = [[-159.5, 10.5, 12], [-179.5, 89.5, 1], *[[np.nan] * 3] * 4]
    np.testing.assert_array_equal(sampled[["fco2_product", "sst", "air_fco2"]], expected)


def test_a_subset_across_the_date_line_is_sampled_only_inside(product):
    subset = export.in_box(product, (170, -170, -5, 5))
    np.testing.assert_array_equal(subset["lon"], np.arange(170.5, 190))
    np.testing.assert_array_equal(subset["lon_bounds"].mean("bounds"), subset["lon"])
    track = pd.DataFrame(
        {"time": pd.Timestamp("2019-11-05"), "lat": [0, 0, 0, 7, -7], "lon": [-175, 171, 0, 171, 171]}
    )
    np.testing.assert_array_equal(oc.sample(subset, track, "fco2")["fco2"], [-174.5, 171.5, *[np.nan] * 3])


def test_a_track_takes_the_readers_options(product, tmp_path):
    track = pd.DataFrame({"Tag": ["01/12/2019"], "lat": ["22,750"], "lon": [158.2], 0: "other"})
    track.to_csv(tmp_path / "track.csv", index=False)
    options = {"columns": {"time": "Tag"}, "units": {"lon": "°W"}, "date_order": "dmy", "decimal": "comma"}
    for table in (track, track.set_index("Tag"), tmp_path / "track.csv"):
        sampled = oc.sample(product, table, **options)
        np.testing.assert_array_equal(sampled[["fco2", "sst", "air_fco2"]], [[-158.5, 22.5, 12]])


@pytest.mark.parametrize("failure", [ConnectionResetError, type("EndpointError", (Exception,), {})])
def test_a_store_that_dies_during_an_export_is_named_and_nothing_is_left(
    product, tmp_path, monkeypatch, failure
):
    def read(block):
        raise failure("gone")

    dying = product["fco2"].data.map_blocks(read, meta=np.float32([[[]]]))
    monkeypatch.setattr(export, "open_product", lambda *_: product.assign(fco2=(product["fco2"].dims, dying)))
    dataset = export.open_for_export(str(tmp_path / "store"), "surface", None)
    with pytest.raises(ServiceError, match=r"Cannot use the store .*gone"):
        export.write_netcdf(export.with_variables(dataset, ["fco2"]), tmp_path / "out.nc")
    assert not list(tmp_path.iterdir())


def test_a_region_and_period_are_written(product, tmp_path):
    chosen = export.with_variables(export.in_period(product, "2019-12", "2020"), ["fco2"])
    export.write_netcdf(export.in_region(chosen, "far east"), tmp_path / "out.nc")
    written = xr.load_dataset(tmp_path / "out.nc")
    assert "sst" not in written
    xr.testing.assert_equal(written["fco2"], product["fco2"][1:].where(product["lon"] > 0))


def test_the_budget_layout_integrates_to_its_own_totals(product, tmp_path):
    export.write_netcdf(export.budget_layout(product), tmp_path / "gcb.nc")
    written = xr.load_dataset(tmp_path / "gcb.nc")
    assert list(written["lon"][[0, -1]]) == [0.5, 359.5]
    assert float(written["sfco2"].sel(lat=0.5, lon=200.5)[0]) == -159.5
    assert float(written["alpha"].max()) == pytest.approx(4e-5)
    grams_a_second = (written["fgco2"] * written["area"] * written["mask_sfc"]).sum(["lat", "lon"]) * 12.011
    np.testing.assert_allclose(written["fgco2_reg"][0], grams_a_second * 365.25 * 86400 / 1e15, rtol=1e-5)
    # A quarter of the Earth lies north of 30°N, half in the tropics, and 0.76 % south of 80°S.
    np.testing.assert_allclose(written["area_reg"] / 510.06e12, [0.9924, 0.25, 0.5, 0.2424], rtol=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda product: export.in_period(product, "2021", None), "spans 2019-11 to 2020-01"),
        (lambda product: export.in_period(product, "March", None), "write it as 2010 or 2010-03"),
        (lambda product: export.in_box(product, (0, 10, 50, 40)), "WEST EAST SOUTH NORTH"),
        (lambda product: export.in_region(product, "Baltic"), "west, far_east"),
        (lambda product: export.with_variables(product, ["co2"]), "no monthly co2"),
        (lambda product: oc.sample(product, pd.DataFrame({"lat": [0], "lon": [0]})), "has no time"),
    ],
)
def test_mistakes_are_named(product, call, message):
    with pytest.raises(oc.InputError, match=message):
        call(product)
