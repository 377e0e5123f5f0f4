"""`oceancarbon estimate` for a Zarr store that Ray workers share out."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oceancarbon.readers.options import ReadOptions


def estimate_on_ray(
    source: str,
    target: str,
    variables: list[str],
    reading: "ReadOptions",
    options: dict[str, Any],
    ray: str | None,
    workers: int | None,
) -> None:
    from oceancarbon.estimation.gridded import GridJob, plan_grid
    from oceancarbon.flows.runtime import orchestration
    from oceancarbon.tasks.fanout import check_head

    address = None if ray == "local" else ray
    if address:
        check_head(address)
    job = GridJob(source=source, target=target, variables=variables, reading=asdict(reading), options=options)
    plan = plan_grid(job)  # A mistake shows before Prefect takes its seconds to start.
    if plan.output.holds(plan.key):
        plan.output.remove_work()
        print(f"{plan.output.url} is up to date")
        return
    with orchestration(plan.output.work.url, address):
        from oceancarbon.flows.estimate import estimate_grid

        print(f"Wrote {estimate_grid(job, address, workers)}")
