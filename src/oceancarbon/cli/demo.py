"""`oceancarbon demo`."""

import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple

from oceancarbon.cli.climatology import climatology
from oceancarbon.cli.options import RayOption, StoreOption, WorkersOption
from oceancarbon.cli.osse import osse
from oceancarbon.cli.stations import assess
from oceancarbon.cli.surface import update
from oceancarbon.cli.train import train
from oceancarbon.errors import InputError


class _Demo(NamedTuple):
    product: str
    command: Callable[..., None]
    writer: str
    """The function that writes the inputs to a folder and returns their configuration's path."""


_DEMOS = {
    "surface": _Demo("surface", update, "simulation.sources:write_sources"),
    "interior": _Demo("interior", climatology, "interior.demo:write_demo"),
    "osse": _Demo("osse", osse, "osse.demo:write_demo"),
    "stations": _Demo("stations", assess, "stations.demo:write_demo"),
    "estimation": _Demo("parameters", train, "simulation.cruises:write_demo"),
}


def demo(
    system: Literal["surface", "interior", "osse", "stations", "estimation"] = "surface",
    /,
    *,
    store: StoreOption = "oceancarbon-demo",
    ray: RayOption = None,
    workers: WorkersOption = None,
) -> None:
    """Run a job on a simulated ocean, with no network, server or credentials.

    Parameters
    ----------
    system
        Which job to show.
    """
    product, command, writer = _DEMOS[system]
    _refuse_to_replace(product, store)
    print("Simulating the inputs")
    module, function = writer.split(":")
    write = getattr(import_module(f"oceancarbon.{module}"), function)
    with tempfile.TemporaryDirectory(prefix="oceancarbon-demo-") as folder:
        command(write(Path(folder)), store=store, ray=ray, workers=workers)


def _refuse_to_replace(product: str, store: str) -> None:
    from oceancarbon.store.location import Store
    from oceancarbon.store.products import versions

    location = Store.at(store)
    with location.probe():
        current = versions(store, product)[:1]
    for entry in current:
        if not location.read_json(f"products/{product}/{entry['version']}/manifest.json")["simulated"]:
            raise InputError(
                f"{store} holds a real product, which the demo would replace; give another --store."
            )
