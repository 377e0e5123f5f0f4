"""A service as a local process, with a log, that leaves nothing running."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.request import ProxyHandler, build_opener

from oceancarbon.errors import ServiceError

REPOSITORY = Path(__file__).parents[2]
_OF_OTHER_SERVICES = ("AWS_", "FSSPEC_", "MC_", "MINIO_", "PG", "PREFECT_", "RAY_")
_START_SECONDS = 600


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def answers(url: str) -> bool:
    with suppress(OSError), build_opener(ProxyHandler({})).open(url, timeout=5):
        return True
    return False


def search_path() -> str:
    """This Python's commands, the user's, and those that CI installs."""
    folders = Path(sys.executable).parent, os.environ.get("PATH", os.defpath), REPOSITORY / ".tools" / "bin"
    return os.pathsep.join(map(str, folders))


def program(name: str, package: str) -> str:
    if found := shutil.which(name, path=search_path()):
        return found
    raise ServiceError(f"There is no `{name}` on PATH; install it, for example as conda-forge's {package}.")


def own_environment() -> dict[str, str]:
    """The user's, less what would lead to a real bucket, server or cluster, or through a proxy."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_OF_OTHER_SERVICES)}
    direct = ",".join(filter(None, ["127.0.0.1", kept.get("no_proxy") or kept.get("NO_PROXY")]))
    return kept | {"PATH": search_path(), "no_proxy": direct, "NO_PROXY": direct}


class Service:
    """Entering starts it, and `wait` returns once it is `ready`, so that several can start at once."""

    stop_signal = signal.SIGTERM

    def __init__(
        self,
        log: Path,
        command: Sequence[object],
        environment: Mapping[str, str],
        cwd: Path = Path("/"),
        user: str | None = None,
    ) -> None:
        tether = (
            sys.executable,
            "-P",
            Path(__file__).with_name("tether.py"),
            int(self.stop_signal),
            user or "",
        )
        self.log, self._command, self._cwd = log, list(map(str, [*tether, *command])), cwd
        self._environment = own_environment() | dict(environment)
        self._tether: subprocess.Popen[bytes] | None = None
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(b"")

    def __enter__(self) -> Self:
        with self.log.open("ab") as log:
            # In a session of its own Ctrl-C does not reach it, and services stop in order.
            self._tether = subprocess.Popen(
                self._command,
                env=self._environment,
                cwd=self._cwd,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                bufsize=0,
                start_new_session=True,
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._end(0)

    def ready(self) -> bool:
        raise NotImplementedError

    def wait(self, condition: Callable[[], bool] | None = None) -> Self:
        deadline = time.monotonic() + _START_SECONDS
        while not (condition or self.ready)():
            self.check()
            if time.monotonic() > deadline:
                raise ServiceError(f"{self.log.stem} is not ready after {_START_SECONDS} s; see {self.log}")
            time.sleep(0.1)
        return self

    def check(self) -> None:
        if self._tether is None or self._tether.poll() is not None:
            last = "\n".join(self.log.read_text(errors="replace").splitlines()[-8:])
            raise ServiceError(f"{self.log.stem} has stopped. The end of {self.log}:\n{last}")

    def kill(self) -> None:
        """As a power cut would. `start` brings it back, with its address and its data."""
        self._end(signal.SIGKILL)

    def start(self) -> None:
        self.__enter__().wait()

    def send_signal(self, number: int) -> None:
        if self._tether and self._tether.stdin:
            with suppress(BrokenPipeError):
                self._tether.stdin.write(bytes([number]))

    def _end(self, number: int) -> None:
        self.send_signal(number)
        if self._tether:
            self._tether.communicate()
        self._tether = None
