"""Sampling experiments: what a ship, float or Saildrone would add."""

from oceancarbon.flows.declare import job_flow
from oceancarbon.osse.config import OsseConfig
from oceancarbon.osse.experiment import sources_of
from oceancarbon.tasks.job import Outcome, job, stage_sources
from oceancarbon.tasks.osse import choose_deployments, gather, prepare, publish, run_members


@job_flow("osse")
def osse(config: OsseConfig, store: str, ray: str | None = None, workers: int | None = None) -> Outcome:
    """Publish a version of the product `osse`."""
    with job("osse", store, ray, workers) as (pool, draft):
        experiment = prepare(pool, config, stage_sources(pool.store, sources_of(config), config.catalog))
        ensemble = run_members(pool, experiment, choose_deployments(pool, experiment))
        gather(pool, ensemble)
        return publish(pool, draft, ensemble)
