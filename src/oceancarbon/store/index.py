"""Which versions a product has, and which is current.

`products/NAME/index/00000007.json` holds the list, and the highest number counts. Every change creates the
next number, which only one writer can do. No number is ever deleted, or a slow writer could take it again.
"""

import re
import uuid
from dataclasses import dataclass
from typing import Any

from oceancarbon.errors import InputError
from oceancarbon.store.location import Store, to_json

FORMAT_VERSION = 1
PRODUCT_NAME = r"\w[\w-]*"

Entry = dict[str, Any]
"""`version`, `published`, `summary`, and `number`, which rises with each publication."""


def product_folder(product: str) -> str:
    if not re.fullmatch(PRODUCT_NAME, product):
        raise InputError(f"{product!r} is not a product's name, such as 'surface'.")
    return f"products/{product}"


def product_names(store: Store) -> list[str]:
    return [name for name in store.names("products") if re.fullmatch(PRODUCT_NAME, name)]


@dataclass(frozen=True)
class Index:
    store: Store
    product: str
    number: int
    versions: list[Entry]
    """Newest first. The first is current."""
    withdrawn: list[Entry]
    """Those that a rollback has set aside, newest first."""

    @classmethod
    def read(cls, store: Store, product: str) -> "Index":
        folder = f"{product_folder(product)}/index"
        names = [name for name in store.names(folder) if re.fullmatch(r"\d{8}\.json", name)]
        if not names:
            return cls(store, product, 0, [], [])
        try:
            index = store.read_json(f"{folder}/{names[-1]}")
        except ValueError:
            raise InputError(
                f"{store.url_of(folder)}/{names[-1]} is damaged; restore it, or remove it to undo its change."
            ) from None
        if index["format_version"] > FORMAT_VERSION:
            raise InputError(f"{store.url} was written by a newer oceancarbon; upgrade this one.")
        # Entries without a number are from stores in which each index added one version.
        listed = index["versions"]
        versions = [{"number": len(listed) - place} | entry for place, entry in enumerate(listed)]
        return cls(store, product, int(names[-1].removesuffix(".json")), versions, index.get("withdrawn", []))

    @property
    def entries(self) -> list[Entry]:
        """Every version that can be opened, withdrawn or not, newest first."""
        return sorted([*self.versions, *self.withdrawn], key=lambda entry: -entry["number"])

    @property
    def ahead(self) -> list[Entry]:
        """The withdrawn versions that are newer than the current one."""
        return [entry for entry in self.withdrawn if entry["number"] > self.versions[0]["number"]]

    def folder(self, entry: Entry) -> str:
        return f"{product_folder(self.product)}/{entry['version']}"

    def find(self, version: str | None) -> Entry:
        """By default the current one."""
        if not self.versions:
            raise InputError(
                f"{self.store.url} holds no published product {self.product!r}; check the store's address."
            )
        by_name = {entry["version"]: entry for entry in self.entries}
        if version is not None and version not in by_name:
            raise InputError(
                f"{self.product!r} has no version {version!r}; its newest are {', '.join(list(by_name)[:5])}."
            )
        return self.versions[0] if version is None else by_name[version]

    def advance(self, versions: list[Entry], withdrawn: list[Entry]) -> None:
        """Replace this index. Raises FileExistsError if another writer has done so."""
        index = {
            "format_version": FORMAT_VERSION,
            "product": self.product,
            # `create` knows its own retried request by the content, so no two writers may have the same.
            "change": uuid.uuid4().hex,
            "versions": versions,
            "withdrawn": withdrawn,
        }
        self.store.create(f"{product_folder(self.product)}/index/{self.number + 1:08d}.json", to_json(index))
