"""From an operator's YAML to a flow's parameters, without a server. Nothing here runs a job."""

import json
import shutil
from typing import get_type_hints

import pytest
import yaml
from prefect.utilities.callables import parameter_schema
from prefect.utilities.importtools import import_object
from prefect.utilities.schema_tools import validate

from infra.stack.process import REPOSITORY
from oceancarbon.errors import InputError
from oceancarbon.flows.deployment import read_job
from oceancarbon.flows.estimate import estimate_grid
from oceancarbon.settings import load_config

STEPS = {
    step["file"]: step["flow"]
    for deployment in yaml.safe_load((REPOSITORY / "prefect.yaml").read_text())["deployments"]
    for step in deployment["build"][0].values()
}
EXAMPLES = sorted(file for file in REPOSITORY.glob("examples/*/*.yaml") if file.name in STEPS)
GRID = {
    "source": "s3://oceancarbon/in.zarr",
    "target": "s3://oceancarbon/estimates/a.zarr",
    "variables": ["dic"],
}


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    monkeypatch.setenv("OCEANCARBON_JOBS", str(tmp_path))
    monkeypatch.setenv("OCEANCARBON_STORE", "s3://oceancarbon")
    monkeypatch.delenv("OCEANCARBON_RAY", raising=False)
    return tmp_path


def schema_of(flow):
    return parameter_schema(flow).model_dump_for_openapi()


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_an_example_reaches_its_flow_as_the_command_reads_it(example, jobs):
    shutil.copy(example, jobs)
    flow, job = import_object(STEPS[example.name]), read_job(STEPS[example.name], example.name)
    # PostgreSQL returns the keys of a mapping in an order of its own.
    sent = json.loads(json.dumps({name: job[name] for name in ("config", "store", "ray")}, sort_keys=True))
    for deploying in (True, False):
        validate(sent, schema_of(flow), raise_on_error=True, ignore_required=deploying)
    expected = load_config(jobs / example.name, get_type_hints(flow.fn)["config"])
    assert flow.validate_parameters(sent)["config"] == expected


def test_a_job_without_a_file_has_no_configuration_and_no_schedule(jobs):
    assert read_job(STEPS["surface.yaml"], "surface.yaml") == {
        "store": "s3://oceancarbon",
        "ray": None,
        "configured": False,
    }


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("OCEANCARBON_JOBS", "", "OCEANCARBON_JOBS is not set"),
        ("OCEANCARBON_JOBS", "no-such-folder", "which is no folder"),
        ("OCEANCARBON_STORE", "", "OCEANCARBON_STORE is not set"),
        ("OCEANCARBON_STORE", "s3://me:hunter2@oceancarbon", "in the environment"),
        ("OCEANCARBON_RAY", "me:hunter2@127.0.0.1:6379", "in the environment"),
    ],
)
def test_a_wrong_environment_stops_the_deploying(variable, value, message, jobs, monkeypatch):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=message) as refusal:
        read_job(STEPS["surface.yaml"], "surface.yaml")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "s3://me:hunter2@b/p",
        "s3://me:a/hunter2@b",
        "http://hunter2@127.0.0.1/p",
        "http://127.0.0.1/p?k=hunter2",
    ],
)
def test_a_secret_in_a_url_is_refused_on_deploying_on_triggering_and_on_calling(url, jobs):
    job = GRID | {"options": {"parameters": [url]}}
    (jobs / "estimate.yaml").write_text(yaml.safe_dump(job))
    for attempt in (lambda: read_job(STEPS["estimate.yaml"], "estimate.yaml"), lambda: estimate_grid(job)):
        with pytest.raises(InputError, match=r"options\.parameters\.0 is a URL with a password") as refusal:
            attempt()
        assert "hunter2" not in str(refusal.value)
    assert validate({"job": job}, schema_of(estimate_grid))
    assert not validate(
        {"job": GRID | {"source": "http://127.0.0.1:8000/a@b.zarr"}}, schema_of(estimate_grid)
    )
