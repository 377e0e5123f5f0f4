"""Estimating a grid on two Ray nodes and a bucket."""

import os
import re
import subprocess
import sys

import pytest
import s3fs

from oceancarbon.estimation.gridded import GridJob
from support.model_grid import assert_complete, assert_does_not_open, model_output
from support.services import ray_cluster, run_command, wait_until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:Consolidated metadata", "ignore:The data type"),
]


@pytest.fixture(scope="module")
def cluster(bucket, tmp_path_factory):
    with ray_cluster(tmp_path_factory.mktemp("cluster")) as nodes:
        yield nodes


def test_a_killed_run_leaves_nothing_that_opens_and_resumes(bucket, cluster, prefect_url):
    folder = f"{bucket}/grid"
    model_output(months=12).to_zarr(f"{folder}/in.zarr")
    job = GridJob(
        source=f"{folder}/in.zarr", target=f"{folder}/out.zarr", variables=["dic", "ph"], region_cells=800
    )
    call = f"estimate_grid({job.model_dump()}, '{cluster.address}', workers=1)"
    script = f"from oceancarbon.flows.estimate import estimate_grid; {call}"
    command, environment = [sys.executable, "-c", script], os.environ | {"PREFECT_API_URL": prefect_url}

    def finished():
        files = s3fs.S3FileSystem(use_listings_cache=False).find(f"{folder}/out.zarr.partial")
        return sum(path.endswith("done.json") for path in files)

    with subprocess.Popen(command, env=environment) as driver:
        try:
            wait_until(lambda: finished() or driver.poll() is not None, 600)
        finally:
            driver.kill()
    before = finished()
    assert_does_not_open(job.target)

    rerun = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert rerun.returncode == 0, rerun.stderr
    assert int(re.search(r"(\d+) reused", rerun.stderr)[1]) >= before > 0
    assert_complete(folder)


def test_the_command_writes_to_the_bucket_once(bucket, cluster, prefect_url):
    folder = f"{bucket}/command"
    model_output().to_zarr(f"{folder}/in.zarr")
    arguments = ["estimate", f"{folder}/in.zarr", f"{folder}/out.zarr", "--variables", "dic,ph"]
    for expected in ("Wrote", "up to date"):
        done = run_command(
            *arguments, "--ray", cluster.address, env=os.environ | {"PREFECT_API_URL": prefect_url}
        )
        assert expected in done.stdout, done.stderr
    assert_complete(folder)
