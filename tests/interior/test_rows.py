import numpy as np
import pandas as pd
import pytest
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.interior.config import INPUTS, BottleSource, SurfaceSource
from oceancarbon.interior.models.bottles import read_bottles
from oceancarbon.interior.models.surface_cells import read_surface, surface_folds
from oceancarbon.simulation.interior import bottles as simulated_bottles
from oceancarbon.surface.config import Station

BOTTLES = simulated_bottles(14, seed=1).dropna().reset_index(drop=True)
QC = ["G2salinityqc", "G2oxygenqc", "G2nitrateqc", "G2phosphateqc", "G2silicateqc", "G2tco2qc", "G2talkqc"]


def read(table, folder, **settings):
    table.to_parquet(folder / "bottles.parquet")
    return read_bottles(BottleSource(url="bottles.parquet", **settings), [folder / "bottles.parquet"], 3, 0)


def test_every_row_is_kept_or_counted(tmp_path):
    table = BOTTLES.copy()
    table.loc[:2, "oxygen"], table.loc[3:6, "nitrate"], table.loc[7, "oxygen"] = np.nan, np.nan, 700
    table.loc[8, "salinity"], table.loc[9, ["dic", "alkalinity"]] = 80, np.nan
    bottles, counts = read(table, tmp_path)
    assert counts["dropped"] == {
        "neither DIC nor alkalinity": 1,
        "no usable salinity": 1,
        "no usable oxygen": 3,
    }
    assert counts["kept"] == len(bottles) == len(table) - 5
    assert counts["lacking"]["nitrate"] == (~bottles["complete"]).sum() == 4
    assert counts["out_of_range"] == {"oxygen": 1}
    assert list(bottles["oxygen"][~bottles["trains"]]) == [700]
    assert "salinity" in counts["remarks"][0]
    assert bottles.groupby("cruise", observed=True)["fold"].nunique().max() == 1


@pytest.mark.parametrize("name", ["silicate", "oxygen", "cruise", "time", "alkalinity"])
def test_a_lacking_column_is_refused_by_name(tmp_path, name):
    with pytest.raises(InputError, match=f"have no {name};"):
        read(BOTTLES.drop(columns=name), tmp_path)


def test_an_empty_column_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="dropped for no usable oxygen"):
        read(BOTTLES.assign(oxygen=np.nan), tmp_path)


def test_secondary_quality_control(tmp_path):
    table = BOTTLES.assign(**dict.fromkeys(QC, 1.0))
    table.loc[:9, "G2oxygenqc"], table.loc[10:14, "G2tco2qc"], table.loc[14, "G2talkqc"] = 0, 0, 0
    bottles, counts = read(table, tmp_path, secondary_qc=True)
    assert counts["dropped"] == {"no secondary quality control": 11}
    assert list(bottles[["dic", "alkalinity"]].isna().sum()) == [4, 0]
    assert len(read(table, tmp_path)[0]) == len(table)
    with pytest.raises(InputError, match=r"needs GLODAP's columns salinityqc"):
        read(BOTTLES, tmp_path, secondary_qc=True)


def everywhere(table):
    return pd.DataFrame(dict.fromkeys(INPUTS, 1.0), table.index)


@pytest.mark.parametrize("suffix", ["nc", "csv"])
def test_socats_gridded_files_with_the_papers_limits_on_spread(tmp_path, suffix):
    columns = {
        "fco2_ave_weighted": [400, 400, 400, 400, 3000, 400, -1e34],
        "fco2_std_weighted": [19, 21, 1, 1, 1, 1, -1e34],
        "sst_ave_weighted": [20] * 6 + [-1e34],
        "sst_std_weighted": [1.4, 0, 1.6, 0, 0, 0, -1e34],
        "salinity_ave_weighted": [35] * 6 + [-1e34],
        "salinity_std_weighted": [0.4, 0, 0, 0.6, 0, 0, -1e34],
    }
    lon, file = -170.5 + 3 * np.arange(7), tmp_path / f"socat.{suffix}"
    if suffix == "nc":
        variables = {name: (("tmnth", "ylat", "xlon"), [[values]]) for name, values in columns.items()}
        xr.Dataset(
            variables, {"tmnth": pd.to_datetime(["2001-03-16"]), "ylat": [0.5], "xlon": lon}
        ).to_netcdf(file)
    else:
        place = {"valid_tax_date": "2001-03-16", "valid_lat_month": 0.5, "valid_lon_month": lon}
        table = pd.DataFrame(place | {f"valid_{name}_month": values for name, values in columns.items()})
        table[:-1].to_csv(file, index=False)
    station = Station(url="station.csv", lat=0, lon=-155)
    rows, counts = read_surface(SurfaceSource(url=str(file)), [file], everywhere, [station], 0)
    assert counts["dropped"] == {
        "a spread of co2 above 20": 1,
        "a spread of temperature above 1.5": 1,
        "a spread of salinity above 0.5": 1,
        "out of range": 1,
        "beside a station": 1,
    }
    assert list(rows["pco2"]) == pytest.approx([401.36], abs=0.02)  # From fCO2.


def test_a_surface_cell_is_withheld_with_the_cruise_that_passed_it():
    time = pd.to_datetime(["2001-03-16", "2001-04-16"])
    cells = pd.DataFrame({"time": time, "lat": 11.5, "lon": -31.5})
    bottles = pd.DataFrame({"time": time[:1], "lat": 12.2, "lon": -33.0, "fold": 3})
    dealt = surface_folds(cells, bottles, 5)
    assert list(dealt["fold"]) == [1, 1]
    assert list(dealt["barred"]) == [0b1010, 0b0010]


def test_the_reference_bottles_give_the_scored_rows(reference_data):
    file = reference_data / "bottles" / "bottles.parquet"
    bottles = read_bottles(BottleSource(url=str(file)), [file], 5, 0)[0]
    assert (
        bottles["complete"] & bottles["dic"].notna() & bottles["salinity"].between(30, 37)
    ).sum() == 297_033
