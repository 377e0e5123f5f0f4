"""Leases, by which jobs and `prune` keep out of each other's way.

Each side writes its own lease and then looks for the other's, so at least one of two that start together
sees the other. A job then waits, and `prune` spares. A lease that is not renewed lapses.
"""

import re
import threading
import time
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from oceancarbon.errors import ServiceError
from oceancarbon.store.index import PRODUCT_NAME, product_folder
from oceancarbon.store.location import Store

LAPSE_SECONDS = 300.0
RENEW_SECONDS = 30.0
POLL_SECONDS = 1.0
_NAME = re.compile(rf"(job|prune)\.(?:({PRODUCT_NAME})\.)?[0-9a-f]{{32}}")


@dataclass(frozen=True)
class Holder:
    """The owner of a lease, as others see it."""

    path: str
    kind: str
    product: str | None
    silent_seconds: float

    @property
    def alive(self) -> bool:
        return self.silent_seconds < LAPSE_SECONDS


def holders(store: Store, now: float) -> list[Holder]:
    found = []
    for name in store.names("leases"):
        if match := _NAME.fullmatch(name):
            with suppress(FileNotFoundError):  # It has just ended.
                silent = now - store.modified(f"leases/{name}")
                found.append(Holder(f"leases/{name}", match[1], match[2], silent))
    return found


class Lease:
    """An empty file that a thread keeps writing for as long as the block runs."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._path = store, f"leases/{name}.{uuid.uuid4().hex}"
        self._ended = threading.Event()
        self._renewer = threading.Thread(target=self._keep_renewing, daemon=True)
        self._renewed, self._interrupted = time.time(), False

    def __enter__(self) -> "Lease":
        self._renew()
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._renewer.join()
        with suppress(ServiceError):  # It will lapse.
            self._store.delete(self._path)

    def others(self) -> list[Holder]:
        """Ages are by the store's clock, so machines need not agree on the time."""
        self._renew()
        everyone = holders(self._store, self._store.modified(self._path))
        return [holder for holder in everyone if holder.path != self._path]

    @property
    def unbroken(self) -> bool:
        """False once the lease has come near to lapsing, as when the machine slept."""
        return not self._interrupted and time.time() - self._renewed < LAPSE_SECONDS / 2

    def _renew(self) -> None:
        began = time.time()
        self._store.write(self._path, b"")
        self._interrupted, self._renewed = not self.unbroken, began

    def _keep_renewing(self) -> None:
        while not self._ended.wait(RENEW_SECONDS):
            with suppress(ServiceError, OSError):
                self._renew()


@contextmanager
def job_lease(store: Store, product: str | None = None) -> Iterator[None]:
    """Keep `prune` from all work in the store, and from the versions of `product`. Waits for one under way."""
    if product is not None:
        product_folder(product)
    with Lease(store, f"job.{product}" if product else "job") as lease:

        def pruning() -> bool:
            return any(holder.kind == "prune" and holder.alive for holder in lease.others())

        if pruning():
            warnings.warn(
                f"Waiting for a prune of {store.url}; a killed one is given up after {LAPSE_SECONDS:g} s.",
                stacklevel=1,
            )
            while pruning():
                time.sleep(POLL_SECONDS)
        yield
