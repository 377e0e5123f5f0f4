"""Immutable versions of a product: reading them, publishing one, and going back to an earlier one."""

import os
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from oceancarbon.errors import InputError, PublicationError, ServiceError
from oceancarbon.store.catalog import refresh_catalog
from oceancarbon.store.checks import Check
from oceancarbon.store.index import FORMAT_VERSION, Entry, Index, product_folder
from oceancarbon.store.leases import job_lease
from oceancarbon.store.location import Store

if TYPE_CHECKING:
    import xarray as xr


def versions(store: str | os.PathLike[str], product: str, withdrawn: bool = False) -> list[dict[str, Any]]:
    """The versions, newest first: `version`, `published`, `summary`, `status` and the folder's `url`.

    The first is current, unless `withdrawn` adds those that a rollback has set aside.
    """
    index = Index.read(Store.at(store), product)

    def status(entry: Entry) -> str:
        return (
            "withdrawn"
            if entry in index.withdrawn
            else "current"
            if entry == index.versions[0]
            else "earlier"
        )

    return [
        entry | {"status": status(entry), "url": index.store.url_of(index.folder(entry))}
        for entry in (index.entries if withdrawn else index.versions)
    ]


def open_product(store: str | os.PathLike[str], product: str, version: str | None = None) -> "xr.Dataset":
    """A published version, by default the current one, as a lazy Dataset."""
    import xarray as xr

    index = Index.read(Store.at(store), product)
    path = f"{index.folder(index.find(version))}/data.zarr"
    try:
        with index.store.access(path):
            dataset = xr.open_zarr(index.store.url_of(path), consolidated=True, zarr_format=3)
    except FileNotFoundError:
        raise InputError(
            f"There is no {index.store.url_of(path)}: {product!r} has no maps, or they have been removed."
        ) from None
    # Or else `to_netcdf` gives coordinates and their bounds a fill value, which CF forbids.
    for coordinate in dataset.coords.values():
        if coordinate.dtype.kind in "OTU":
            coordinate.encoding = {"dtype": "S1"}  # CF has labels as arrays of characters.
        for name in {coordinate.name, coordinate.attrs.get("bounds")} & set(dataset.variables):
            dataset[name].encoding["_FillValue"] = None
    return dataset


def rollback(store: Store, product: str, to: str | None = None) -> tuple[Entry, Entry]:
    """Make `to` current, by default the version before the current one, and withdraw all that are newer.

    `to` may itself be withdrawn. Returns the versions that were current before and after.
    """
    Index.read(store, product).find(to)  # Write no lease to a mistyped store.
    with job_lease(store, product):
        index = Index.read(store, product)
        if to is None and len(index.versions) == 1:
            raise InputError(f"{product} has no version before {index.versions[0]['version']} to go back to.")
        target = index.versions[1] if to is None else index.find(to)
        if not store.exists(f"{index.folder(target)}/manifest.json"):
            raise InputError(
                f"{store.url_of(index.folder(target))} has been removed; choose another with --to."
            )
        if target != index.versions[0]:
            kept = [target, *(entry for entry in index.versions if entry["number"] < target["number"])]
            try:
                index.advance(kept, [entry for entry in index.entries if entry not in kept])
            except FileExistsError:
                raise PublicationError(
                    f"The versions of {product} changed meanwhile, so nothing was rolled back; look at them again."
                ) from None
        _announce(index, target["version"])
    return index.versions[0], target


def _announce(index: Index, version: str) -> None:
    try:
        refresh_catalog(index.store)
    except ServiceError as error:
        raise ServiceError(
            f"{index.product} {version} is now current, but the catalog lags until the next run. {error}"
        ) from error


@dataclass(frozen=True)
class Draft:
    """A version being written. Readers cannot find it until `publish` succeeds."""

    index: Index
    """As it was when the work began."""
    version: str

    @classmethod
    def begin(cls, store: Store, product: str) -> "Draft":
        """Call this before the work starts: the draft can only follow the version that is current now."""
        return cls(Index.read(store, product), f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{uuid.uuid4().hex[:6]}")

    @property
    def store(self) -> Store:
        return self.index.store

    @property
    def product(self) -> str:
        return self.index.product

    @property
    def folder(self) -> str:
        return f"{product_folder(self.product)}/{self.version}"

    @property
    def previous_folder(self) -> str | None:
        return self.index.folder(self.index.versions[0]) if self.index.versions else None

    def publish(self, manifest: dict[str, Any], checks: Sequence[Check], summary: str) -> str:
        """Make the version current, if every check passed and no other run was first. Returns its URL."""
        failed = [f"{check.name} ({check.detail})" for check in checks if not check.passed]
        if failed:
            self._discard(f"{self.folder}/data.zarr")
            raise PublicationError(
                f"{self.product} was not published, as it failed these checks: {'; '.join(failed)}. "
                f"Widen `checks`, or look for the faulty input in {self.store.url_of(self.folder)}/report.html"
            )
        stamp = {"version": self.version, "published": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}
        header = {"format_version": FORMAT_VERSION, "product": self.product}
        self.store.write_json(f"{self.folder}/manifest.json", header | stamp | manifest)
        entry = stamp | {"summary": summary, "number": self.index.number + 1}
        try:
            self.index.advance([entry, *self.index.versions], self.index.withdrawn)
        except FileExistsError:
            self._discard(self.folder)
            raise PublicationError(
                f"{self._overtaken_by()} while this one worked, so this one published nothing. Run it again to "
                "build on the current version; finished pieces are kept."
            ) from None
        _announce(self.index, self.version)
        return self.store.url_of(self.folder)

    def _discard(self, path: str) -> None:
        with suppress(ServiceError):  # A key that may not delete leaves it to `prune`.
            self.store.remove(path)

    def _overtaken_by(self) -> str:
        now = Index.read(self.store, self.product).versions[:1]
        if now and now[0]["number"] > self.index.number:
            return f"Another run published {self.product} {now[0]['version']}"
        return f"Another command rolled back or pruned {self.product}"
