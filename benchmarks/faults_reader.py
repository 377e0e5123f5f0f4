"""The reader of the fault run, who keeps looking at the current version."""

import hashlib
import re
import threading
from collections import Counter
from itertools import cycle
from typing import Any

import xarray as xr
import yaml

from oceancarbon.errors import ServiceError
from oceancarbon.store.catalog import CATALOG
from oceancarbon.store.index import Index
from oceancarbon.store.location import Store

POLL_SECONDS = 0.25


def in_index(store: Store) -> str | None:
    return next((entry["version"] for entry in Index.read(store, "surface").versions), None)


def in_catalog(store: Store) -> str | None:
    try:
        return str(yaml.safe_load(store.read(CATALOG))["entries"]["surface"]["metadata"]["version"])
    except FileNotFoundError:
        return None


def file_names(store: Store, version: str) -> list[str]:
    folder = f"products/surface/{version}"
    return sorted(path.removeprefix(folder) for path in store.sizes(folder))


def contents(store: Store, version: str) -> dict[str, Any]:
    """All of a version that does not depend on when it was made, with every value as xarray reads it."""
    folder = f"products/surface/{version}"
    with store.access(folder):
        product = xr.open_zarr(store.url_of(f"{folder}/data.zarr"), chunks=None, consolidated=True).load()
    files = {str(name): variable.values.tobytes() for name, variable in product.variables.items()}
    files |= {name: store.read(f"{folder}/{name}") for name in ("validation.parquet", "trials.parquet")}
    for name in ("metrics.json", "report.html"):
        files[name] = re.sub(rb"\d{8}T\d{6}Z-[0-9a-f]{6}", b"", store.read(f"{folder}/{name}"))
    return {name: hashlib.sha256(file).hexdigest() for name, file in files.items()} | {
        "names": file_names(store, version),
        "attributes": product.attrs,
    }


class Reader(threading.Thread):
    """Finds the current version by the index and by the catalog in turn.

    It reads a version whole when it first sees it, and after that checks that it has every file.
    """

    def __init__(self, store: Store) -> None:
        super().__init__(daemon=True)
        self.store, self.stop = store, threading.Event()
        self.expected: list[dict[str, Any]] = []
        """The contents of the undisturbed versions, each added before the disturbed store can have it."""
        self.outage_edges = 0
        """Raised as the S3 server is killed, and again when it is back."""
        self.counts, self.faults = Counter[str](), list[str]()
        self._seen: dict[str, dict[str, Any]] = {}

    def run(self) -> None:
        for find in cycle((in_index, in_catalog)):
            if self.stop.wait(POLL_SECONDS):
                return
            edges = self.outage_edges
            try:
                self.counts[self._look(find(self.store))] += 1
            except Exception as error:
                outage = isinstance(error, ServiceError) and (edges % 2 or edges != self.outage_edges)
                self.counts["no server" if outage else "PARTIAL"] += 1
                self.faults += [] if outage else [f"The reader met {error!r}"]

    def _look(self, version: str | None) -> str:
        if version is None:
            assert not self._seen or len(self.expected) == 1, "the product has vanished"
            return "nothing published yet"
        if version not in self._seen:
            found = contents(self.store, version)
            assert found in self.expected, f"{version} is none of the undisturbed versions"
            self._seen[version] = found
        assert file_names(self.store, version) == self._seen[version]["names"], f"{version} lacks files"
        return "a whole version"
