"""The stages of estimating on a grid."""

from oceancarbon.estimation.gridded import GridJob, GridPlan, plan_grid
from oceancarbon.store.pieces import Result
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.stage import stage


@stage
def divide(job: GridJob) -> GridPlan:
    return plan_grid(job)


@stage
def estimate_regions(pool: Workers, plan: GridPlan) -> list[Result]:
    return pool.run("Estimating", plan.pieces)


@stage
def assemble(plan: GridPlan, results: list[Result]) -> None:
    plan.finish(results)
