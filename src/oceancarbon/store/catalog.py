"""The Intake catalog of a store's products, which needs only intake and xarray to open."""

import warnings
from typing import Any

import yaml

from oceancarbon.store.index import Entry, Index, product_names
from oceancarbon.store.location import Store

CATALOG = "products/catalog.yaml"
_HEADER = b"# Written by oceancarbon, which replaces it at each publication.\n"
_READERS = {
    "data.zarr": ("Zarr", "XArrayDatasetReader", "xarray:Dataset", {"consolidated": True, "chunks": {}}),
    "validation.parquet": ("Parquet", "PandasParquet", "pandas:DataFrame", {}),
}


def refresh_catalog(store: Store) -> None:
    """Make the catalog agree with the indexes.

    A writer compares again after it has written. So whichever of racing writers comes last also puts right
    what it overwrote.
    """
    while True:
        try:
            stored = store.read(CATALOG)
        except FileNotFoundError:
            stored = b""
        if stored and not stored.startswith(_HEADER):
            warnings.warn(
                f"{store.url_of(CATALOG)} is not ours, so it is not updated; rename it.", stacklevel=1
            )
            return
        wanted = _render(store)
        if wanted == stored:
            return
        store.write(CATALOG, wanted)


def _render(store: Store) -> bytes:
    """Nothing for a store without products."""
    catalog: dict[str, Any] = {"version": 2, "metadata": {}, "user_parameters": {}}
    catalog |= {"aliases": {}, "entries": {}, "data": {}}
    for product in product_names(store):
        index = Index.read(store, product)
        if not index.versions:
            continue
        current = index.versions[0]
        files = store.names(index.folder(current))
        if "data.zarr" in files:
            _add(catalog, product, product, current, "data.zarr")
            for entry in index.versions:
                _add(catalog, f"{product}@{entry['version']}", product, entry, "data.zarr")
        if "validation.parquet" in files:
            _add(catalog, f"{product}_validation", product, current, "validation.parquet")
    return _HEADER + yaml.safe_dump(catalog, sort_keys=False).encode() if catalog["entries"] else b""


def _add(catalog: dict[str, Any], name: str, product: str, entry: Entry, file: str) -> None:
    """Addresses are relative, so the store can move. Summaries stay out: Intake evaluates what looks like code."""
    datatype, reader, output, options = _READERS[file]
    folder, data = f"{product}/{entry['version']}", f"{product}/{entry['version']}/{file}"
    catalog["aliases"][name] = name
    catalog["data"][data] = {
        "datatype": f"intake.readers.datatypes:{datatype}",
        "kwargs": {"url": f"{{CATALOG_DIR}}/{data}"},
        "metadata": {},
        "user_parameters": {},
    }
    catalog["entries"][name] = {
        "reader": f"intake.readers.readers:{reader}",
        "kwargs": {"data": f"{{data({data})}}", **options},
        "output_instance": output,
        "metadata": {
            "version": entry["version"],
            "published": entry["published"],
            "report": f"{folder}/report.html",
        },
        "user_parameters": {},
    }
