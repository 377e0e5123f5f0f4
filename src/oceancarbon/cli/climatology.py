"""`oceancarbon climatology`."""

from pathlib import Path

from oceancarbon.cli.jobs import run_job
from oceancarbon.cli.options import DEFAULT_STORE, RayOption, StoreOption, WorkersOption


def climatology(
    config: Path,
    /,
    *,
    store: StoreOption = DEFAULT_STORE,
    ray: RayOption = None,
    workers: WorkersOption = None,
) -> None:
    """Map DIC and alkalinity from the surface to the abyss, and publish the product `interior`.

    Parameters
    ----------
    config
        The job's YAML file; see examples/reference/interior.yaml.
    """
    from oceancarbon.interior.config import ClimatologyConfig
    from oceancarbon.interior.preflight import check_inputs
    from oceancarbon.settings import load_config

    settings = load_config(config, ClimatologyConfig)
    check_inputs(settings)
    run_job("climatology", settings, store, ray, workers)
