import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import oceancarbon as oc
from oceancarbon.cli.stations import fill
from oceancarbon.stations.demo import simulated_months


@pytest.fixture
def frame():
    frame = simulated_months(months=48).round({"dic": 2, "temperature": 2, "salinity": 3, "chl": 3})
    return frame.assign(dic=frame["dic"].mask(frame.index % 5 == 2), note="=1+1")


@pytest.fixture
def source(frame, tmp_path):
    frame.to_csv(tmp_path / "in.csv", index=False)
    return str(tmp_path / "in.csv")


def test_the_command_needs_no_heavy_library(frame, source, tmp_path):
    heavy = "{'prefect', 'ray', 'numba', 'scipy', 'xarray', 'matplotlib'}"
    script = f"import sys; from oceancarbon.cli import main\ntry: main()\nfinally: print({heavy} & set(sys.modules))"
    arguments = ["fill", source, tmp_path / "out.csv", "--variable", "dic"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    assert done.stdout.endswith("10 of 48 values are filled\nset()\n")
    written, expected = pd.read_csv(tmp_path / "out.csv"), oc.fill_gaps(frame, "dic")
    pd.testing.assert_frame_equal(written.filter(like="dic"), expected.filter(like="dic"))
    assert set(written["note"]) == {"'=1+1"}


def test_a_spreadsheet_s_file_with_absent_rows(frame, tmp_path):
    table = frame.drop(index=10).rename(columns={"time": "Date", "dic": "d13C"})
    table.to_csv(
        tmp_path / "in.csv", sep=";", decimal=",", date_format="%d.%m.%Y", index=False, encoding="utf-8-sig"
    )
    fill(str(tmp_path / "in.csv"), tmp_path / "out.nc", variable="d13C", plot=tmp_path / "plot.png")
    expected = oc.fill_gaps(frame.drop(index=10), "dic", step="month")
    with xr.open_dataset(tmp_path / "out.nc") as written:
        np.testing.assert_allclose(written["d13C"], expected["dic"])
        np.testing.assert_array_equal(written["time"], frame["time"])
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_averaging_does_not_turn_filled_values_into_observations(frame, source, tmp_path):
    fill(source, tmp_path / "once.csv", variable="dic", method="linear")
    fill(str(tmp_path / "once.csv"), tmp_path / "twice.csv", variable="dic", monthly=True)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "twice.csv")["dic"], oc.fill_gaps(frame, "dic")["dic"])


def test_a_mooring_is_filled_by_day_from_its_daily_means(tmp_path):
    rows = "M,6/1/09,1:00,1,2,300\nM,6/1/09,4:00,1,2,310\nM,6/2/09,1:00,1,4,900\nM,6/3/09,1:00,1,2,325\n"
    (tmp_path / "in.csv").write_text("Mooring,Date,Time,xCO2 SW (wet),QF,pCO2 SW (sat) uatm\n" + rows)
    fill(str(tmp_path / "in.csv"), tmp_path / "out.csv", variable="pco2", method="linear", step="day")
    assert list(pd.read_csv(tmp_path / "out.csv")["pco2"]) == [305, 315, 325]


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("in.csv", {}, "overwrite the input"),
        ("out.csv", {"plot": "link.png"}, "overwrite the input"),
        ("out.csv", {"plot": "plot.txt"}, "must end in .png"),
        ("out.csv", {"plot": "plot.png", "variable": "oxygen"}, "no single column"),
    ],
)
def test_a_refusal_leaves_the_folder_as_it_was(source, tmp_path, target, options, message):
    (tmp_path / "link.png").symlink_to(source)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    plot = {"plot": tmp_path / options["plot"]} if "plot" in options else {}
    with pytest.raises(oc.InputError, match=message):
        fill(source, tmp_path / target, **{"variable": "dic"} | options | plot)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("file", "months", "gaps", "mean"),
    [
        ("HOT_surface_CO2.txt", 435, 104, 1985),
        ("cariaco_niskin.csv", 255, 57, 2073),
        ("papa/Papa_145W_50N_Jun2016_Jun2017.csv", 13, 0, 2025),
    ],
)
def test_a_provider_s_file_becomes_a_monthly_series(reference_data, tmp_path, file, months, gaps, mean):
    fill(str(reference_data / "stations" / file), tmp_path / "out.parquet", variable="dic")
    written = pd.read_parquet(tmp_path / "out.parquet")
    assert (len(written), written["dic_filled"].sum()) == (months, gaps)
    assert written["dic"].mean(skipna=False) == pytest.approx(mean, abs=10)
