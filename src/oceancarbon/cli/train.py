"""`oceancarbon train`."""

from pathlib import Path

from oceancarbon.cli.jobs import run_job
from oceancarbon.cli.options import DEFAULT_STORE, RayOption, StoreOption, WorkersOption


def train(
    config: Path,
    /,
    *,
    store: StoreOption = DEFAULT_STORE,
    ray: RayOption = None,
    workers: WorkersOption = None,
) -> None:
    """Train estimation parameters on a bottle table, and validate them on withheld cruises.

    Parameters
    ----------
    config
        The job's YAML file; see examples/reference/train.yaml.
    """
    from oceancarbon.estimation.training.config import TrainingConfig
    from oceancarbon.settings import load_config
    from oceancarbon.store.sources import check_present, locate

    settings = load_config(config, TrainingConfig)
    [origin] = locate([settings.bottles], settings.catalog)
    check_present(origin)
    print(f"Use them with: --parameters {run_job('train', settings, store, ray, workers).url}")
