from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.osse.platforms.checks import check_platforms
from oceancarbon.osse.platforms.files import mask_year, read_positions
from oceancarbon.osse.platforms.sampling import observe
from oceancarbon.osse.platforms.settings import Mask, Track
from oceancarbon.osse.truth.settings import ModelTruth
from oceancarbon.osse.truth.source import open_truth

CRUISE = """cruise,time,latitude,longitude
A,2001-03-04 06:00,-41.3,351.1
A,2001-03-04 18:00,-42.3,351.1
A,2001-03-20 06:00,-43.3,353.1
B,2001-12-31 23:00,-47.3,5.1
"""


def sampled(kind, path, truth, **settings):
    platform = kind(**{"file": {"url": str(path)}} | settings)
    return observe("it", platform, truth, read_positions(platform, [path]))


def dates_and_places(samples, truth):
    cells, months = truth.layout.cells, truth.layout.timeline.time[samples.step].astype("datetime64[M]")
    return list(zip(map(str, months), cells.lat[samples.cell], cells.lon[samples.cell], strict=True))


@pytest.fixture
def cruise(tmp_path):
    (tmp_path / "track.csv").write_text(CRUISE)
    return tmp_path / "track.csv"


def test_a_track_is_sailed_on_its_own_dates(cruise, globe):
    samples = sampled(Track, cruise, globe)
    expected = [("2001-03", -41, -9), ("2001-03", -43, -9), ("2001-03", -43, -7), ("2001-12", -47, 5)]
    assert dates_and_places(samples, globe) == expected
    assert list(samples.track) == [0, 0, 0, 1]
    assert len(sampled(Track, cruise, globe, period=1)) == 3
    assert len(sampled(Track, cruise, globe, every_year=True)) == 12


def test_a_track_of_other_years_is_refused_or_moved(cruise, region):
    with pytest.raises(
        InputError, match=r"'it': 3 of its rows, the first on 2001-03-04, lie outside .* `every_year"
    ):
        sampled(Track, cruise, region)
    assert list(sampled(Track, cruise, region, every_year=True).step) == [62, 62, 78, 364]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lat,lon\n-45,0\n", "no column for time"),
        ("time,lat,lon\n2001-01-01,-45,0\n2001-01-02,,0\n", "data row 2 lacks"),
        ("time,lat,lon\n2001-01-01,-45,0\n2001-01-02,-25,25\n", "runs over land at 25.00°S 25.00°E"),
    ],
)
def test_a_faulty_track_is_named(cruise, globe, text, message):
    cruise.write_text(text)
    with pytest.raises(InputError, match=message):
        sampled(Track, cruise, globe)


def test_a_mask_keeps_its_dates_in_a_series_and_gives_each_member_a_year_otherwise(tmp_path, globe, region):
    rows = {
        "time": pd.to_datetime(["2000-02-10", "2001-07-01", "2001-07-30", "2005-12-31"]),
        "lon": 0.5,
        "fco2": 380,
    }
    pd.DataFrame(rows | {"lat": [-41.5, -43.5, -45.5, -47.5]}).to_csv(
        path := tmp_path / "socat.csv", index=False
    )
    expected = [("2000-02", -41, 1), ("2001-07", -45, 1), ("2001-07", -43, 1)]
    assert dates_and_places(sampled(Mask, path, globe), globe) == expected
    members = [sampled(Mask, path, replace(region, member=member)) for member in range(3)]
    assert sorted(list(region.layout.timeline.month[each.step]) for each in members) == [[2], [7, 7], [12]]

    mask = Mask(file={"url": str(path)}, years=(2001, 2005))
    positions = partial(read_positions, paths=[path])
    assert check_platforms([("it", mask)], region.layout, 0, positions) == [1]
    with pytest.raises(InputError, match="no sample in the truth in 2005"):
        check_platforms([("it", mask.changed(months=7))], region.layout, 0, positions)


def test_a_gridded_mask(tmp_path, globe):
    axes = {
        "time": pd.date_range("2000-01", periods=3, freq="MS"),
        "lat": [-45.0, -41.0],
        "lon": [1.0, 181.0],
    }
    mask = xr.DataArray(np.zeros((3, 2, 2)), axes)
    mask[2, 1, 1] = 1
    mask.to_dataset(name="socat_mask").to_netcdf(tmp_path / "mask.nc")
    samples = sampled(Mask, tmp_path / "mask.nc", globe, variable="socat_mask")
    assert dates_and_places(samples, globe) == [("2000-03", -41, -179)]


def test_socat_samples_the_cesm_climatology_one_year_at_a_time(reference_data):
    model = reference_data / "surface/model/cesm_lens001_monthly_climatology_1deg.nc"
    path = reference_data / "surface/obs/socat_v2023_gridded_with_drivers_1982-2019.parquet"
    truth = open_truth(ModelTruth(files={"url": str(model)})).load(0, 0, ["pco2"])
    mask = Mask(file={"url": str(path)}, years=(2010, 2019))
    positions, table = read_positions(mask, [path]), pd.read_parquet(path, columns=["year"])
    years = [mask_year(positions, 0, member) for member in range(10)]
    assert sorted(years) == list(range(2010, 2020))
    samples = observe("socat", mask, truth, positions)
    assert 0.9 < len(samples) / (table["year"] == years[0]).sum() <= 1


def test_a_mask_without_dates_serves_every_year(tmp_path, globe):
    mask = xr.DataArray([[0.0, 0], [0, 1]], {"lat": [-45.0, -41.0], "lon": [1.0, 181.0]})
    mask.to_dataset(name="seen").to_netcdf(tmp_path / "mask.nc")
    assert list(sampled(Mask, tmp_path / "mask.nc", globe, variable="seen").step) == [
        12 * year + month for month in range(12) for year in range(3)
    ]
    with pytest.raises(InputError, match="mask without dates"):
        sampled(Mask, tmp_path / "mask.nc", globe, variable="seen", years=2001)
