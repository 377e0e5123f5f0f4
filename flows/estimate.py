"""Seawater estimates for a gridded Zarr store of any size."""

from prefect import flow

from oceancarbon.estimation.gridded import GridJob
from oceancarbon.tasks.estimation_grid import assemble, divide, estimate_regions
from oceancarbon.tasks.fanout import Workers


@flow(name="estimate-grid", persist_result=False)
def estimate_grid(job: GridJob, ray: str | None = None, workers: int | None = None) -> str:
    """Write the source's variables and their estimates to `job.target`, and return its URL."""
    plan = divide(job)
    if plan.output.holds(plan.key):
        plan.output.remove_work()
    else:
        with Workers(plan.output.work, ray, workers) as pool:
            assemble(plan, estimate_regions(pool, plan))
    return plan.output.url
