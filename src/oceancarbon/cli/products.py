"""The commands that look at published products."""

import json as json_module

from oceancarbon.cli.options import DEFAULT_STORE, StoreOption


def versions(product: str, *, store: StoreOption = DEFAULT_STORE, json: bool = False) -> None:
    """List the published versions of a product, newest first.

    Parameters
    ----------
    product
        Its name, such as surface.
    json
        Print a JSON list.
    """
    from oceancarbon.store import products

    entries = products.versions(store, product)
    if json:
        print(json_module.dumps(entries, indent=1))
    else:
        lines = [f"{entry['version']}  {entry['summary']}\n  {entry['url']}" for entry in entries]
        print("\n".join(lines) or f"{store} holds no published version of {product}.")
