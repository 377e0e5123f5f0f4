"""The command on two Ray nodes and a bucket, while drivers and nodes are killed."""

import os
import re
import shutil
import subprocess
import time

import pytest
import s3fs
import xarray as xr

import oceancarbon as oc
from support.services import command_line, ray_cluster, run_command
from support.surface import assert_same_values, edit_config, write_small_job

pytestmark = pytest.mark.slow
PROGRESS = re.compile(r"(.+): (\d+) computed")


@pytest.fixture(scope="module")
def cluster(bucket, tmp_path_factory):
    with ray_cluster(tmp_path_factory.mktemp("cluster")) as nodes:
        yield nodes


@pytest.fixture(scope="module")
def environment(cluster, prefect_url):
    return os.environ | {"PREFECT_API_URL": prefect_url}


@pytest.fixture(scope="module")
def undisturbed(environment, tmp_path_factory):
    """The job, and what it gives on a local disk with one local worker."""
    config = write_small_job(tmp_path_factory.mktemp("job"))
    store = tmp_path_factory.mktemp("store")
    done = run_command("update", config, "--store", store, "--workers", 1, env=environment)
    assert done.returncode == 0, done.stderr
    return config, oc.open_product(store, "surface").load()


def start(config, store, cluster, environment):
    command = command_line("update", config, "--store", store, "--ray", cluster.address)
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def finished_pieces(store):
    files = s3fs.S3FileSystem(use_listings_cache=False).find(store, detail=True)
    return {path: file["LastModified"] for path, file in files.items() if path.endswith("done.json")}


def test_workers_need_only_the_bucket_and_survive_a_lost_node(
    undisturbed, bucket, cluster, environment, tmp_path
):
    config, expected = undisturbed
    sources = shutil.copytree(config.parent, tmp_path / "sources")
    store, output = f"{bucket}/lost-node", ""
    with start(sources / config.name, store, cluster, environment) as driver:
        for line in driver.stdout:
            output += line
            if line.startswith("Find the ocean"):
                shutil.rmtree(sources)
            if line.startswith(("Match observations", "Validate")):
                time.sleep(0.2)
                cluster.replace_second_node()
    assert driver.returncode == 0, output

    [version] = oc.versions(store, "surface")
    assert_same_values(xr.open_zarr(f"{version['url']}/data.zarr").load(), expected)
    for name in ("manifest.json", "metrics.json", "report.html"):
        output += s3fs.S3FileSystem().read_text(f"{version['url']}/{name}")
    assert environment["AWS_SECRET_ACCESS_KEY"] not in output


def test_a_driver_killed_in_every_stage_loses_nothing(undisturbed, bucket, cluster, environment, tmp_path):
    config, expected = undisturbed
    store = f"{bucket}/killed-driver"
    earlier = shutil.copytree(config.parent, tmp_path / "earlier") / config.name
    edit_config(earlier, first_year=2016, resolution=10)
    with start(earlier, store, cluster, environment) as driver:
        assert "Published" in driver.communicate()[0]
    previous = oc.open_product(store, "surface").load()

    # Each run is killed in the stage after the furthest one that has been seen to end.
    ended, finished = set(), {}
    while "Predict" not in ended:
        with start(config, store, cluster, environment) as driver:
            stages = (match[1] for line in driver.stdout if (match := PROGRESS.match(line)))
            ended.add(next(stage for stage in stages if stage not in ended))
            time.sleep(0.2)
            driver.kill()
        assert_same_values(oc.open_product(store, "surface").load(), previous)
        finished = finished_pieces(store) | finished
    assert len(ended) >= 8

    with start(config, store, cluster, environment) as driver:
        output = driver.communicate()[0]
    assert [stage for stage, computed in PROGRESS.findall(output) if int(computed)] == [
        "Write data and report"
    ]
    assert finished.items() <= finished_pieces(store).items()
    assert_same_values(oc.open_product(store, "surface").load(), expected)


def test_workers_that_fail_give_one_message(bucket, cluster, environment, tmp_path):
    config = write_small_job(tmp_path)
    (tmp_path / "samples.csv").write_text("time,lat,lon\n2019-01-15,10,-30\n")
    edit_config(config, observations={"url": "samples.csv"})
    done = run_command(
        "update", config, "--store", f"{bucket}/bad", "--ray", cluster.address, env=environment
    )
    assert done.returncode == 1
    assert "fco2" in done.stderr.splitlines()[-1].lower()
    assert "Traceback" not in done.stderr
