"""`oceancarbon update`."""

from pathlib import Path

from oceancarbon.cli.jobs import run_job
from oceancarbon.cli.options import DEFAULT_STORE, RayOption, StoreOption, WorkersOption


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
    from oceancarbon.surface.ingest import inspect_local_sources

    settings = load_config(config, SurfaceConfig, through=through)
    inspect_local_sources(settings)
    print(f"Product: {run_job('update', settings, store, ray, workers).url}/data.zarr")
