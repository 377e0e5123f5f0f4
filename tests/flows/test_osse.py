"""The command `osse`, on this machine and on a cluster that loses a node."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import xarray as xr
import yaml

import oceancarbon as oc
from oceancarbon.osse.config import OsseConfig
from oceancarbon.settings import load_config
from oceancarbon.store.location import Store
from support.osse import TINY, Job
from support.services import command_line, ray_cluster, run_command, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def config(tmp_path):
    (tmp_path / "track.csv").write_text(
        "time,lat,lon\n" + "".join(f"2009-07-{day:02},{-41 - day / 4},-3\n" for day in range(1, 29))
    )
    settings = {
        "platforms": {"winter": {"kind": "track", "file": {"url": "track.csv"}}},
        "scenarios": {"summer": ["ship_summer"], "both": ["ship_summer", "winter"]},
        "method": {"trials": 3, "trees": 50},
    }
    (tmp_path / "osse.yaml").write_text(yaml.safe_dump(TINY | settings, sort_keys=False))
    return tmp_path / "osse.yaml"


def test_a_lost_node_changes_no_number(config, bucket, prefect_url, tmp_path):
    expected, _ = Job(Store.at(tmp_path / "here")).version(load_config(config, OsseConfig, members=8))
    store, environment = Store.at(f"{bucket}/osse"), {"PREFECT_API_URL": prefect_url}
    (tmp_path / "cluster").mkdir()
    with ray_cluster(tmp_path / "cluster") as cluster:
        command = command_line("osse", config, "--store", store.url, "--ray", cluster.address, "--members", 8)
        with subprocess.Popen(
            command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as driver:
            wait_until(lambda: driver.poll() is not None or len(store.names("pieces/osse-member")) >= 2, 600)
            assert len(store.names("pieces/osse-member")) < 8
            cluster.replace_second_node()
            output = driver.communicate()[0]
    assert "Published osse: 2 scenarios, 8 members" in output
    xr.testing.assert_identical(oc.open_product(store.url, "osse").load(), expected)

    folder = f"products/osse/{oc.versions(store.url, 'osse')[0]['version']}"
    manifest = json.loads(store.read(f"{folder}/manifest.json"))
    assert manifest["simulated"]
    assert "track.csv" in [each["name"] for each in manifest["inputs"]]
    assert store.read_json(f"{folder}/metrics.json")["ranking"][0]["scenario"] == "both"


def test_a_dry_run_and_a_refusal_start_no_service_and_store_nothing(config, tmp_path):
    done = run_command("osse", config, "--dry-run", "--members", 1000, "--store", tmp_path / "store")
    assert "core-hours and" in done.stdout
    assert "MB of storage for 1,000 members (2,000 reconstructions)" in done.stdout

    config.write_text(config.read_text().replace("summer:\n  - ship_summer", "summer:\n  - winter"))
    refused = run_command("osse", config, "--store", tmp_path / "store")
    assert refused.returncode == 1
    assert refused.stderr.startswith("error: The scenario 'summer' has")
    assert not (tmp_path / "store").exists()


def test_southern_ocean_floats_improve_on_socat(reference_data, monkeypatch, tmp_path):
    monkeypatch.setenv("OCEANCARBON_REFERENCE_DATA", str(reference_data))
    example = Path(__file__).parents[2] / "examples" / "reference" / "osse.yaml"
    scenarios = {"socat": ["socat"], "floats": ["socat", "floats"]}
    config = load_config(example, OsseConfig, members=1, scenarios=scenarios, method={"trials": 1})
    job = Job(Store.at(tmp_path))
    scores = job.ensemble(config).gathered(job.store)
    (everywhere, southern), (_, with_floats) = scores.by_zone["rmse"][:, 0, :2]
    assert 5000 < scores.by_member["samples"][0, 0] < 20_000
    assert 22 < everywhere < 35
    assert with_floats < 0.9 * southern
