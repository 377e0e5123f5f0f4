"""Seawater estimates for a gridded Zarr store of any size."""

from oceancarbon.estimation.gridded import GridJob
from oceancarbon.flows.declare import job_flow
from oceancarbon.tasks.artifact import accounted
from oceancarbon.tasks.estimation_grid import assemble, divide, estimate_regions
from oceancarbon.tasks.fanout import Workers


@job_flow("estimate-grid")
def estimate_grid(job: GridJob, ray: str | None = None, workers: int | None = None) -> str:
    """Write the source's variables and their estimates to `job.target`, and return its URL."""
    with accounted("estimates") as account:
        plan = divide(job)
        if plan.output.holds(plan.key):
            plan.output.remove_work()
        else:
            with Workers(plan.output.work, ray, workers) as pool:
                assemble(plan, estimate_regions(pool, plan))
        account.summary = f"The estimates are in {plan.output.url}"
    return plan.output.url
