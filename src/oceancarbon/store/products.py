"""Immutable versions of a product, and the one write that makes a version visible.

`products/NAME/index/00000007.json` lists the versions, newest first; the highest number is current.
Publishing creates the next number, which only one run can do.
"""

import os
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from oceancarbon.errors import InputError, PublicationError
from oceancarbon.store.checks import Check
from oceancarbon.store.location import Store, to_json

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1


def _product_folder(product: str) -> str:
    if not re.fullmatch(r"\w[\w-]*", product):
        raise InputError(f"{product!r} is not a product's name, such as 'surface'.")
    return f"products/{product}"


def _read_index(store: Store, product: str) -> tuple[int, list[dict[str, Any]]]:
    folder = f"{_product_folder(product)}/index"
    names = [name for name in store.names(folder) if re.fullmatch(r"\d{8}\.json", name)]
    if not names:
        return 0, []
    index = store.read_json(f"{folder}/{names[-1]}")
    if index["format_version"] > FORMAT_VERSION:
        raise InputError(f"{store.url} was written by a newer oceancarbon; upgrade this one.")
    return int(names[-1].removesuffix(".json")), index["versions"]


def versions(store: str | os.PathLike[str], product: str) -> list[dict[str, Any]]:
    """The published versions, newest first: `version`, `published`, `summary` and the folder's `url`."""
    location = Store.at(store)
    return [
        entry | {"url": location.url_of(f"{_product_folder(product)}/{entry['version']}")}
        for entry in _read_index(location, product)[1]
    ]


def open_product(store: str | os.PathLike[str], product: str, version: str | None = None) -> "xr.Dataset":
    """A published version, by default the newest, as a lazy Dataset."""
    import xarray as xr

    urls = {entry["version"]: entry["url"] for entry in versions(store, product)}
    if not urls:
        raise InputError(f"{store} holds no published product {product!r}; check the store's address.")
    if version is not None and version not in urls:
        raise InputError(
            f"{product!r} has no version {version!r}; its newest are {', '.join(list(urls)[:5])}."
        )
    dataset = xr.open_zarr(f"{urls[version or next(iter(urls))]}/data.zarr", consolidated=True)
    # Or else `to_netcdf` gives coordinates and their bounds a fill value, which CF forbids.
    for coordinate in dataset.coords.values():
        for name in {coordinate.name, coordinate.attrs.get("bounds")} & set(dataset.variables):
            dataset[name].encoding["_FillValue"] = None
    return dataset


@dataclass(frozen=True)
class Draft:
    """A version being written. Readers cannot find it until `publish` succeeds."""

    store: Store
    product: str
    version: str
    index_number: int
    earlier: list[dict[str, Any]]

    @classmethod
    def begin(cls, store: Store, product: str) -> "Draft":
        """Call this before the work starts: the draft can only follow the version that is current now."""
        version = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{uuid.uuid4().hex[:6]}"
        return cls(store, product, version, *_read_index(store, product))

    @property
    def folder(self) -> str:
        return f"{_product_folder(self.product)}/{self.version}"

    @property
    def previous_folder(self) -> str | None:
        return f"{_product_folder(self.product)}/{self.earlier[0]['version']}" if self.earlier else None

    def publish(self, manifest: dict[str, Any], checks: Sequence[Check], summary: str) -> str:
        """Make the version current, if every check passed and no other run was first. Returns its URL."""
        failed = [f"{check.name} ({check.detail})" for check in checks if not check.passed]
        if failed:
            self.store.remove(f"{self.folder}/data.zarr")
            raise PublicationError(
                f"{self.product} was not published, as it failed these checks: {'; '.join(failed)}. "
                f"Widen `checks`, or look for the faulty input in {self.store.url_of(self.folder)}/report.html"
            )
        stamp = {"version": self.version, "published": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}
        header = {"format_version": FORMAT_VERSION, "product": self.product}
        self.store.write_json(f"{self.folder}/manifest.json", header | stamp | manifest)
        index = header | {"versions": [stamp | {"summary": summary}, *self.earlier]}
        try:
            self.store.create(
                f"{_product_folder(self.product)}/index/{self.index_number + 1:08d}.json", to_json(index)
            )
        except FileExistsError:
            self.store.remove(self.folder)
            winner = _read_index(self.store, self.product)[1][0]["version"]
            raise PublicationError(
                f"Another run published {self.product} {winner} while this one worked, so this one published "
                "nothing. Run it again to build on that version; finished pieces are kept."
            ) from None
        return self.store.url_of(self.folder)
