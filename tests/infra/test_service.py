"""The service as an operator runs it: deployments on a Prefect server, with two Ray nodes and MinIO.

The tests follow one store through its runs, each of which is a fixture.
"""

import asyncio
import os
import secrets
import shutil
import time
from datetime import datetime
from types import SimpleNamespace
from unittest import mock

import asyncpg
import httpx
import psutil
import pytest
import s3fs
import yaml

import oceancarbon as oc
from infra.stack.process import REPOSITORY
from infra.stack.whole import running
from oceancarbon.estimation.training.config import TrainingConfig
from oceancarbon.interior.config import ClimatologyConfig
from oceancarbon.settings import load_config
from oceancarbon.simulation import cruises
from oceancarbon.stations import demo as stations_demo
from oceancarbon.stations.config import StationsConfig
from support.interior import write_small_climatology
from support.osse import tiny
from support.processes import addresses, alive
from support.services import installed, run_command
from support.source_server import served_job
from support.surface import assert_same_values, edit_config

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not installed("minio", "mc"), reason="needs minio, mc and PostgreSQL; see .ci/run"),
]
TOKEN, TYPED = secrets.token_hex(), secrets.token_hex()
"""A provider's token, which the catalog takes from the environment, and a password that a user types."""


class Operator:
    def __init__(self, stack, job, folder):
        self.stack, self.job, self.folder, self.store = stack, job, folder, stack.s3.url
        self._api = httpx.Client(
            base_url=f"{stack.server.url}/api",
            auth=("operator", stack.server.password),
            trust_env=False,
            timeout=60,
        )
        self.monthly = self._api.get("/deployments/name/surface-update/monthly").json()

    def find(self, kind, **filters):
        return self._api.post(f"/{kind}/filter", json=filters).raise_for_status().json()

    def trigger(self, deployment="surface-update/monthly", **parameters):
        url = f"/deployments/{self._api.get(f'/deployments/name/{deployment}').json()['id']}/create_flow_run"
        return self._api.post(url, json={"parameters": parameters})

    def finish(self, triggered):
        url, deadline = f"/flow_runs/{triggered.raise_for_status().json()['id']}", time.monotonic() + 900
        while (run := self._api.get(url).json())["state_type"] in ("SCHEDULED", "PENDING", "RUNNING"):
            self.stack.check()
            assert time.monotonic() < deadline, self.stack.worker.log.read_text()
            time.sleep(1)
        wanted = {"flow_run_id": {"any_": [run["id"]]}, "type": {"any_": ["markdown"]}}
        [artifact] = self.find("artifacts", artifacts=wanted) or [{}]
        return SimpleNamespace(
            state=run["state_type"],
            message=run["state"]["message"],
            span=(datetime.fromisoformat(run["start_time"]), datetime.fromisoformat(run["end_time"])),
            artifact=artifact.get("data"),
        )

    def publish(self):
        run = self.finish(self.trigger())
        assert run.state == "COMPLETED", self.stack.worker.log.read_text()
        run.url = oc.versions(self.store, "surface")[0]["url"]
        run.product = oc.open_product(self.store, "surface").load()
        return run

    def bucket(self, user):
        key = {"key": user, "secret": self.stack.s3.secrets[user]} if user else {"anon": True}
        return s3fs.S3FileSystem(**key, endpoint_url=self.stack.s3.endpoint, use_listings_cache=False)


async def tables_of(postgres):
    """All that Prefect keeps, events included, as text."""
    database = await asyncpg.connect(postgres.url.replace("+asyncpg", ""))
    names = await database.fetch("select tablename from pg_tables where schemaname = 'public'")
    tables = {name: await database.fetch(f'select t::text from "{name}" t') for (name,) in names}
    await database.close()
    return {name: "".join(text for (text,) in rows).encode() for name, rows in tables.items()}


def edit_address_of_ships(catalog, target, change):
    entries = yaml.safe_load(catalog.read_text())
    entries["data"]["ships"]["kwargs"]["url"] = change(entries["data"]["ships"]["kwargs"]["url"])
    target.write_text(yaml.safe_dump(entries))


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    """This process reads with the reader's key, and the jobs have only the writer's."""
    jobs, folder = tmp_path_factory.mktemp("jobs"), tmp_path_factory.mktemp("stack")
    before = set(psutil.Process().children(recursive=True))
    with served_job(jobs) as job, mock.patch.dict(os.environ, SHIPS_TOKEN=TOKEN):
        trees = {"name": "trees", "boosting": {"trees": 40, "leaves": 15}}
        model = {"method": trees, "folds": 2, "block_folds": 0, "final_years": 0}
        drivers = {name: name for name in job.through if name not in ("mld", "chl")}
        edit_config(job.config, first_year=2018, resolution=10, model=model, drivers=drivers)
        shutil.move(job.server.folder / "ships.parquet", job.server.folder / f"ships.parquet?key={TOKEN}")
        catalog = jobs / "catalog.yaml"
        edit_address_of_ships(catalog, catalog, lambda url: url + "?key={env(SHIPS_TOKEN)}")
        with running(folder, jobs) as stack:
            os.environ.update(stack.s3.environment("reader"))
            s3fs.S3FileSystem.clear_instance_cache()
            operator = Operator(stack, job, folder)
            operator.processes = lambda: set(psutil.Process().children(recursive=True)) - before
            yield operator
            started = operator.processes()
    assert not alive(started)


@pytest.fixture(scope="module")
def first(operator):
    return operator.publish()


@pytest.fixture(scope="module")
def second(operator, first):
    operator.job.release("2020-07")
    operator.job.revise("2020-05", "sst")
    return operator.publish()


@pytest.fixture(scope="module")
def failures(operator, second):
    """Triggered together: a run that fails a check, and one whose source is gone."""
    operator.job.release("2020-08")
    config, moved = operator.monthly["parameters"]["config"], operator.job.config.with_name("moved.yaml")
    edit_address_of_ships(moved.with_name("catalog.yaml"), moved, lambda url: url.replace("/ships", "/gone"))
    changes = {"checks": {"fco2_range": [300, 301]}}, {"catalog": str(moved)}
    return list(map(operator.finish, [operator.trigger(config=config | change) for change in changes]))


def test_every_flow_is_deployed_and_only_the_update_is_scheduled(operator):
    deployments = operator.find("deployments")
    modules = {file.stem for file in (REPOSITORY / "flows").glob("*.py") if "@job_flow" in file.read_text()}
    assert {deployment["entrypoint"].split(".")[2] for deployment in deployments} == modules
    [schedule] = [schedule for deployment in deployments for schedule in deployment["schedules"]]
    assert schedule in operator.monthly["schedules"]
    assert (schedule["active"], schedule["schedule"]["cron"]) == (True, "0 6 20,23,26 * *")


def test_a_triggered_run_publishes_and_leaves_an_artifact(first):
    assert str(first.product.time.values[-1]).startswith("2020-06")
    assert f"{first.url}/report.html" in first.artifact
    assert "RMSE" in first.artifact


def test_the_next_run_adds_the_new_month_and_changes_only_the_revised_one(operator, first, second):
    before, after = first.product, second.product
    assert [str(month)[:7] for month in after.time.values[before.time.size :]] == ["2020-07"]
    untouched = before.time[before.time.dt.strftime("%Y-%m") != "2020-05"]
    assert_same_values(before.sel(time=untouched), after.sel(time=untouched))
    change = (after[["sst", "fco2"]] - before[["sst", "fco2"]]).sel(time="2020-05")
    assert float(change["sst"].median()) == pytest.approx(0.5, abs=0.01)
    assert float(abs(change["fco2"]).max()) > 0

    report = operator.bucket("reader").read_text(f"{second.url}/report.html")
    assert "Months new: 2020-07." in report
    assert "Months revised: 2020-05." in report


def test_a_failed_check_fails_the_run_and_publishes_nothing(operator, second, failures):
    checked, sourceless = failures
    assert (checked.state, sourceless.state) == ("FAILED", "FAILED")
    assert "failed these checks" in checked.message
    assert "**failed**" in checked.artifact
    assert "ships" in sourceless.message
    assert oc.versions(operator.store, "surface")[0]["url"] == second.url


def test_runs_of_the_update_never_overlap(failures):
    (_, earlier_end), (later_start, _) = sorted(run.span for run in failures)
    assert earlier_end <= later_start


def test_parameters_are_typed(operator):
    config = operator.monthly["parameters"]["config"]
    for wrong in ({"workers": "many"}, {"config": config | {"resolution": 0.01}}):
        assert operator.trigger(**wrong).status_code == 409


def test_each_key_can_do_its_work_and_no_more(operator, second):
    manifest, new = f"{second.url}/manifest.json", f"{operator.store}/products/surface/new"
    source = operator.bucket("admin").find(f"{operator.store}/inputs")[0]
    actions = {
        "read a product": lambda bucket: bucket.cat_file(manifest),
        "read a source": lambda bucket: bucket.cat_file(source),
        "write a product": lambda bucket: bucket.pipe_file(new, b""),
        "write elsewhere": lambda bucket: bucket.pipe_file(f"{operator.store}/thesis.tex", b""),
        "delete a product": lambda bucket: bucket.rm_file(new),
    }

    def allowed(user, action):
        operator.bucket("admin").pipe_file(new, b"")
        try:
            action(operator.bucket(user))
        except PermissionError:
            return False
        return True

    users = None, "reader", "writer", "pruner"
    assert {user: [name for name in actions if allowed(user, actions[name])] for user in users} == {
        None: [],
        "reader": ["read a product"],
        "writer": ["read a product", "read a source", "write a product"],
        "pruner": ["read a product", "read a source", "delete a product"],
    }
    assert not operator.bucket("admin").glob(f"{operator.store}/pieces/probe-*")


def test_all_is_on_loopback_and_behind_a_password(operator, first):
    assert addresses(operator.processes()) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert httpx.post(f"{operator.stack.server.url}/api/flows/filter", trust_env=False).status_code == 401


@pytest.mark.parametrize("login", ["", f"operator:{TYPED}@"], ids=["no password", "one in the address"])
def test_a_command_says_where_prefects_password_belongs(login, operator, tmp_path):
    url = operator.stack.environment["PREFECT_API_URL"].replace("://", f"://{login}")
    done = run_command(
        "update", operator.job.config, "--store", tmp_path, env=os.environ | {"PREFECT_API_URL": url}
    )
    assert "PREFECT_API_AUTH_STRING" in done.stderr.splitlines()[-1]
    assert TYPED not in done.stderr


def test_no_secret_is_in_any_log_parameter_or_stored_file(operator, failures):
    stack, config = operator.stack, operator.monthly["parameters"]["config"]
    for parameters in (
        {"store": f"s3://writer:{TYPED}@oceancarbon"},
        {"store": f"s3://writer:a/{TYPED}@oceancarbon"},
        {"ray": f"me:{TYPED}@{stack.ray.address}"},
        {
            "config": config
            | {"drivers": config["drivers"] | {"sst": [{"url": f"{operator.job.server.url}/a?k={TYPED}"}]}}
        },
    ):
        refusal = operator.trigger(**parameters)
        assert refusal.status_code == 409
        assert "put secrets in the environment" in refusal.text

    texts = asyncio.run(tables_of(stack.postgres))
    logs = [*operator.folder.glob("*.log"), *stack.ray.scratch.glob("ray/session_latest/logs/**/*.*")]
    texts |= {str(log): log.read_bytes() for log in logs if log.is_file()}
    texts |= operator.bucket("admin").cat(operator.bucket("admin").find(operator.store))
    for expected in ("prefect-worker.log", "raylet.out", "manifest.json", "report.html"):
        assert any(name.endswith(expected) for name in texts)
    assert b"failed these checks" in texts["log"]
    assert b"s3://oceancarbon" in texts["flow_run"]
    hidden = [
        *stack.s3.secrets.values(),
        stack.postgres.password,
        stack.server.password,
        stack.environment["RAY_AUTH_TOKEN"],
        TOKEN,
        TYPED,
    ]
    assert not [
        (name, n)
        for name, text in texts.items()
        for n, secret in enumerate(hidden)
        if secret.encode() in text
    ]


def test_only_the_pruners_key_prunes(operator, first, second, failures):
    def prune(user):
        key = os.environ | operator.stack.s3.environment(user)
        return run_command("prune", "--keep", 1, "--yes", "--store", operator.store, env=key)

    assert prune("writer").returncode == 1
    assert operator.bucket("reader").exists(f"{first.url}/report.html")
    done = prune("pruner")
    assert done.returncode == 0, done.stderr
    assert not operator.bucket("reader").find(first.url)
    assert_same_values(oc.open_product(operator.store, "surface").load(), second.product)


def test_the_on_demand_deployments_publish_with_the_writers_key(operator, tmp_path_factory):
    folder = tmp_path_factory.mktemp
    stations = stations_demo.write_demo(folder("stations"), years=6, replicates=4)
    training = cruises.write_demo(folder("train"))
    jobs = {
        "osse": ("osse", tiny()),
        "interior": (
            "interior-climatology",
            load_config(write_small_climatology(folder("interior")), ClimatologyConfig),
        ),
        "stations": ("stations-assess", load_config(stations, StationsConfig)),
        "parameters": (
            "estimation-train",
            load_config(training, TrainingConfig, variables=["alkalinity"], equations=[7]),
        ),
    }
    triggered = {
        product: operator.trigger(f"{flow}/on-demand", config=config.model_dump(mode="json"))
        for product, (flow, config) in jobs.items()
    }
    for product, run in zip(triggered, map(operator.finish, triggered.values()), strict=True):
        assert run.state == "COMPLETED", run.message
        assert f"{oc.versions(operator.store, product)[0]['url']}/report.html" in run.artifact
