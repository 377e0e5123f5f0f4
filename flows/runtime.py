"""Run flows from a terminal: on the Prefect server that the user has set, or else on a private one."""

import atexit
import os
import shutil
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any

from oceancarbon.errors import InputError, ServiceError
from oceancarbon.store.location import Store, redact
from oceancarbon.tasks.fanout import check_head, console

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}
_DEFAULTS = NO_TELEMETRY | {
    # A failure reaches the terminal once, as a message. A real server still gets the whole log.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}


@contextmanager
def orchestration(store: str, ray: str | None) -> Iterator[None]:
    """Check the store and the Ray head, then provide Prefect. Import the flow inside this block.

    Prefect reads its settings when it is first imported.
    """
    with Store.at(store).probe():
        pass
    if ray is not None:
        check_head(ray)
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    console.print("Starting Prefect")
    from prefect.events.worker import EventsWorker
    from prefect.settings import get_current_settings, temporary_settings

    if url := get_current_settings().api.url:
        _check_server(url)
        yield
        return
    with temporary_settings(_private_server()):
        try:
            yield
        finally:
            EventsWorker.drain_all()


def _check_server(url: str) -> None:
    from prefect import get_client
    from prefect.exceptions import PrefectHTTPStatusError

    if redact(url) != url:  # Prefect writes this address to each run's log.
        raise InputError("PREFECT_API_URL holds credentials; put them in PREFECT_API_AUTH_STRING.")
    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise ServiceError(
                redact(f"No Prefect server answers at {url} ({error}). Start it, or unset PREFECT_API_URL.")
            )
        try:
            client.hello()  # Unlike the health check, this needs the password.
        except PrefectHTTPStatusError as refusal:
            raise ServiceError(
                f"The Prefect server at {url} answers with status {refusal.response.status_code}; set "
                "PREFECT_API_AUTH_STRING, or PREFECT_API_KEY for Prefect Cloud."
            ) from None


@cache
def _private_server() -> dict[Any, Any]:
    """Start an ephemeral server on a thread, for the life of the process, and return its settings.

    Prefect's own ephemeral server is a child process that outlives a killed job, and all of them share one
    SQLite file, which concurrent jobs lock.
    """
    import uvicorn
    from prefect.settings import temporary_settings

    scratch = tempfile.mkdtemp(prefix="oceancarbon-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    listener = socket.create_server(("127.0.0.1", 0))
    settings: dict[Any, Any] = {
        "api.url": f"http://127.0.0.1:{listener.getsockname()[1]}/api",
        "server.database.connection_url": f"sqlite+aiosqlite:///{scratch}/prefect.db",
        "server.register_blocks_on_start": False,
        "server.ui.enabled": False,
        "logging.to_api.enabled": False,
    }
    with temporary_settings(settings):
        from prefect.server.api.server import create_app

        server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=True), log_config=None, access_log=False))
        thread = threading.Thread(target=copy_context().run, args=(server.run, [listener]), daemon=True)
    thread.start()

    @atexit.register
    def stop() -> None:
        """A thread that is still in SQLite when the interpreter ends can crash it."""
        server.should_exit = True
        thread.join(timeout=10)

    while not server.started:
        if not thread.is_alive():
            raise ServiceError("Prefect's server did not start; set PREFECT_API_URL to a running one.")
        time.sleep(0.02)
    return settings
