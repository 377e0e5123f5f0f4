"""A throw-away PostgreSQL server."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from infra.stack.process import Service, free_port, own_environment, search_path
from infra.stack.tether import identity
from oceancarbon.errors import ServiceError


class Postgres(Service):
    """PostgreSQL refuses to run as root, whose server is therefore `nobody`'s, with its data in /tmp."""

    stop_signal = signal.SIGINT  # SIGTERM waits for clients.

    def __init__(self, folder: Path) -> None:
        port, self.password = free_port(), secrets.token_hex(20)
        self.url = f"postgresql+asyncpg://prefect:{self.password}@127.0.0.1:{port}/postgres"
        user = "nobody" if os.geteuid() == 0 else None
        programs = _programs(user)
        self._scratch = tempfile.TemporaryDirectory(prefix="postgres-", dir="/tmp" if user else None)
        data, password = Path(self._scratch.name, "data"), Path(self._scratch.name, "password")
        password.write_text(self.password)
        if user:
            shutil.chown(self._scratch.name, user)
            shutil.chown(password, user)
        access = "--username=prefect", "--auth=scram-sha-256", f"--pwfile={password}"
        made = _run([programs / "initdb", *access, "--no-sync", "--no-locale", "--encoding=UTF8", data], user)
        if made.returncode:
            raise ServiceError(f"Cannot make Prefect's database: {made.stderr.strip()}")
        where = "-h", "127.0.0.1", "-p", port, "-k", ""
        super().__init__(
            folder / "postgres.log", [programs / "postgres", "-D", data, "-F", *where], {}, user=user
        )

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._scratch.cleanup()

    def ready(self) -> bool:
        return "ready to accept connections" in self.log.read_text(errors="replace")


def _run(command: list[Any], user: str | None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, env=own_environment(), cwd="/", capture_output=True, text=True, check=False, **identity(user)
    )


def _programs(user: str | None) -> Path:
    """Debian and Ubuntu keep the server's programs off the PATH."""
    folders = [*map(Path, search_path().split(os.pathsep)), *Path("/usr/lib/postgresql").glob("*/bin")]
    for folder in folders:
        with suppress(OSError):
            if _run([folder / "initdb", "--version"], user).returncode == 0:
                return folder
    raise ServiceError(
        f"There is no `initdb` that {user or 'you'} may run; install postgresql, from your system or conda-forge."
    )
