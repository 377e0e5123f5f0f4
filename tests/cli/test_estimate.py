import csv
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import oceancarbon as oc
from oceancarbon.cli import app
from oceancarbon.readers import raw, writers

CRUISE = """\
id,Date,Latitude,Longitude,depth,Temp [°C],salinity,oxygen,note
007,2015-03-04,22.750,-158.0,5,24.512,35.101,210.4,Zoë
008,2015-03-14,22.750,-158.0,1000,4.021,34.472,-999,"deep, ""cold"" water"
009,2016-11-25,50.100,215.1,150,5.25,,180.75,NA
"""
SAMPLES = {
    "time": np.array(["2015-03-04", "2015-03-14"], "datetime64[s]"),
    "lat": 22.75,
    "lon": -158.0,
    "depth": np.array([5, 1000]),
    "temperature": np.array([24.512, 4.021]),
    "salinity": np.array([35.101, 34.472]),
    "oxygen": np.array([210.4, np.nan]),
}


def run(source, target, *options, variables="dic,ph"):
    arguments = ["estimate", str(source), str(target), "--variables", variables, *options]
    app(arguments, result_action="return_value", exit_on_error=False)
    return target


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture
def cruise(tmp_path):
    (tmp_path / "cruise.csv").write_text(CRUISE, encoding="utf-8")
    return tmp_path / "cruise.csv"


@pytest.fixture
def grid():
    """A model's output: descending latitude, longitude past 180, kelvin, amounts per volume, and land."""
    shape, dims = (2, 3, 4, 5), ("time", "lev", "latitude", "longitude")
    random = np.random.default_rng(1)
    salinity = random.uniform(34, 35, shape).astype(np.float32)
    salinity[..., 0, 0] = np.nan
    return xr.Dataset(
        {
            "so": (dims, salinity, {"units": "0.001"}),
            "temp": (dims, random.uniform(277, 285, shape), {"units": "K"}),
            "o2": (dims, np.full(shape, 0.2), {"units": "mol m-3"}),
            "mask": (dims[2:], np.ones(shape[2:], np.int8)),
        },
        {
            "time": pd.to_datetime(["2005-01-01", "2015-07-01"]),
            "lev": ("lev", [1e3, 2e4, 5e4], {"units": "cm"}),
            "latitude": [30.0, 20, 10, 0],
            "longitude": [170.0, 180, 190, 200, 210],
        },
        {"title": "A model"},
    )


def test_the_users_cells_stay_as_they_were_beside_the_estimates(cruise):
    output = run(cruise, cruise.with_name("out.csv"))
    for written, given in zip(output.read_text("utf-8").splitlines(), CRUISE.splitlines(), strict=True):
        assert written.startswith(given + ",")
    table, expected = pd.read_csv(output), oc.estimate(SAMPLES, ["dic", "ph"])
    for name in ("dic_estimate", "ph_estimate", "dic_uncertainty", "dic_equation"):
        assert_allclose(table[name][:2], expected[name])
    assert table["dic_equation"].tolist() == [7, 8, 0]
    assert table["parameters"].str.startswith(expected.attrs["parameters"]).all()


@pytest.mark.parametrize("suffix", [".tsv", ".parquet", ".nc", ".zarr"])
def test_every_format_keeps_ids_and_can_be_estimated_from_again(cruise, suffix):
    first = run(cruise, cruise.with_suffix(suffix), variables="dic")
    table = oc.read_table(first)
    assert table["id"].tolist() == ["007", "008", "009"]
    assert table["note"][0] == "Zoë"
    assert_allclose(table["dic_estimate"][:2], oc.estimate(SAMPLES, "dic")["dic_estimate"])
    again = pd.read_csv(run(first, cruise.with_name("again.csv"), variables="ph"))
    assert_allclose(again["ph_estimate"][:2], oc.estimate(SAMPLES, "ph")["ph_estimate"])


def test_decimal_commas_and_a_row_of_units_are_not_lost_in_the_output(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("lat;lon;depth;temp;sal;oxygen\n;;m;degC;;ml/l\n22,75;-158;1.000;4,02;34,47;1,1\n")
    output = run(source, tmp_path / "out.csv", variables="nitrate")
    assert rows(output)[1][:6] == ["22.75", "-158", "1000", "4.02", "34.47", "1.1"]
    assert oc.read_table(output)["oxygen"].equals(oc.read_table(source)["oxygen"])


@pytest.mark.parametrize("suffix", [".csv", ".zarr"])
def test_flags_under_one_repeated_heading_stay_with_their_columns(tmp_path, suffix):
    header = "lat,lon,depth,Salinity[pss],QF,Oxygen[µmol/kg],QF"
    (tmp_path / "in.txt").write_text(header + "\n0,-30,5,35,0,200,8\n", encoding="utf-8")
    output = run(tmp_path / "in.txt", tmp_path / f"out{suffix}", variables="nitrate")
    assert_array_equal(oc.read_table(output)[["salinity", "oxygen"]], [[35, np.nan]])
    assert suffix == ".zarr" or rows(output)[0][:7] == header.split(",")


def test_flags_of_measurements_and_of_estimates_are_kept_apart(tmp_path):
    (tmp_path / "in.csv").write_text("year,lat,lon,depth,salinity,dic,dic_flag\n2010,0,-30,5,35,2000,4\n")
    output = run(tmp_path / "in.csv", tmp_path / "out.csv", variables="dic")
    table = oc.read_table(output)
    assert_array_equal(table[["dic", "dic_flag", "dic_estimate_flag"]], [[np.nan, 4, 0]])
    with pytest.raises(oc.InputError, match="already has dic_estimate"):
        run(output, tmp_path / "again.csv", variables="dic")
    (tmp_path / "earlier.csv").write_text("lat,dic,dic_estimate,dic_flag\n0,2000,2010,3\n")
    assert oc.read_table(tmp_path / "earlier.csv")["dic"][0] == 2000


def test_options_reach_the_estimate(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("lat,W,SST,SSS,oxygen,sigma\n22.75,158,24.5,35.1,215,9\n")
    options = "--depth 0 --year 2010.5 --equations 7,16 --molar --ph calculated --precision float64"
    options += " --column lon=W --unit lon=degrees_west --column temperature=sst --column salinity=SSS"
    options += " --measurement-uncertainty oxygen=sigma --measurement-uncertainty salinity=0.2"
    table = pd.read_csv(run(source, tmp_path / "out.csv", *options.split()))
    expected = oc.estimate(
        {"lat": 22.75, "lon": -158, "depth": 0, "temperature": 24.5, "salinity": 35.1, "oxygen": 215},
        ["dic", "ph"],
        [7, 16],
        year=2010.5,
        molar=True,
        ph="calculated",
        precision="float64",
        measurement_uncertainty={"oxygen": 9, "salinity": 0.2},
    )
    assert table[list(expected)].iloc[0].tolist() == pytest.approx(list(expected.values()), rel=1e-12)


@pytest.mark.parametrize(("source", "target"), [("in.nc", "out.zarr"), ("in.zarr", "out.nc")])
@pytest.mark.parametrize("chunk_cells", [25, raw.CHUNK_CELLS])
def test_a_grid_stays_a_grid(tmp_path, monkeypatch, grid, source, target, chunk_cells):
    monkeypatch.setattr(raw, "CHUNK_CELLS", chunk_cells)
    if source.endswith(".nc"):
        grid.to_netcdf(tmp_path / source)
    else:
        grid.to_zarr(tmp_path / source, zarr_format=2)
    output = xr.load_dataset(run(tmp_path / source, tmp_path / target))
    expected = oc.estimate(grid, ["dic", "ph"])
    xr.testing.assert_identical(output[list(grid)].drop_attrs(deep=False), grid.drop_attrs(deep=False))
    xr.testing.assert_allclose(output["dic_estimate"], expected["dic_estimate"], rtol=0, atol=0.02)
    assert output["dic_estimate"].count() == grid["so"].count()
    assert output["dic_estimate"].attrs["units"] == "umol kg-1"
    assert output.attrs.items() >= {"title": "A model", "parameters": expected.attrs["parameters"]}.items()


def test_a_large_grid_is_not_loaded(tmp_path, monkeypatch, grid):
    monkeypatch.setattr(raw, "CHUNK_CELLS", 25)
    monkeypatch.setattr(
        writers, "_write_dataset", lambda dataset, path, _: (seen.append(dataset), path.touch())
    )
    seen = []
    grid.to_netcdf(tmp_path / "in.nc")
    run(tmp_path / "in.nc", tmp_path / "out.nc")
    assert np.prod(seen[0]["dic_estimate"].data.chunksize) <= 25


@pytest.mark.parametrize("target", ["out.nc", "out.parquet"])
def test_a_models_calendar_gives_the_year(tmp_path, grid, target):
    grid["time"] = ("time", [0, 3600], {"units": "days since 2005-01-01", "calendar": "360_day"})
    grid.to_netcdf(tmp_path / "in.nc")
    output = oc.read_table(run(tmp_path / "in.nc", tmp_path / target))
    expected = oc.estimate(grid.isel(time=1, drop=True), "dic", year=2015)["dic_estimate"]
    assert_allclose(output["dic_estimate"][60:], np.ravel(expected), atol=0.02)


def test_a_models_temp_is_potential_where_its_attributes_say_so(tmp_path, grid):
    grid["temp"].attrs["long_name"] = "Potential Temperature"
    grid.to_netcdf(tmp_path / "in.nc")
    output = xr.load_dataset(run(tmp_path / "in.nc", tmp_path / "out.nc"))
    expected = oc.estimate(grid.rename(temp="theta"), "dic")
    assert_allclose(output["dic_estimate"], expected["dic_estimate"], atol=0.02)


def test_the_world_ocean_atlas_needs_a_year_and_keeps_its_months(tmp_path, grid):
    atlas = grid.rename(so="s_an", temp="t_an", o2="o_an")
    atlas["time"] = ("time", [0.5, 1.5], {"units": "months since 1955-01-01 00:00:00"})
    atlas.to_netcdf(tmp_path / "in.nc")
    with pytest.raises(oc.InputError, match="--year"):
        run(tmp_path / "in.nc", tmp_path / "out.nc")
    output = xr.load_dataset(
        run(tmp_path / "in.nc", tmp_path / "out.nc", "--year", "2010"), decode_times=False
    )
    xr.testing.assert_identical(output["time"], atlas["time"])
    assert output["dic_equation"].max() == 7


def test_a_date_in_parts_is_joined_in_netcdf_too(tmp_path):
    parts = {"year": [2015, 2015], "month": [3, 3], "day": [4, 14]}
    table = pd.DataFrame(SAMPLES | parts).drop(columns="time")
    table.to_xarray().to_netcdf(tmp_path / "in.nc")
    output = xr.load_dataset(run(tmp_path / "in.nc", tmp_path / "out.nc"))
    assert_allclose(output["dic_estimate"], oc.estimate(SAMPLES, "dic")["dic_estimate"])


def test_a_real_argo_file_comes_back_unchanged(reference_data, tmp_path):
    source = xr.load_dataset(reference_data / "argo/SD5903586_001.nc")
    output = xr.load_dataset(run(reference_data / "argo/SD5903586_001.nc", tmp_path / "out.nc"))
    xr.testing.assert_equal(output[list(source)], source)
    assert (output["dic_equation"] == 7).sum() == 60


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    notes = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=A1", "-5.5", "-"]
    table = pd.DataFrame({"=note": notes, "lat": 0, "lon": -30, "depth": 5, "salinity": 35})
    table.to_parquet(tmp_path / "in.parquet")
    written = rows(run(tmp_path / "in.parquet", tmp_path / "out.csv", variables="alkalinity"))
    assert [row[0] for row in written] == [*(f"'{text}" for text in ["=note", *notes[:5]]), "-5.5", "-"]
    assert written[1][2] == "-30"


def test_no_output_overwrites_the_input(tmp_path, cruise, grid):
    (tmp_path / "soft.csv").symlink_to(cruise)
    (tmp_path / "hard.csv").hardlink_to(cruise)
    store = run(cruise, tmp_path / "store.zarr")
    (store / "inner.csv").write_text(CRUISE, encoding="utf-8")
    pairs = [(cruise, tmp_path / name) for name in ("cruise.csv", "soft.csv", "hard.csv")]
    for source, target in [*pairs, (store, store / "out.csv"), (store / "inner.csv", store)]:
        with pytest.raises(oc.InputError, match="would overwrite the input"):
            run(source, target)
    assert cruise.read_text(encoding="utf-8") == CRUISE


def test_a_failure_leaves_the_earlier_output_and_nothing_else(tmp_path, monkeypatch, cruise):
    def fill_the_disk(_, path, __):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr(writers, "_write_text", fill_the_disk)
    with pytest.raises(oc.InputError, match="No space left"):
        run(cruise, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cruise.csv", "out.csv"]


def test_an_earlier_store_is_replaced_but_another_folder_is_not(tmp_path, cruise):
    run(cruise, tmp_path / "out.zarr")
    assert "dic_estimate" not in xr.open_zarr(run(cruise, tmp_path / "out.zarr", variables="ph"))
    (tmp_path / "mine.zarr").mkdir()
    with pytest.raises(oc.InputError, match="holds no earlier output"):
        run(cruise, tmp_path / "mine.zarr")


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("out.xlsx", "", "must end in"),
        ("absent/out.csv", "", "no folder"),
        ("out.csv", "--column time= --column date=", "no time or year .* --year"),
        ("out.csv", "--column salinity=", "no salinity among id, Date"),
        ("out.csv", "--unit oxygen", "NAME=VALUE"),
        ("out.csv", "--unit oxygen=umol/l --molar", "leave --molar out"),
        ("out.csv", "--depth 0", "leave --depth out"),
        ("out.csv", "--equations 7,x", "numbers from 1 to 16"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(tmp_path, cruise, target, options, message):
    with pytest.raises(oc.InputError, match=message):
        run(cruise, tmp_path / target, *options.split())
    assert list(tmp_path.iterdir()) == [cruise]


def test_the_command_imports_no_heavy_library_that_it_does_not_need(cruise):
    script = (
        "import atexit, sys, oceancarbon.cli as cli; atexit.register(lambda: print(*sys.modules)); cli.main()"
    )
    arguments = ["estimate", cruise, cruise.with_name("out.csv"), "--variables", "dic"]
    modules = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    assert {"pandas", "prefect", "ray", "xarray", "dask"} & set(modules.stdout.split()) == {"pandas"}


@pytest.mark.parametrize("suffix", [".csv", ".nc", ".zarr"])
@pytest.mark.parametrize(
    "name", ["bottles/raw/33RO20131223_bottle.nc", "bottles/raw/33RR20160208_hy1.csv.gz"]
)
def test_estimates_for_a_real_cruise_lie_near_its_measurements(reference_data, tmp_path, name, suffix):
    measured = oc.read_table(reference_data / name)
    output = oc.read_table(run(reference_data / name, tmp_path / f"out{suffix}", variables="dic"))
    assert_array_equal(output["dic"], measured["dic"])
    assert (output["dic_estimate"] - measured["dic"]).abs().mean() < 6


def test_a_file_whose_dates_are_all_missing_is_refused(tmp_path):
    pd.DataFrame(SAMPLES | {"time": ""}).to_csv(tmp_path / "undated.csv", index=False)
    with pytest.raises(oc.InputError, match=r"all its dates are missing.*--year"):
        run(tmp_path / "undated.csv", tmp_path / "out.csv")


@pytest.mark.parametrize("suffix", ["csv", "nc"])
def test_parquets_unnamed_index_and_lists_are_kept(tmp_path, suffix):
    pd.DataFrame(SAMPLES | {"tags": [[1], None]}, ["A1", "B2"]).to_parquet(tmp_path / "in.parquet")
    table = oc.read_table(run(tmp_path / "in.parquet", tmp_path / f"out.{suffix}"))
    assert table["index"].tolist() == ["A1", "B2"]
    assert table["tags"].tolist() == ["[1]", ""]


@pytest.mark.parametrize("suffix", ["csv", "nc"])
def test_half_precision_and_binary_cells_are_written(tmp_path, suffix):
    extra = {"gain": np.float16([0.5, 2]), "blob": [b"\xff\xfe", b"ok"], "cruise": [1.5, 2]}
    pd.DataFrame(SAMPLES | extra).to_parquet(tmp_path / "in.parquet")
    table = oc.read_table(run(tmp_path / "in.parquet", tmp_path / f"out.{suffix}"))
    assert (table["gain"].tolist(), table["blob"][1], table["cruise"][0]) == ([0.5, 2], "ok", "1.5")


def test_water_that_is_declared_anoxic_is_estimated(tmp_path):
    pd.DataFrame(SAMPLES | {"oxygen": [3.0, 0.5]}).to_csv(tmp_path / "in.csv", index=False)
    output = run(tmp_path / "in.csv", tmp_path / "out.csv", "--unit", "oxygen=umol/kg")
    assert pd.read_csv(output)["dic_equation"].tolist() == [7, 7]


def test_parquets_index_may_repeat_a_column(tmp_path):
    pd.DataFrame(SAMPLES).set_index("time", drop=False).to_parquet(tmp_path / "in.parquet")
    assert rows(run(tmp_path / "in.parquet", tmp_path / "out.csv"))[0][: len(SAMPLES)] == list(SAMPLES)


def test_a_url_is_a_local_file_or_a_zarr_store(cruise, tmp_path):
    assert len(rows(run(f"file://{cruise}", tmp_path / "out.csv"))) == 4
    with pytest.raises(oc.InputError, match="no Zarr store opens there"):
        run("nonsense://cruise.zarr", tmp_path / "out.csv")
