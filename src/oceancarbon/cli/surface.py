"""The commands that make the product `surface`."""

from pathlib import Path
from typing import TYPE_CHECKING

from oceancarbon.cli.jobs import run_job
from oceancarbon.cli.options import DEFAULT_STORE, RayOption, StoreOption, WorkersOption
from oceancarbon.errors import InputError

if TYPE_CHECKING:
    from oceancarbon.surface.config import SurfaceConfig


def update(
    config: Path,
    *,
    through: str | None = None,
    store: StoreOption = DEFAULT_STORE,
    ray: RayOption = None,
    workers: WorkersOption = None,
) -> None:
    """Bring the monthly maps of surface CO2 and flux up to date.

    Parameters
    ----------
    config
        The job's YAML file.
    through
        The last month, as 2020-08. Without it, the last that is due.
    """
    from oceancarbon.settings import load_config
    from oceancarbon.surface.config import SurfaceConfig

    _run(load_config(config, SurfaceConfig, through=through), store, ray, workers)


def demo(
    *, store: StoreOption = "oceancarbon-demo", ray: RayOption = None, workers: WorkersOption = None
) -> None:
    """Run the surface job on a simulated ocean, with no network, server or credentials."""
    import tempfile

    from oceancarbon.settings import load_config
    from oceancarbon.simulation.sources import write_sources
    from oceancarbon.store.location import Store
    from oceancarbon.store.products import versions
    from oceancarbon.surface.config import SurfaceConfig

    location = Store.at(store)
    with location.probe():
        current = versions(store, "surface")[:1]
    for entry in current:
        if not location.read_json(f"products/surface/{entry['version']}/manifest.json")["simulated"]:
            raise InputError(
                f"{store} holds a real product, which the demo would replace; give another --store."
            )
    print("Simulating an ocean and its ships")
    with tempfile.TemporaryDirectory(prefix="oceancarbon-") as folder:
        _run(load_config(write_sources(Path(folder)), SurfaceConfig), store, ray, workers)


def _run(config: "SurfaceConfig", store: str, ray: str | None, workers: int | None) -> None:
    from oceancarbon.surface.ingest import inspect_local_sources

    inspect_local_sources(config)
    print(f"Product: {run_job('update', config, store, ray, workers).url}/data.zarr")
