"""`oceancarbon osse`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from oceancarbon.cli.jobs import run_job
from oceancarbon.cli.options import DEFAULT_STORE, RayOption, StoreOption, WorkersOption


def osse(
    config: Path,
    /,
    *,
    members: int | None = None,
    dry_run: Annotated[bool, Parameter(negative=())] = False,
    store: StoreOption = DEFAULT_STORE,
    ray: RayOption = None,
    workers: WorkersOption = None,
) -> None:
    """Sample a known ocean as ships, floats and Saildrones would, and rank the reconstructions.

    Parameters
    ----------
    config
        The job's YAML file; see examples/osse-paper.yaml.
    members
        The size of the ensemble. Members that the store holds are not computed again.
    dry_run
        Time one member on this machine, print the expected core-hours and storage, and store nothing.
    """
    from rich.filesize import decimal

    from oceancarbon.osse.config import OsseConfig
    from oceancarbon.osse.rehearsal import check_early, forecast
    from oceancarbon.settings import load_config

    settings = load_config(config, OsseConfig, members=members)
    if dry_run:
        cost = forecast(settings)
        print(
            f"One member took {cost.member_seconds:.1f} s on one core.\n"
            f"Expect {cost.core_hours:.3g} core-hours and {decimal(round(cost.stored_bytes))} of storage for "
            f"{settings.members:,} members ({cost.runs:,} reconstructions), less any that the store holds."
        )
        return
    check_early(settings)
    run_job("osse", settings, store, ray, workers)
