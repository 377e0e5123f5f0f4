"""`oceancarbon train`."""

from pathlib import Path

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
    from oceancarbon.flows.runtime import orchestration
    from oceancarbon.settings import load_config
    from oceancarbon.store.sources import check_present, locate

    settings = load_config(config, TrainingConfig)
    [origin] = locate([settings.bottles], settings.catalog)
    check_present(origin)
    with orchestration(store, ray):
        from oceancarbon.flows.train import train as flow

        url = flow(settings, store, ray, workers)
    print(
        f"Published the parameters {settings.name!r}\nReport: {url}/report.html\nUse them with: --parameters {url}"
    )
