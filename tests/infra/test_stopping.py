"""However the local stack ends, no process is left."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from infra.stack.process import REPOSITORY, Service
from oceancarbon.errors import ServiceError
from support.processes import alive
from support.services import installed, wait_until

ORPHAN = """
import os, time
if not os.fork():
    os.setsid()
    if not os.fork():
        print(os.getpid(), flush=True)
        time.sleep(600)
    os._exit(0)
time.sleep(600)
"""
whole_stack = pytest.mark.skipif(not installed("minio", "mc"), reason="needs minio and mc; see .ci/run")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans to their ancestor")
@pytest.mark.parametrize("ending", ["stopped", "killed", "crashed", "holder gone"])
def test_a_service_takes_even_its_daemons_with_it(ending, tmp_path):
    with Service(tmp_path / "daemon.log", [sys.executable, "-c", ORPHAN], {}) as service:
        orphan = psutil.Process(int(service.wait(service.log.read_text).log.read_text()))
        if ending == "killed":
            service.kill()
        elif ending == "crashed":
            service.send_signal(signal.SIGTERM)
            with pytest.raises(ServiceError, match="daemon has stopped"):
                service.wait(lambda: False)
        elif ending == "holder gone":
            service._tether.stdin.close()
            service._tether.stdin = None
            wait_until(lambda: not alive([orphan]))
    assert not alive([orphan])


def test_a_service_sees_none_of_the_users_accounts(tmp_path, monkeypatch):
    for name in ("AWS_PROFILE", "PREFECT_API_KEY", "RAY_ADDRESS"):
        monkeypatch.setenv(name, "the-real-one")
    with Service(
        tmp_path / "env.log", ["sh", "-c", "env; echo end; exec sleep 600"], {"OWN": "1"}
    ) as service:
        seen = service.wait(lambda: service.log.read_text().endswith("end\n")).log.read_text()
    assert "OWN=1" in seen
    assert "the-real-one" not in seen


def launch(folder):
    command = [sys.executable, "-m", "infra.stack", "--folder", folder, "--jobs", folder]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return psutil.Popen(command, cwd=REPOSITORY, start_new_session=True, **output)


def started_by(launcher, condition):
    """All its processes, once `condition` holds."""
    wait_until(lambda: launcher.poll() is not None or condition())
    assert launcher.poll() is None, launcher.stdout.read()
    return launcher.children(recursive=True)


@pytest.mark.slow
@whole_stack
def test_ctrl_c_stops_a_stack_that_is_starting_and_a_second_stack_is_refused(tmp_path):
    with launch(tmp_path) as launcher:
        try:
            started_by(launcher, (tmp_path / "s3.log").exists)
            with launch(tmp_path) as second:
                assert "make stack-stop" in second.communicate()[0]
            started = started_by(launcher, (tmp_path / "ray.log").exists)
            assert {"minio", "postgres"} <= {process.name() for process in alive(started)}
        finally:
            os.killpg(launcher.pid, signal.SIGINT)
        assert launcher.communicate()[0].endswith("The stack has stopped.\n")
    assert not alive(started)


@pytest.mark.slow
@whole_stack
def test_a_failed_start_says_why_and_stops_the_rest(tmp_path, monkeypatch):
    commander = tmp_path / "mc"
    commander.write_text(
        f"#!/bin/sh\ntouch {tmp_path}/called\nuntil [ -e {tmp_path}/seen ]; do sleep 0.1; done\necho No >&2\nexit 1\n"
    )
    commander.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with launch(tmp_path) as launcher:
        started = started_by(launcher, (tmp_path / "called").exists)
        (tmp_path / "seen").touch()
        assert "error: Cannot make the bucket (No)" in launcher.communicate()[0]
    assert launcher.returncode == 1
    assert len(started) > 4
    assert not alive(started)
