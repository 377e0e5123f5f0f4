"""The monthly surface product."""

from oceancarbon.flows.declare import job_flow
from oceancarbon.surface.config import SurfaceConfig
from oceancarbon.surface.plan import Plan, Previous
from oceancarbon.tasks.job import Outcome, job, stage_sources
from oceancarbon.tasks.surface import ingest, predict, publish, train


@job_flow("surface-update")
def update(config: SurfaceConfig, store: str, ray: str | None = None, workers: int | None = None) -> Outcome:
    """Bring the product `surface` in `store` up to date."""
    with job("surface", store, ray, workers) as (pool, draft):
        previous = Previous.read(pool.store, draft.previous_folder)
        staged = stage_sources(pool.store, config.sources(), config.catalog, pool, config.since)
        inputs = ingest(pool, config, staged)
        plan = Plan(config, inputs, train(pool, config, inputs, previous), previous)
        if previous and not plan.brings_news(staged):
            summary = f"up to date through {max(plan.month_keys)}"
            return Outcome(False, draft.product, pool.store.url_of(previous.folder), summary)
        return publish(pool, draft, plan, staged, predict(pool, plan))
