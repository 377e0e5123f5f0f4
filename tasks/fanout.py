"""The one module that talks to Ray: it runs the unfinished pieces of a stage on workers."""

import logging
import math
import os
import secrets
import site
import socket
import tempfile
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from itertools import islice
from operator import length_hint
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from oceancarbon.errors import InputError, OceanCarbonError, ServiceError
from oceancarbon.store.location import CONCURRENT_REQUESTS, Store, redact
from oceancarbon.store.pieces import Piece, Result, code_version
from oceancarbon.tasks.cost import Cost, measured

RETRIES = 4
"""How often a piece is tried again after its worker died or the store failed."""

IN_FLIGHT = 512
"""Pieces handed to Ray at once, or twice the cores if that is more. An autoscaler sees only these as demand."""

PATIENCE_MINUTES = 60
"""How long a job waits on a cluster without workers."""
_RECOUNT_SECONDS = 2

LOOPBACK_ONLY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # A cluster's head would still report that reports are off.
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
        self._started, self._start_up_seconds = False, 0.0
        self._cores, self._counted_at = 0, -math.inf
        self.costs: dict[str, Cost] = {}
        """Of the pieces computed so far, by stage."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def run(self, stage: str, pieces: Sequence[Piece]) -> list[Result]:
        """Each piece's result, in order. Pieces that the store holds as finished are not run again."""
        unique = {piece.folder: piece for piece in pieces}
        results = {piece.folder: result for piece, result in self.stream(stage, unique.values())}
        return [results[piece.folder] for piece in pieces]

    def stream(self, stage: str, pieces: Iterable[Piece]) -> Iterator[tuple[Piece, Result]]:
        """Like `run`, but in order of completion, and holding only the pieces in flight."""
        cost, reused, start = Cost(), 0, time.monotonic() - self._start_up_seconds
        columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task(stage, total=length_hint(pieces) or None)
            with closing(self._execute(stage, pieces)) as finished:
                for piece, result, spent in finished:
                    cost += spent
                    reused += not spent.pieces
                    progress.advance(bar)
                    yield piece, result
        self.costs[stage] = self.costs.get(stage, Cost()) + cost
        seconds = time.monotonic() - self._start_up_seconds - start
        counts = f"{stage}: {cost.pieces} computed, {reused} reused, {seconds:.1f} s"
        console.print(f"{counts} ({cost})" if cost.pieces else counts)

    def _execute(
        self, stage: str, pieces: Iterable[Piece]
    ) -> Generator[tuple[Piece, Result, Cost], None, None]:
        running: dict[Any, Piece] = {}
        # After a failure, leaving Ray ends the other pieces. `ray.cancel` can crash the driver as one finishes.
        for piece, stored in self._look_up(pieces):
            if stored is not None:
                yield piece, stored, Cost()
                continue
            self._start()
            while len(running) >= self._room():
                yield from self._collect(stage, running)
            running[self._remote.remote(self.store, piece)] = piece
        while running:
            yield from self._collect(stage, running)

    def _look_up(self, pieces: Iterable[Piece]) -> Iterator[tuple[Piece, Result | None]]:
        remaining = iter(pieces)
        with ThreadPoolExecutor(CONCURRENT_REQUESTS) as pool:
            while batch := list(islice(remaining, IN_FLIGHT)):
                stored = list(pool.map(lambda piece: piece.finished(self.store), batch))
                yield from zip(batch, stored, strict=True)

    @cached_property
    def _remote(self) -> Any:
        import ray

        return ray.remote(num_cpus=1, max_retries=RETRIES)(_work)

    def _room(self) -> int:
        return self._limit or max(IN_FLIGHT, 2 * self._cores)

    def _collect(self, stage: str, running: dict[Any, Piece]) -> Iterator[tuple[Piece, Result, Cost]]:
        """Wait for a piece, and take all that are ready: a wait costs in proportion to those in flight."""
        import ray

        with _explained(stage):
            self._wait(list(running))
            ready, _ = ray.wait(list(running), num_returns=len(running), timeout=0)
            returned = ray.get(ready)
        for reference, (result, cost) in zip(ready, returned, strict=True):
            yield running.pop(reference), result, cost

    def _wait(self, references: list[Any]) -> None:
        """Ray would wait for workers for ever, and the run would hold up those of all later months."""
        import ray

        staffed = time.monotonic()
        while True:
            if (now := time.monotonic()) - self._counted_at > _RECOUNT_SECONDS:
                self._cores, self._counted_at = int(ray.cluster_resources().get("CPU", 0)), now
            if self._cores:
                staffed = now
            if ray.wait(references, timeout=_RECOUNT_SECONDS)[0]:
                return
            if now - staffed > PATIENCE_MINUTES * 60:
                raise ServiceError(
                    f"The Ray cluster has had no worker for {PATIENCE_MINUTES} minutes. Check that it can get "
                    "machines, then run the job again; finished pieces are kept."
                )

    def _start(self) -> None:
        if not self._started:
            self._started, start = True, time.monotonic()
            self._connect()
            self._start_up_seconds = time.monotonic() - start

    def _connect(self) -> None:
        if self._address is not None:
            check_head(self._address)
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
                inspection = ray.remote(num_cpus=1)(_inspect).remote(self.store, probe)
                self._wait([inspection])
                sees_store, version = ray.get(inspection)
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


@contextmanager
def _explained(stage: str) -> Iterator[None]:
    """Turn Ray's errors into ours."""
    from ray.exceptions import RayError, RayTaskError

    try:
        yield
    except RayTaskError as error:
        if isinstance(error.cause, OceanCarbonError):
            raise error.cause from None
        if isinstance(error.cause, OSError):
            raise ServiceError(
                f"{stage}: {redact(str(error.cause))}. Check the store and the workers' disks, then run the job "
                "again; finished pieces are kept."
            ) from error
        raise
    except RayError as error:
        raise ServiceError(
            f"{stage}: Ray lost a piece for good ({type(error).__name__}). Check the cluster and its "
            "workers' memory, then run the job again; finished pieces are kept."
        ) from error


def check_head(address: str) -> None:
    """Fail at once if nothing listens at `address`: Ray itself would keep trying for minutes."""
    if address == "auto":
        return
    if "@" in address or "?" in address:
        raise InputError("The Ray address holds credentials; give HOST:PORT, and set RAY_AUTH_TOKEN.")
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


def _work(store: Store, piece: Piece) -> tuple[Result, Cost]:
    from threadpoolctl import threadpool_limits

    if _USER_HOME in os.environ:
        os.environ["HOME"] = os.environ[_USER_HOME]  # Credentials and caches live there.
    with threadpool_limits(1):
        return measured(lambda: _persevere(store, piece))


def _persevere(store: Store, piece: Piece) -> Result:
    """Ray's own retries would not wait for a store to come back, and print a traceback each."""
    for attempt in range(RETRIES):
        with suppress(ServiceError, OSError):
            return piece.run(store)
        time.sleep(2**attempt)
    return piece.run(store)


def _inspect(store: Store, probe: str) -> tuple[bool, str]:
    return store.exists(probe), code_version()
