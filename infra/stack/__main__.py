"""`make stack` and `make stack-stop`."""

import argparse
import fcntl
import os
import shlex
import signal
import sys
import time
from collections.abc import Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TextIO

from infra.stack.s3 import ROLES
from infra.stack.whole import Stack, running
from oceancarbon.errors import InputError, OceanCarbonError

_STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
_DEMONSTRATED = "osse", "interior", "stations"
_GUIDE = """\
The stack is running. Ctrl-C or `make stack-stop` stops it.

  Prefect  {stack.server.url} (sign in with PREFECT_API_AUTH_STRING of writer.env)
  Store    {stack.s3.url} at {stack.s3.endpoint}
  Ray      {stack.ray.address}
  Jobs     {jobs}
  Logs     {folder}/*.log

In another terminal:

  . {activate} && . {keys}
  prefect deployment run surface-update/monthly --watch
  oceancarbon versions surface

reader.env and pruner.env hold the other keys. The bucket is kept; ports, secrets and Prefect's history are not."""


def serve(folder: Path, jobs: Path | None) -> None:
    if jobs and not jobs.is_dir():
        raise InputError(f"JOBS is {jobs}, which is no folder; give the folder that holds surface.yaml.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "pid").open("a") as lock:
        if not _take(lock):
            raise InputError(f"A stack is running in {folder}; stop it with `make stack-stop`.")
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        for number in _STOP_SIGNALS:
            signal.signal(number, _interrupt)
        print("Starting MinIO, PostgreSQL, Prefect and Ray on loopback", flush=True)
        try:
            _run(folder, jobs.resolve() if jobs else _simulated_jobs(folder / "jobs"))
        except KeyboardInterrupt:
            print("The stack has stopped.")
        finally:
            for role in ROLES:
                (folder / f"{role}.env").unlink(missing_ok=True)


def _run(folder: Path, jobs: Path) -> None:
    half = max(1, (os.cpu_count() or 1) // 2)
    with running(folder, jobs, cores=(0, half, half)) as stack:
        _write_keys(folder, stack)
        activate, keys = Path(sys.executable).with_name("activate"), folder / "writer.env"
        places = {"activate": shlex.quote(str(activate)), "keys": shlex.quote(str(keys))}
        print(_GUIDE.format(stack=stack, jobs=jobs, folder=folder, **places), flush=True)
        while True:
            stack.check()
            time.sleep(1)


def _simulated_jobs(jobs: Path) -> Path:
    """The demonstrations, each in a folder of its own. Edits to them are kept."""
    from oceancarbon.simulation.sources import write_sources

    writers = {name: import_module(f"oceancarbon.{name}.demo").write_demo for name in _DEMONSTRATED}
    writers["surface"] = partial(write_sources, resolution=2)
    for name, write in writers.items():
        if not (link := jobs / f"{name}.yaml").exists():
            (jobs / name).mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(write(jobs / name).relative_to(jobs))
    return jobs


def _write_keys(folder: Path, stack: Stack) -> None:
    for role in ROLES:
        others: Mapping[str, str] = (
            stack.environment if role == "writer" else {"OCEANCARBON_STORE": stack.s3.url}
        )
        variables = {**others, **stack.s3.environment(role)}
        lines = [f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()]
        file = folder / f"{role}.env"
        file.touch(mode=0o600)
        file.write_text("".join(["unset AWS_PROFILE AWS_SESSION_TOKEN PREFECT_API_KEY\n", *lines]))


def _interrupt(*_: object) -> None:
    for number in _STOP_SIGNALS:  # A second Ctrl-C must not cut the stopping short.
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _take(lock: TextIO) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def stop(folder: Path) -> None:
    """The number in the file is trusted only while its writer holds the lock."""
    if (folder / "pid").exists():
        with (folder / "pid").open() as lock:
            if not _take(lock):
                os.kill(int(lock.read()), signal.SIGTERM)
                fcntl.flock(lock, fcntl.LOCK_EX)
    print(f"No stack is running in {folder}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m infra.stack", description=__doc__)
    parser.add_argument(
        "--folder", type=Path, default=Path("oceancarbon-stack"), help="for data, logs and keys"
    )
    parser.add_argument("--jobs", type=Path, help="the jobs' YAML files; by default, a simulated ocean's")
    parser.add_argument("--stop", action="store_true", help="stop the stack that runs in the folder")
    given = parser.parse_args()
    try:
        if given.stop:
            stop(given.folder.resolve())
        else:
            serve(given.folder.resolve(), given.jobs)
    except (OceanCarbonError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
