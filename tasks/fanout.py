"""The one module that talks to Ray: it runs the unfinished pieces of a stage on workers."""

import logging
import os
import secrets
import site
import socket
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from oceancarbon.errors import InputError, OceanCarbonError, ServiceError
from oceancarbon.store.location import CONCURRENT_REQUESTS, Store, redact
from oceancarbon.store.pieces import Piece, Result, code_version

RETRIES = 4
"""How often a piece is tried again after its worker died or the store failed."""

LOOPBACK_ONLY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Otherwise Ray swaps 127.0.0.1 for a routable address.
}
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
_USER_HOME = "OCEANCARBON_USER_HOME"

console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


class Workers:
    """A job's Ray workers: those at `address`, or else local ones. Ray starts with the first real work.

    `limit` caps the pieces that run at once. Each piece has one core and one thread, so that no result
    depends on the size of the cluster.
    """

    def __init__(self, store: Store, address: str | None = None, limit: int | None = None) -> None:
        if limit is not None and limit < 1:
            raise InputError(f"--workers is {limit}; give 1 or more.")
        self.store, self._address, self._limit = store, address, limit
        self._cleanup = ExitStack()
        self._started = False

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def run(self, stage: str, pieces: Sequence[Piece]) -> list[Result]:
        """Each piece's result, in order. Pieces that the store holds as finished are not run again."""
        unique = {piece.folder: piece for piece in pieces}
        with ThreadPoolExecutor(CONCURRENT_REQUESTS) as pool:
            stored = pool.map(lambda piece: piece.finished(self.store), unique.values())
            results = {folder: done for folder, done in zip(unique, stored, strict=True) if done is not None}
        waiting = [piece for folder, piece in unique.items() if folder not in results]
        if waiting:
            self._start()
        columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task(stage, total=len(unique), completed=len(results))
            for piece, result in self._execute(stage, waiting):
                results[piece.folder] = result
                progress.advance(bar)
            seconds = progress.tasks[0].elapsed
        console.print(
            f"{stage}: {len(waiting)} computed, {len(unique) - len(waiting)} reused, {seconds:.1f} s"
        )
        return [results[piece.folder] for piece in pieces]

    def _execute(self, stage: str, pieces: list[Piece]) -> Iterator[tuple[Piece, Result]]:
        if not pieces:
            return
        import ray

        remote = ray.remote(num_cpus=1, max_retries=RETRIES)(_work)
        waiting, running = pieces[::-1], dict[Any, Piece]()
        try:
            while waiting or running:
                # Twice the cores keeps workers fed, and shows an autoscaler that there is demand.
                in_flight = self._limit or max(4, 2 * int(ray.cluster_resources().get("CPU", 0)))
                while waiting and len(running) < in_flight:
                    piece = waiting.pop()
                    running[remote.remote(self.store, piece)] = piece
                [ready], _ = ray.wait(list(running))
                yield running.pop(ready), ray.get(ready)
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, OceanCarbonError):
                raise error.cause from None
            if isinstance(error.cause, OSError):
                raise ServiceError(
                    f"{stage}: {redact(str(error.cause))}. Check the store and the workers' disks, then run the job "
                    "again; finished pieces are kept."
                ) from error
            raise
        except ray.exceptions.RayError as error:
            raise ServiceError(
                f"{stage}: Ray lost a piece for good ({type(error).__name__}). Check the cluster and its "
                "workers' memory, then run the job again; finished pieces are kept."
            ) from error
        finally:
            for reference in running:
                ray.cancel(reference)

    def _start(self) -> None:
        if self._started:
            return
        self._started = True
        console.print("Starting Ray" if self._address is None else f"Joining Ray at {self._address}")
        # Under `uv run`, Ray would upload the project and build a second environment.
        os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
        if self._address is None:
            os.environ.update(LOOPBACK_ONLY)
        import ray

        if ray.is_initialized():
            return
        quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if self._address is None:
            scratch = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="oceancarbon-")))
            self._cleanup.callback(ray.shutdown)
            os.environ.setdefault("RAY_AUTH_MODE", "token")
            os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())
            try:
                with _environment(private_home(scratch) | _ONE_THREAD):
                    ray.init("local", num_cpus=self._limit, include_dashboard=False, **quiet)
            except OSError as error:
                raise ServiceError(
                    f"Cannot start Ray ({error}). Set RAY_TMPDIR to a writable folder with a short path, such as /tmp."
                ) from error
            return
        check_head(self._address)
        self._cleanup.callback(ray.shutdown)
        try:
            ray.init(self._address, **quiet)
        except Exception as error:  # Version, token and connection faults each have their own class.
            raise ServiceError(
                f"Cannot join the Ray cluster at {self._address}: {str(error).splitlines()[0]} Run the job on one "
                "of its nodes, with the same versions of Ray and Python and the cluster's token."
            ) from error
        self._check_cluster()

    def _check_cluster(self) -> None:
        import ray

        with self.store.probe() as probe:
            try:
                sees_store, version = ray.get(ray.remote(num_cpus=1)(_inspect).remote(self.store, probe))
            except ray.exceptions.RayError as error:
                raise ServiceError(
                    f"The workers at {self._address} cannot run the job ({str(error).splitlines()[-1]}). "
                    "Install oceancarbon on every node, and give each the store's credentials."
                ) from error
        if not sees_store:
            raise ServiceError(
                f"The workers cannot see {self.store.url}; give --store a bucket that all nodes reach."
            )
        if version != code_version():
            raise ServiceError(
                f"The workers run oceancarbon {version}, not {code_version()}; install the same."
            )


def check_head(address: str) -> None:
    """Fail at once if nothing listens at `address`: Ray itself would keep trying for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError("it lacks a host or a port")
        socket.create_connection((parts.hostname, parts.port), timeout=3).close()
    except (OSError, ValueError) as error:
        raise ServiceError(
            f"No Ray head answers at {address} ({error}). Give --ray the HOST:PORT of a running cluster, "
            "or leave it out to work on this machine."
        ) from None


def private_home(folder: Path) -> dict[str, str]:
    """An environment for Ray's daemons, which probe cloud metadata addresses unless HOME holds this file."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    return {"HOME": str(folder), _USER_HOME: str(Path.home()), "PYTHONUSERBASE": site.getuserbase()}


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


def _work(store: Store, piece: Piece) -> Result:
    from threadpoolctl import threadpool_limits

    if _USER_HOME in os.environ:
        os.environ["HOME"] = os.environ[_USER_HOME]  # Credentials and caches live there.
    with threadpool_limits(1):
        # Ray's own retries would not wait for a store to come back, and print a traceback each.
        for attempt in range(RETRIES):
            with suppress(ServiceError, OSError):
                return piece.run(store)
            time.sleep(2**attempt)
        return piece.run(store)


def _inspect(store: Store, probe: str) -> tuple[bool, str]:
    return store.exists(probe), code_version()
