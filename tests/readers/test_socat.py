import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.readers import socat, synthesis
from oceancarbon.readers.socat import read_observations

PREAMBLE = (
    "SOCAT data report\nExpocode\tversion\tDataset Name\tQC Flag\n"
    + 'SHIP1\t1.3N\t"Zoë\tD\n' * 9000
    + "\nExpocode\tversion\tQC_Flag\tyr\tmon\tday\thh\tmm\tss\tlongitude [dec.deg.E]\tlatitude [dec.deg.N]\t"
    "sal\tfCO2water_SST_wet [uatm]\tfCO2rec [uatm]\tfCO2rec_flag\n"
)
SAMPLES = [
    ("SHIP1", "A", 349.7, 42.3, 300, 2),
    ("SHIP2", "D", 349.2, 42.9, 400, 2),
    ("SHIP1", "A", 349.6, 42.2, 310, 2),
    ("SHIP1", "A", 349.5, 42.1, 320, 2),
    ("SHIP1", "A", 349.5, 42.1, 900, 3),
    ("SHIP1", "A", 349.5, 42.1, "NaN", 9),
    ("SHIP3", "E", 349.5, 42.1, 900, 2),
    ("SHIP4", "B", 360, 90, 7749, 2),
    ("SHIP4", "B", 180, -70, 7, 2),
]
SYNTHESIS = PREAMBLE + "".join(
    f"{ship}\t1.3N\t{grade}\t2001\t01\t31\t23\t59\t60.\t{lon}\t{lat}\t-1.0\t1.\t{fco2}\t{flag}\n"
    for ship, grade, lon, lat, fco2, flag in SAMPLES
)
JANUARY = pd.Timestamp("2001-01-01")
CELLS = [[JANUARY, -69.5, -179.5, 7, 1], [JANUARY, 42.5, -10.5, 355, 4], [JANUARY, 89.5, 0.5, 7749, 1]]


def cells(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_observations(path, **options).to_numpy().tolist()


@pytest.mark.parametrize("block_bytes", [100, synthesis.BLOCK_BYTES])
def test_the_synthesis_gives_cruises_equal_weight_and_honours_flags(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(synthesis, "BLOCK_BYTES", block_bytes)
    assert cells(tmp_path / "socat.tsv", SYNTHESIS) == CELLS


def test_the_synthesis_packed_or_saved_again_gives_the_same(tmp_path):
    with zipfile.ZipFile(tmp_path / "socat.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("SOCAT.tsv", SYNTHESIS.replace("\n", "\r\n"))
    assert cells(tmp_path / "socat.zip") == CELLS
    assert cells(tmp_path / "socat.gz", gzip.compress(SYNTHESIS.encode())) == CELLS
    assert cells(tmp_path / "socat.csv", SYNTHESIS.replace('"', "").replace("\t", ",")) == CELLS


def test_a_download_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="damaged or cut short"):
        cells(tmp_path / "socat.tsv", SYNTHESIS[:-12])


def test_the_gridded_csv(tmp_path):
    text = """\
valid_tax_date, valid_lat_month, valid_lon_month, valid_fco2_count_nobs_month, valid_fco2_ave_weighted_month
2001-01-16, 42.5, -10.5, 4, 355.
2001-01-16, 43.5, -10.5, 0, -1.E+34
"""
    assert cells(tmp_path / "grid.csv", text) == CELLS[1:2]
    older = (
        "Columns DATE, LAT\nDATE, LAT, LON, FCO2_COUNT_NOBS, FCO2_AVE_WTD\n"
        + '"2001-01-16", 42.5, -10.5, 4, 355'
    )
    assert cells(tmp_path / "grid.csv", older) == CELLS[1:2]


def test_the_gridded_netcdf_is_read_in_slabs(tmp_path, monkeypatch):
    monkeypatch.setattr(socat, "SLAB_CELLS", 8)
    fco2, dims = np.full((5, 2, 2), np.nan, np.float32), ("tmnth", "ylat", "xlon")
    fco2[0, 1, 0], fco2[4, 0, 1] = 355, 4310
    xr.Dataset(
        {
            "fco2_ave_weighted": (dims, fco2, {"units": "uatm"}),
            "fco2_count_nobs": (dims, np.full((5, 2, 2), 4)),
        },
        {
            "tmnth": ("tmnth", 11338.5 + 30 * np.arange(5), {"units": "days since 1970-01-01 00:00:00"}),
            "ylat": [41.5, 42.5],
            "xlon": [-10.5, -9.5],
        },
    ).to_netcdf(tmp_path / "grid.nc", encoding={"fco2_ave_weighted": {"_FillValue": -1e34}})
    expected = [CELLS[1], [pd.Timestamp("2001-05-01"), 41.5, -9.5, 4310, 4]]
    assert cells(tmp_path / "grid.nc") == expected
    assert cells(tmp_path / "grid.nc.gz", gzip.compress((tmp_path / "grid.nc").read_bytes())) == expected


def test_pco2_is_converted_with_its_temperature_or_refused(tmp_path):
    # The guide to best practices (Dickson et al. 2007, SOP 24) turns 350 µatm at 25 °C into 348.9.
    [cell] = cells(tmp_path / "a.csv", "year,month,lat,lon,pco2,sst\n2001,1,5,5,350,25\n")
    assert cell[3] == pytest.approx(348.9, abs=0.05)
    with pytest.raises(InputError, match="takes the temperature"):
        cells(tmp_path / "a.csv", "year,month,lat,lon,pco2\n2001,1,5,5,350\n")


def test_a_table_is_gridded_at_any_resolution_without_its_fill_values(tmp_path):
    text = "time,lat,lon,fco2\n2001-01-05,3,-3,300\n2001-01-25,1,-1,320\n2001-01-25,1,-1,-999\n"
    assert (
        cells(tmp_path / "a.csv", text, resolution=4)
        == [[JANUARY, 4, -2, 300, 1], [JANUARY, 0, -2, 320, 1]][::-1]
    )
    assert cells(tmp_path / "a.csv", resolution=10) == [[JANUARY, 5, -5, 310, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("year,lat,lon,fco2\n2001,1,1,300\n", "no time"),
        ("time,lat,lon,fco2\n2001-01-01,1,1,38.5\n", r"like fco2 \[Pa\]"),
        ("time,lat,lon,xco2\n2001-01-01,1,1,300\n", "no fco2"),
        ("time,lat,lon,fco2\n2001-01-01,1,1,-999\n", "no usable fCO2"),
    ],
)
def test_a_table_that_lacks_something_says_what(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        cells(tmp_path / "a.csv", text)


def test_real_cruises_gridded_here_match_socats_own_grid(reference_data):
    folder = reference_data / "surface/obs"
    grid = read_observations(folder / "socat_v2023_gridded_with_drivers_1982-2019.parquet")
    assert (len(grid), round(grid["fco2"].max())) == (317_887, 4310)
    both = read_observations(folder / "raw/DSG_trajectory_example.nc").merge(grid, on=["time", "lat", "lon"])
    # The other cells also hold cruises that the sample file lacks.
    assert ((both["fco2_x"] - both["fco2_y"]).abs() < 0.01).sum() >= 345
