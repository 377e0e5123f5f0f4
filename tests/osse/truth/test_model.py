import pickle
import tracemalloc

import numpy as np
import pytest
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.osse.truth.cells import LAND, OUTSIDE
from oceancarbon.osse.truth.settings import ModelTruth
from oceancarbon.osse.truth.source import open_truth
from oceancarbon.store.location import Store
from support import model_output as models

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning")


def source_of(*paths, store=None, **settings):
    return open_truth(ModelTruth(files=[{"url": str(path)} for path in paths], **settings), store=store)


@pytest.fixture
def saved(tmp_path):
    def save(*datasets, **settings):
        for number, dataset in enumerate(datasets):
            dataset.to_netcdf(tmp_path / f"part{number}.nc")
        return source_of(tmp_path / "part*.nc", **settings)

    return save


def assert_true(truth, first_step=0, member=0):
    cells, steps = truth.layout.cells, first_step + np.arange(len(truth.layout.timeline))[:, None]
    assert not models.is_land(cells.lat, cells.lon).any()
    for name, expected in models.true_values(steps, cells.lat, cells.lon, member).items():
        assert truth.fields[name].dtype == np.float32
        np.testing.assert_allclose(truth.fields[name], expected, rtol=1e-5, atol=1e-5, err_msg=name)


def test_cmip6_members_with_a_file_for_each_variable_and_year(tmp_path):
    for member in (2, 10):
        for name, dataset in models.cmip6(member).items():
            for year in (0, 1):
                part = dataset.isel(time=slice(12 * year, 12 * year + 12))
                part.to_netcdf(tmp_path / f"{name}_Omon_r{member}i1p1f1_gn_{9 + year}.nc")
    source = pickle.loads(pickle.dumps(source_of(tmp_path / "*_Omon_{member}_gn_*.nc")))
    layout = source.layout()
    assert layout.members == 2
    assert layout.timeline.describe() == "24 months from 2000-01 to 2001-12"
    assert layout.timeline.span == 720
    assert_true(source.load(0, 0), member=2)
    assert_true(source.load(3, 0), member=10)

    for path in tmp_path.glob("mlotst*r10*"):
        path.unlink()
    with pytest.raises(InputError, match="Member r10i1p1f1 of the truth lacks mld"):
        source_of(tmp_path / "*_Omon_{member}_gn_*.nc").layout()


def test_cesm_ensemble_in_one_zarr_store(tmp_path):
    models.cesm().to_zarr(tmp_path / "lens.zarr")
    source = source_of(tmp_path / "lens.zarr", years=2001, members=[9, 1], xco2=370)
    truth = source.load(0, 0)
    assert_true(truth, first_step=12, member=9)
    assert list(truth.layout.timeline.month) == list(range(1, 13))
    np.testing.assert_allclose(truth.layout.cells.area, 1e11 * (100 + truth.layout.cells.lat), rtol=1e-6)
    for name, value in {"wind_moment2": 120, "wind": 10, "xco2": 370}.items():
        np.testing.assert_allclose(truth.fields[name], value, rtol=1e-6)
    with pytest.raises(InputError, match="no member 3; its members are 1, 2, 9"):
        source_of(tmp_path / "lens.zarr", members=[3]).layout()
    models.cesm([1, 9])[["TEMP"]].rename(TEMP="SST").to_netcdf(tmp_path / "sst.nc")
    with pytest.raises(InputError, match=r"SST in sst\.nc has no member 2"):
        source_of(tmp_path / "lens.zarr", tmp_path / "sst.nc").layout()


def test_nemo_with_zeros_on_land_and_a_repeated_seam(saved):
    truth = saved(models.nemo()).load(0, 0)
    assert_true(truth)
    cells = truth.layout.cells
    lat, lon = models.bent_grid()
    assert len(cells) == (~models.is_land(lat, lon)).sum()
    np.testing.assert_allclose(
        cells.area, 6371e3**2 * np.radians(5) * np.radians(10) * np.cos(np.radians(cells.lat)), rtol=0.02
    )
    assert (cells.locate(cells.lat, cells.lon) == np.arange(len(cells))).all()
    assert list(cells.locate(np.array([-20, 30]), np.array([-60, 0]))) == [LAND, OUTSIDE]
    assert str(truth.layout.timeline.time[1]) == "2000-01-02T12:00:00"


@pytest.mark.parametrize(("west", "east"), [(-30, 30), (150, -150), (60, 110)])
@pytest.mark.parametrize(
    "make", [lambda: models.plain().isel(lat=slice(None, None, -1)), lambda: models.cesm([0])]
)
def test_a_region_across_a_seam_or_the_date_line(saved, make, west, east):
    truth = saved(make(), region={"south": -60, "north": -40, "west": west, "east": east}).load(0, 0)
    assert_true(truth)
    cells = truth.layout.cells
    assert len(cells) == 4 * ((east - west) % 360) // 10
    assert cells.ocean.shape[1] <= 7
    assert (np.diff(np.unwrap(cells.map_lon, period=360)) > 0).all()


def test_areas_of_a_regular_grid_add_up_to_the_sphere(saved):
    for thin in (1, 2):
        cells = saved(models.plain(), thin=thin, region={"north": -40}).layout().cells
        south, north = np.radians([-67.5 - 2.5 * thin, -37.5 - 2.5 * thin])
        assert cells.area.sum() == pytest.approx(2 * np.pi * 6371e3**2 * (np.sin(north) - np.sin(south)))


@pytest.mark.parametrize(
    ("days", "stamps", "first_month"),
    [
        (models.NOLEAP_EDGES[1:13], None, 1),
        (models.NOLEAP_EDGES[:12], None, 1),
        (models.NOLEAP_EDGES[1:13] - 1, None, 1),
        (models.NOLEAP_EDGES[1:13], "start", 2),
        (models.NOLEAP_EDGES[3:15], "end", 3),
    ],
)
@pytest.mark.parametrize("year", ["0000", "2000"])
def test_monthly_stamps_without_bounds(saved, days, stamps, first_month, year):
    time = days, {"units": f"days since {year}-01-01", "calendar": "noleap"}
    timeline = saved(models.plain(12, time=time)[["pco2"]], stamps=stamps).layout().timeline
    assert (timeline.year[0], timeline.month[0], len(timeline)) == (int(year), first_month, 12)


def test_days_stamped_at_their_ends(saved):
    time = np.arange(1.0, 361), {"units": "days since 2000-01-01", "calendar": "360_day"}
    timeline = saved(models.plain(360, time=time)[["pco2"]]).layout().timeline
    assert (np.bincount(timeline.month)[1:] == 30).all()
    np.testing.assert_allclose(timeline.phase, (np.arange(360) + 0.5) / 360)
    assert (np.diff(timeline.time).astype(int) > 0).all()


def test_fugacity_becomes_partial_pressure_whatever_its_name(saved):
    given = models.plain()
    mislabelled = given.assign(pco2=given.pco2.assign_attrs(long_name="Fugacity of CO2"))
    both = given.assign(sfco2=given.pco2 * 0.9)
    pco2 = saved(both).load(0, 0).fields["pco2"]
    for dataset in (given.rename(pco2="sfco2"), mislabelled):
        ratio = pco2 / saved(dataset).load(0, 0).fields["pco2"]
        assert 0.9955 < ratio.min() < ratio.max() < 0.9972


def test_variables_on_other_grids_and_steps(saved):
    given = models.plain()
    daily = "time", np.arange(730) + 0.5, given.time.attrs
    air = {"time": daily, "lat": np.arange(90.0, -91, -4), "lon": np.arange(-180.0, 180, 10) + 5}
    wind = xr.DataArray(np.ones((730, 46, 36), "float32"), air, attrs={"units": "m s-1"})
    wind = (wind * (abs(wind.lon) / 20 + wind.time / 100)).assign_attrs(units="m s-1")
    given["chl"] = given.chl.isel(time=0, drop=True)
    given["xco2"] = "time", 370 + np.arange(24.0), {"units": "ppm"}
    seasons = given[["mld"]].isel(time=slice(12)).rename(time="month").assign_coords(month=range(1, 13))
    truth = saved(given.drop_vars("mld"), wind.to_dataset(name="sfcWind"), seasons).load(0, 0)
    fields, cells, timeline = truth.fields, truth.layout.cells, truth.layout.timeline
    middles = (models.NOLEAP_EDGES[1:] + models.NOLEAP_EDGES[:-1])[:, None] / 2
    np.testing.assert_allclose(fields["wind"], abs(cells.lon) / 20 + middles / 100, rtol=1e-5)
    expected = models.true_values(timeline.month[:, None] - 1, cells.lat, cells.lon)
    np.testing.assert_allclose(fields["mld"], expected["mld"], rtol=1e-6)
    np.testing.assert_allclose(fields["chl"], expected["chl"][[0] * 24], rtol=1e-6)
    assert (fields["xco2"][5] == 375).all()


def test_currents_along_a_slanted_grid_are_turned_to_east_and_north(saved):
    row, column = np.mgrid[:6, :8] * 0.1
    angle, dims = np.radians(30), ("time", "y", "x")
    coordinates = {
        "time": models.plain(3).time,
        "lat": (dims[1:], column * np.sin(angle) + row * np.cos(angle)),
        "lon": (dims[1:], 5 + column * np.cos(angle) - row * np.sin(angle)),
    }
    given = {"pco2": (400, "uatm"), "UVEL": (20, "centimeter/s"), "VVEL": (0, "centimeter/s")}
    variables = {
        name: (dims, np.full((3, 6, 8), float(value)), {"units": unit})
        for name, (value, unit) in given.items()
    }
    fields = saved(xr.Dataset(variables, coordinates)).load(0, 0).fields
    np.testing.assert_allclose(fields["u"], 0.2 * np.cos(angle), rtol=1e-3)
    np.testing.assert_allclose(fields["v"], 0.1, rtol=1e-3)


def relabelled(name, factor):
    return lambda given: given.assign({name: (given[name] * factor).assign_attrs(given[name].attrs)})


def dated(days):
    return lambda given: given.isel(time=slice(len(days))).assign_coords(
        time=("time", days, given.time.attrs)
    )


@pytest.mark.parametrize(
    ("spoil", "settings", "message"),
    [
        (lambda given: given.drop_vars("pco2"), {}, "lacks pco2: its files hold sst"),
        (lambda given: given.drop_vars("mld"), {}, "lacks mld, which the test needs"),
        (lambda given: given, {"variables": {"mld": "H"}}, "no variable 'H'"),
        (relabelled("pco2", 0.101325), {}, r"pco2 runs from 3\d.\d to .* real unit"),
        (relabelled("mld", 100), {}, "mld runs from"),
        (relabelled("chl", 1e-6), {}, "chl runs from"),
        (relabelled("sst", np.nan), {}, "sst in part0.nc has no value"),
        (
            lambda given: given.assign(mld=given.mld.drop_attrs(deep=False)),
            {},
            "mld in part0.nc: it declares no unit",
        ),
        (lambda given: given.drop_isel(time=5), {}, "jump from 2000-05-16.* to 2000-07-16"),
        (dated(models.NOLEAP_EDGES[3:9]), {}, "set `stamps: start` or `stamps: end`"),
        (dated([15.0, 15, 45]), {}, "2000-01-16 00:00:00 twice"),
        (dated([0.0, 365, 730]), {}, "steps are 365 days long"),
        (lambda given: given, {"years": [1999, 2001]}, "24 months from 2000-01 to 2001-12"),
        (lambda given: given, {"region": {"south": 10}}, "0 rows"),
        (lambda given: given, {"zones": {"Arctic": {"south": 66}}}, "zone 'Arctic' has no ocean"),
        (lambda given: given.expand_dims(run=2), {}, "dimension 'run'"),
    ],
)
def test_what_is_refused_before_any_member_loads(saved, spoil, settings, message):
    with pytest.raises(InputError, match=message):
        saved(spoil(models.plain()), **settings).layout().require(["mld"], "the test")


def test_a_driver_that_ends_early_is_named_and_so_is_a_blank_step(saved):
    given = models.plain()
    parts = given.drop_vars("sss"), given[["sss"]].isel(time=slice(12))
    with pytest.raises(InputError, match=r"sss in part1\.nc has 12 months from 2000-01 to 2000-12"):
        saved(*parts).layout()
    given.sst[7] = np.nan
    with pytest.raises(InputError, match=r"sst in part0\.nc is blank at .* on 2000-08-16"):
        saved(given.drop_vars("sss"), given[["sss"]]).load(0, 0)


def test_a_member_reads_only_its_own_part_of_a_vast_ensemble(tmp_path):
    import zarr

    clock = {"units": "months since 1950-01-01"}
    axes = {"member": np.arange(100), "time": ("time", np.arange(1200), clock)}
    xr.Dataset(coords=axes | {"lat": np.arange(-89.5, 90), "lon": np.arange(0.5, 360)}).to_zarr(
        tmp_path / "a.zarr"
    )
    zarr.open_group(tmp_path / "a.zarr", use_consolidated=False).create_array(
        "spco2",
        shape=(100, 1200, 180, 360),
        chunks=(1, 12, 180, 360),
        dtype="float32",
        fill_value=40,
        dimension_names=("member", "time", "lat", "lon"),
        attributes={"units": "Pa"},
    )
    source = source_of(tmp_path / "a.zarr", years=[2000, 2004], region={"north": -60})
    tracemalloc.start()
    pco2 = source.load(77, 0).fields["pco2"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert pco2.shape == (60, 30 * 360)
    assert pco2.mean() == pytest.approx(394.77, abs=0.01)
    assert peak < 40e6  # of 31 GB


def test_the_key_follows_the_files_and_a_staged_truth_outlives_them(saved, tmp_path):
    first = saved(models.plain())
    assert source_of(tmp_path / "part*.nc").key == first.key
    assert saved(models.plain(member=1)).key != first.key
    staged = source_of(tmp_path / "part0.nc", stage=True, store=Store.at(tmp_path / "store"))
    (tmp_path / "part0.nc").unlink()
    assert_true(staged.load(0, 0), member=1)
    with pytest.raises(InputError, match="has no file at"):
        source_of(tmp_path / "part0.nc")


@pytest.mark.slow
def test_members_are_read_in_place_from_a_bucket(bucket, tmp_path):
    store = Store.at(bucket)
    for member in (1, 2):
        models.plain(member=member).drop_vars("mld").to_zarr(f"{bucket}/run{member}/ocean.zarr")
        models.plain()[["mld"]].to_netcdf(tmp_path / "mld.nc")
        store.upload(tmp_path / "mld.nc", f"run{member}/mld.nc")
    source = source_of(f"{bucket}/run{{member}}/ocean.zarr", f"{bucket}/run{{member}}/mld.nc")
    assert_true(source.load(1, 0), member=2)


def test_the_cesm_climatology(reference_data):
    truth = source_of(reference_data / "surface/model/cesm_lens001_monthly_climatology_1deg.nc").load(0, 0)
    layout = truth.layout
    assert layout.timeline.climatology
    assert layout.variables == ("pco2", "sst", "sss", "mld", "chl")
    assert 41_000 < len(layout.cells) <= 41_035
    assert layout.cells.area.sum() == pytest.approx(3.55e14, rel=0.02)
    assert np.average(truth.fields["sst"].mean(axis=0), weights=layout.cells.area) == pytest.approx(
        18.3, abs=0.5
    )


def test_time_bounds_may_have_units_of_their_own(saved):
    edges, hours = models.NOLEAP_EDGES, {"units": "hours since 1999-01-01", "calendar": "noleap"}
    output = models.plain(time=(24 * (365 + edges[1:]), hours | {"bounds": "time_bnds"}))
    output["time_bnds"] = ("time", "ends"), np.c_[edges[:-1], edges[1:]], {"units": "days since 2000-01-01"}
    assert saved(output).layout().timeline.describe() == "24 months from 2000-01 to 2001-12"


def test_the_smaller_of_two_zones_counts_in_whatever_order_they_come(saved):
    zones = {"Wide": {}, "South": {"north": float(np.median(models.LAT))}}
    one, other = (
        saved(models.plain(), zones=dict(order)).ocean.layout()
        for order in (zones.items(), reversed(zones.items()))
    )
    assert one.zone_names == other.zone_names == ("South", "Wide")
    np.testing.assert_array_equal(one.zone, other.zone)
    np.testing.assert_array_equal(one.zone, one.cells.lat > zones["South"]["north"])


def test_a_driver_of_one_step_is_not_held_for_the_whole_run(saved):
    given = models.plain()
    with pytest.raises(InputError, match=r"sst in part1\.nc has one time step, and 24 months"):
        saved(given.drop_vars("sst"), given[["sst"]].isel(time=[0])).layout()


def test_stores_are_zarr_by_any_name_and_each_counts_in_the_key(tmp_path):
    """Pangeo names each variable's store after its version."""
    given = models.plain()
    for name in given:
        given[[name]].to_zarr(tmp_path / name / "v20190308", consolidated=False)
    before = source_of(tmp_path / "*" / "v20190308")
    assert [file.is_zarr for file in before.ocean.output.files] == [True] * 5
    assert_true(before.load(0, 0))
    given[["chl"]].isel(time=slice(12)).to_zarr(tmp_path / "chl" / "v20190308", mode="w", consolidated=False)
    assert source_of(tmp_path / "*" / "v20190308").key != before.key
