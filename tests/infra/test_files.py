"""The container files, as far as their tools can check them without an engine or a cluster."""

import json
import re
import shutil
import subprocess
import tomllib

import pytest
import yaml

from infra.stack.process import REPOSITORY, own_environment
from oceancarbon.flows.runtime import NO_TELEMETRY
from oceancarbon.tasks.fanout import LOOPBACK_ONLY
from support.services import installed

INFRA = REPOSITORY / "infra"


def needs(program):
    return pytest.mark.skipif(not installed(program), reason=f"needs {program}; see .ci/run")


def run(*command):
    return subprocess.run(command, env=own_environment(), capture_output=True, text=True, check=False)


def test_the_image_gets_the_whole_package_and_reports_to_nobody():
    recipe = (INFRA / "Dockerfile").read_text()
    copied = {name for line in re.findall(r"^COPY (.+) \S+$", recipe, re.MULTILINE) for name in line.split()}
    assert copied == set(re.findall(r"^!(.+)", (INFRA / "Dockerfile.dockerignore").read_text(), re.MULTILINE))
    assert all((REPOSITORY / name).exists() for name in copied)
    folders = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
    assert {folder.split("/")[0] for folder in folders.values()} <= copied
    silent = NO_TELEMETRY | {name: value for name, value in LOOPBACK_ONLY.items() if "USAGE" in name}
    assert silent.items() <= dict(re.findall(r"(\w+)=(\S+)", recipe)).items()


@needs("docker-compose")
def test_compose_has_no_default_password_and_publishes_only_on_loopback(tmp_path):
    copy = shutil.copytree(INFRA, tmp_path / "infra", ignore=shutil.ignore_patterns("*.env", "stack"))
    render = "docker-compose", "--file", copy / "compose.yaml", "config", "--format", "json"
    assert "run infra/secrets.sh" in run(*render).stderr

    assert run(copy / "secrets.sh").returncode == 0
    written = (copy / ".env").read_text()
    assert run(copy / "secrets.sh").returncode != 0
    assert ((copy / ".env").read_text(), (copy / ".env").stat().st_mode & 0o777) == (written, 0o600)
    secrets = dict(line.split("=") for line in written.split())
    assert len({secret for secret in secrets.values() if len(secret) == 40}) == 7

    rendered = run(*render)
    assert rendered.returncode == 0, rendered.stderr
    services = json.loads(rendered.stdout)["services"]
    ports = {
        name: [port["host_ip"] for port in it["ports"]] for name, it in services.items() if "ports" in it
    }
    assert ports == {"s3": ["127.0.0.1"], "prefect-server": ["127.0.0.1"]}
    for service in services.values():
        for name, value in service["environment"].items():
            if re.search("SECRET|PASSWORD|TOKEN|AUTH_STRING|CONNECTION", name):
                assert any(secret in value for secret in secrets.values()), name

    def holders(secret):
        return {name for name, service in services.items() if secrets[secret] in json.dumps(service)}

    assert holders("S3_ADMIN_SECRET") == {"s3", "bucket"}
    assert holders("S3_PRUNER_SECRET") == {"bucket"}
    assert holders("RAY_SECRET") == {"ray-head", "ray-worker", "prefect-worker"}


@needs("kubectl")
def test_the_kuberay_cluster_has_the_locked_ray_a_token_and_no_idle_workers():
    rendered = run("kubectl", "kustomize", INFRA / "kuberay")
    assert rendered.returncode == 0, rendered.stderr
    objects = {found["kind"]: found["spec"] for found in yaml.safe_load_all(rendered.stdout)}
    assert set(objects) == {"RayCluster", "NetworkPolicy"}
    cluster = objects["RayCluster"]
    assert f"\nray=={cluster['rayVersion']}\n" in (REPOSITORY / "requirements.txt").read_text()
    assert (cluster["authOptions"]["mode"], cluster["enableInTreeAutoscaling"]) == ("token", True)
    [spot] = cluster["workerGroupSpecs"]
    assert (spot["minReplicas"], spot["maxReplicas"] * int(spot["rayStartParams"]["num-cpus"])) == (0, 256)
    [image] = set(re.findall(r"image: (\S+)", rendered.stdout))
    assert "/" in image


@needs("shellcheck")
def test_the_scripts_pass_shellcheck():
    checked = run("shellcheck", *INFRA.glob("*.sh"))
    assert checked.returncode == 0, checked.stdout
