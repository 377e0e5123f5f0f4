"""From providers' files to monthly series."""

import numpy as np
import pandas as pd
import PyCO2SYS
import pytest
import xarray as xr

from oceancarbon.errors import InputError
from oceancarbon.stations.config import AlkalinityRelation
from oceancarbon.stations.derive import with_dic
from oceancarbon.stations.gridded import series_at
from oceancarbon.stations.monthly import mixed_layer_depth, monthly_series
from oceancarbon.stations.samples import read_samples
from oceancarbon.surface.config import DriverSource


def written(folder, **files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return read_samples([folder / name for name in files])


@pytest.mark.parametrize(
    ("temperatures", "expected"),
    [([26, 25, 24.9, 24.5], 37.5), ([25, 25, 25.4, 20], 20), ([25, 25, 25, 25], 60)],
)
def test_the_mixed_layer_ends_two_tenths_of_a_degree_from_10_m(temperatures, expected):
    assert mixed_layer_depth(np.array([1, 10, 30, 60]), np.array(temperatures)) == pytest.approx(expected)


def test_bottles_below_the_mixed_layer_are_left_out(tmp_path):
    rows = [
        "01-05,5,20,2000",
        "01-05,80,19.9,2010",
        "01-05,150,17,2100",
        "03-05,5,25,1980",
        "03-05,25,22,2050",
    ]
    samples = written(tmp_path, a="date,depth,temperature,dic\n" + "".join(f"2001-{row}\n" for row in rows))
    np.testing.assert_array_equal(monthly_series(samples)["dic"], [2005, np.nan, 1980])


def test_overlapping_deployments_count_once_and_flags_are_heeded(tmp_path):
    header = "Mooring Name,Date,Time,xCO2  SW (wet) (umol/mol),QF,SST (C),Salinity,pCO2 SW (sat) uatm\n"
    first = "M,6/1/09,1:00,1,2,9,32,300\nM,6/2/09,1:00,1,2,9,32,400\nM,6/2/09,4:00,1,3,9,32,900\n"
    second = "M,06/02/2009,01:00,1,2,9,32,400\nM,06/02/2009,04:00,1,2,-999,32,400\n"
    monthly = monthly_series(written(tmp_path, a=header + first, b=header + second))
    assert monthly.to_dict("records") == [
        {"time": pd.Timestamp("2009-06"), "temperature": 9, "salinity": 32, "pco2": 350}
    ]


def test_the_layout_of_bios(tmp_path):
    text = "/Variables\n Id ,\t yyyymmdd, decy , time, latN , lonW , QF, Depth, Temp, CO2,\n" + "".join(
        f"100010811{bottle}\t 20010305\t2001.17\t 455\t {lat}\t 64.1\t {flag}\t 5.0\t 20.1\t {dic}\n"
        for bottle, (lat, flag, dic) in enumerate(
            [(31.7, 2, 2050), (31.7, -3, 2300), (31.7, 2, -999), (27, 2, 2000)]
        )
    )
    samples = written(tmp_path, a=text)
    np.testing.assert_array_equal(
        samples[["lon", "dic"]].round(3), [[-64.1, 2050], [-64.1, np.nan], [-64.1, np.nan]]
    )


def test_hot_dogs_files_are_joined_by_bottle(tmp_path):
    layout = "botid, date, time, press, {}, \n#, mmddyy, hhmmss, dbar, {}, \n0440200410, 012093, 064754, 100.0, {},\n0"
    [bottle] = written(
        tmp_path, a=layout.format("dic", "umol/kg", 2001.5), b=layout.format("theta", "ITS-90", 20)
    ).itertuples()
    assert (bottle.time, bottle.dic) == (pd.Timestamp("1993-01-20"), 2001.5)
    assert (bottle.depth, bottle.temperature) == pytest.approx((99.3, 20.019), rel=5e-4)


@pytest.mark.parametrize(("site", "file"), [("HOT", "HOT_surface_CO2.txt"), ("BATS", "BATS.csv")])
def test_surface_files_give_the_monthly_inputs_of_r(reference_data, golden, site, file):
    ours = monthly_series(read_samples([reference_data / "stations" / file])).set_index("time")["dic"]
    theirs = golden("monthly_inputs").query("site == @site").set_index("time")["dic"]
    assert ours[theirs.index].isna().equals(theirs.isna())
    # A few of BATS's bottles lie below the mixed layer.
    assert (ours - theirs).abs().dropna().quantile([0.95, 1]).le([1e-3, 1.5]).all()


@pytest.mark.parametrize(
    ("pattern", "name", "months", "low", "high"),
    [
        ("hot_dogs/*", "dic", 216, 1935, 2030),
        ("bats_pigments.txt", "chl", 346, 0, 3),
        ("cariaco_niskin.csv", "dic", 198, 1980, 2170),
        ("papa/*", "pco2", 104, 350, 415),
        ("whots/*", "fco2", 47, 350, 400),
    ],
)
def test_every_provider_is_read(reference_data, pattern, name, months, low, high):
    values = monthly_series(read_samples(sorted((reference_data / "stations").glob(pattern))))[name].dropna()
    assert len(values) == months
    assert values.between(low, high).all()


def test_derived_dic_and_its_error_match_pyco2sys():
    daily = pd.DataFrame({"temperature": 9.0, "salinity": 32.5, "pco2": [380, None], "ph": [7.9, 8.05]})
    derived = with_dic(daily, 50, -145, AlkalinityRelation(slope=37, intercept=988, uncertainty=3))
    for row, (value, kind, error) in enumerate([(380, 4, 3), (8.05, 3, 0.05)]):
        theirs = PyCO2SYS.sys(
            *(37 * 32.5 + 988, value, 1, kind),
            temperature=9,
            salinity=32.5,
            opt_k_carbonic=10,
            uncertainty_into=["dic"],
            uncertainty_from={"par1": 3, "par2": error, **PyCO2SYS.uncertainty_OEDG18},
        )
        assert derived["dic"][row] == pytest.approx(theirs["dic"], abs=0.01)
        assert derived["dic_uncertainty"][row] == pytest.approx(theirs["u_dic"], rel=0.02)


def test_gridded_sources_are_spliced_at_the_nearest_water(tmp_path):
    months, sources = pd.Series(pd.date_range("2001", periods=6, freq="MS")), []
    for name, steps, offset in (("old", slice(0, 4), 1), ("new", slice(2, 6), 0)):
        sst = np.ones((6, 4, 4)) * (np.arange(6) + 20 + offset)[:, None, None]
        sst[:, 1, 1] = np.nan
        axes = {"time": months.to_numpy(), "lat": [8.0, 10, 12, 14], "lon": [294.0, 296, 298, 300]}
        xr.DataArray(sst, axes, name="sst", attrs={"units": "degC"})[steps].to_netcdf(tmp_path / f"{name}.nc")
        sources.append((DriverSource(source=name), [tmp_path / f"{name}.nc"]))
    assert list(series_at("temperature", sources, 10, -64, months)) == pytest.approx(range(20, 26))
    with pytest.raises(InputError, match="longitude positive east"):
        series_at("temperature", sources, 10, 64, months)
