"""Each provider's flags, adjusted values and look-alike columns."""

import gzip

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

import oceancarbon as oc


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "file.txt").write_text(text, encoding=encoding)
    return oc.read_table(tmp_path / "file.txt")


@pytest.mark.parametrize("prefix", ["", "G2"])
def test_glodap(tmp_path, prefix):
    headings = [
        "year",
        "month",
        "day",
        "hour",
        "latitude",
        "longitude",
        "tco2",
        "tco2f",
        "tco2qc",
        "phts25p0",
        "phtsinsitutp",
    ]
    rows = "1989.0,4,31,-9999,10,190,2100,2.0,1,7.6,7.9\n1989.0,5,2,6,10,20,2200,9.0,1,7.6,-9999\n"
    table = read(tmp_path, ",".join(prefix + heading for heading in headings) + "\n" + rows)
    assert table["time"].tolist() == [pd.Timestamp("1989-05-01"), pd.Timestamp("1989-05-02 06:00")]
    assert_array_equal(table[["lon", "dic", "ph"]], [[-170, 2100, 7.9], [20, nan, nan]])


def test_whp_exchange(tmp_path):
    table = read(
        tmp_path,
        """BOTTLE,20200101XX
# DATE, TIME and LATITUDE were corrected
BTLNBR_FLAG_W,DATE,TIME,DEPTH,CTDPRS,CTDSAL,SALNTY,SALNTY_FLAG_W,TCARBN,TCARBN_FLAG_W,PH_TOT,PH_TMP
,,,METERS,DBAR,PSS-78,PSS-78,,UMOL/KG,,,DEG C
2,20160219, 0557,4000, 10,34.1,34.5,2,2100,6,7.8,25
2,20160219, 0557,4000, 20,34.2,34.6,4,2110,3,7.7,25
3,20160219, 0557,4000, 30,34.3,34.7,2,2120,2,7.6,25
END_DATA
Anything may follow
""",
    )
    assert_array_equal(
        table[["salinity", "dic", "ph_reported"]], [[34.5, 2100, 7.8], [34.2, nan, 7.7], [34.3, nan, nan]]
    )
    assert (table["time"] == "2016-02-19 05:57").all()
    assert not {"depth", "ph"} & set(table)
    assert table["bottom_depth"][0] == 4000


@pytest.mark.parametrize(
    "columns", ["ph,ph_temperature\n1,7.8,25", "pH [NBS]\n1,7.8", "ph,ph_scale\n1,7.8,seawater"]
)
def test_ph_on_another_scale_or_at_another_temperature_is_kept_apart(tmp_path, columns):
    table = read(tmp_path, "depth," + columns)
    assert "ph" not in table
    assert table["ph_reported"][0] == 7.8


def test_adjusted_values_alone_are_found(tmp_path):
    table = read(tmp_path, "platform_number,pres,doxy_adjusted,doxy_adjusted_qc\n1,5,200,1\n1,9,210,3\n")
    assert_array_equal(table["oxygen"], [200, nan])


def test_floatviz(tmp_path):
    body = (
        "//WMO ID: 1\nStation\tmon/day/yr\thh:mm\tLat [°N]\tQF\tpHinsitu[Total]\tQF\tTALK_LIAR[µmol/kg]\tQF\n"
        + "".join(f"1\t04/05/2014\t03:18\t-55\t4\t7.9\t{flag}\t2348\t0\n" for flag in (0, 4, 8))
    )
    adjusted = read(tmp_path, "//!! ADJUSTED DATA FILE !!\n" + body, "latin-1")
    assert adjusted["time"][0] == pd.Timestamp("2014-04-05 03:18")
    assert_array_equal(adjusted[["lat", "ph"]], [[-55, 7.9], [-55, nan], [-55, nan]])
    assert "alkalinity" not in adjusted
    unadjusted = read(tmp_path, body, "latin-1")
    assert_array_equal(unadjusted[["ph", "ph_raw"]], [[nan, 7.9], [nan, 7.9], [nan, nan]])


def test_argo_prefers_adjusted_values_and_never_trusts_a_raw_sensor(tmp_path):
    def levels(values):
        return ("N_PROF", "N_LEVELS"), np.array([values])

    def flags(text):
        return levels([flag.encode() for flag in text])

    profile = {"PLATFORM_NUMBER": ("N_PROF", ["5900001"]), "CYCLE_NUMBER": ("N_PROF", [7])}
    profile |= {"PRES": levels([5, 10, 15, nan]), "PRES_QC": flags("111 ")}
    for name, raw, adjusted in (("PSAL", 35.0, 35.1), ("DOXY", 180.0, 200.0)):
        profile |= {name: levels([raw, raw, raw, nan]), f"{name}_QC": flags("111 ")}
        profile |= {
            f"{name}_ADJUSTED": levels([adjusted, nan, nan, nan]),
            f"{name}_ADJUSTED_QC": flags("84  "),
        }
    xr.Dataset(profile).to_netcdf(tmp_path / "profile.nc")
    table = oc.read_table(tmp_path / "profile.nc")
    assert_array_equal(
        table[["salinity", "oxygen", "oxygen_raw"]], [[35.1, 200, 180], [nan, nan, 180], [35, nan, 180]]
    )


@pytest.mark.parametrize("name", ["4902481_Sprof", "SD5903586_001", "SD3902131_039", "SR6903247_019"])
def test_real_argo_files_follow_their_data_modes(reference_data, name):
    path = reference_data / "argo" / f"{name}.nc"
    table, source = oc.read_table(path), xr.load_dataset(path)
    parameters = np.char.strip(source["STATION_PARAMETERS"].to_numpy().astype(str))
    for theirs, ours in (("TEMP", "temperature"), ("PSAL", "salinity"), ("DOXY", "oxygen")):
        real_time = (source["PARAMETER_DATA_MODE"].to_numpy()[parameters == theirs] == b"R")[:, None]
        values = np.where(real_time, source[theirs], source[f"{theirs}_ADJUSTED"])
        flags = np.where(real_time, source[f"{theirs}_QC"], source[f"{theirs}_ADJUSTED_QC"]).astype(str)
        good = np.isin(flags, list("1258")) & ~(real_time & (ours == "oxygen"))
        assert_array_equal(table[ours].dropna(), values[good])


def test_real_glodap_reads_alike_with_and_without_the_prefix(reference_data, tmp_path):
    path = reference_data / "bottles/raw/GLODAPv2_first_5_datasets.csv.gz"
    header, rows = gzip.decompress(path.read_bytes()).decode().split("\n", 1)
    table, prefixed = oc.read_table(path), read(tmp_path, "G2" + header.replace(",", ",G2") + "\n" + rows)
    ours = ["time", *table.attrs["units"]]
    pd.testing.assert_frame_equal(table[ours], prefixed[ours])
    assert_array_equal(table["dic"], pd.read_csv(path, na_values=-9999)["tco2"])


@pytest.mark.parametrize("name", ["33RR20160208_hy1.csv.gz", "33RO20131223_bottle.nc"])
def test_real_cruises_agree_with_the_merged_bottle_table(reference_data, name):
    table = oc.read_table(reference_data / "bottles/raw" / name)
    merged = pd.read_parquet(
        reference_data / "bottles/bottles.parquet", filters=[("cruise", "==", name[:12])]
    )
    assert table["dic"].count() == pytest.approx(merged["tco2"].count(), rel=0.02)
    assert_allclose(table["dic"].median(), merged["tco2"].median(), atol=1)


def test_the_real_float_has_its_documented_profiles(reference_data):
    table = oc.read_table(reference_data / "argo/9031SOOCNQC.TXT")
    assert (table["profile"].nunique(), table["ph"].count(), table["nitrate"].count()) == (130, 8342, 8284)
    assert table["lon"][0] == pytest.approx(-150.011)
    assert not {"dic", "alkalinity", "pco2"} & set(table)
