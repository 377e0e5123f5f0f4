"""Each ordinary mistake ends in one message, before Prefect or Ray starts."""

import shutil
import sys

import pytest
import xarray as xr

from oceancarbon.cli import main
from support.services import free_port
from support.surface import edit_config, write_small_job


@pytest.fixture(scope="module")
def clean_job(tmp_path_factory):
    return write_small_job(tmp_path_factory.mktemp("job"))


@pytest.fixture
def config(clean_job, tmp_path):
    return shutil.copytree(clean_job.parent, tmp_path / "job") / clean_job.name


@pytest.fixture
def refusal(config, tmp_path, monkeypatch, capsys):
    def run(*options):
        monkeypatch.setenv("OCEANCARBON_STORE", str(tmp_path / "store"))
        monkeypatch.setattr(sys, "argv", ["oceancarbon", "update", str(config), *options])
        with pytest.raises(SystemExit) as stop:
            main()
        assert "Starting Prefect" not in capsys.readouterr().err
        assert stop.value.code.startswith("error: ")
        assert "\n" not in stop.value.code
        return stop.value.code

    return run


def test_missing_file(config, refusal):
    (config.parent / "ships.parquet").unlink()
    assert "ships has no file at" in refusal()


def test_truncated_file(config, refusal):
    fields = config.parent / "fields.nc"
    fields.write_bytes(fields.read_bytes()[:5000])
    assert "fields.nc is not a whole NetCDF file" in refusal()


@pytest.mark.parametrize(("unit", "expected"), [("K", "Set `units` to the file's real unit"), ("m", "degC")])
def test_wrong_unit(config, refusal, unit, expected):
    fields = xr.load_dataset(config.parent / "fields.nc")
    fields["sst"].attrs["units"] = unit
    fields.to_netcdf(config.parent / "fields.nc")
    assert expected in refusal()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"modle": {}}, "unknown key 'modle'; did you mean 'model'?"),
        ({"flux": {"lwa": "x"}}, "flux: unknown key 'lwa'; did you mean 'law'?"),
        ({"flux": {"law": "nightingale2000"}}, "add the driver `wind`"),
        ({"observations": "shps"}, "did you mean 'ships'?"),
        ({"catalog": "absent.yaml"}, "There is no catalog at"),
        ({"regions": {"source": "fields", "names": {1: "Global"}}}, "the name 'Global' is taken"),
        ({"resolution": 7}, "does not divide 180"),
        ({"elevation": {"source": "fields", "variable": "z"}}, "has no variable 'z'"),
    ],
)
def test_mistyped_setting(config, refusal, settings, expected):
    edit_config(config, **settings)
    assert expected in refusal()


def test_password_in_a_url_is_refused_and_not_repeated(config, refusal):
    edit_config(config, observations={"url": "http://me:hunter2@127.0.0.1/ships.csv"})
    message = refusal()
    assert "belongs in a catalog" in message
    assert "hunter2" not in message


def test_repeated_key(config, refusal):
    config.write_text(config.read_text() + "first_year: 2016\n")
    assert "'first_year' is given twice" in refusal()


def test_bad_month(refusal):
    assert "write it as 2020-08" in refusal("--through", "August")


def test_unwritable_store(config, refusal):
    assert "Give --store a folder that you may write to" in refusal("--store", f"{config}/store")


@pytest.mark.slow
def test_missing_bucket(bucket, refusal):
    assert "Check that the bucket exists" in refusal("--store", "s3://absent/store")


def test_unreachable_ray_head(refusal):
    assert "No Ray head answers at" in refusal("--ray", f"127.0.0.1:{free_port()}")
