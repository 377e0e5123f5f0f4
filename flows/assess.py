"""The gap fillers, assessed at stations."""

from oceancarbon.flows.declare import job_flow
from oceancarbon.stations.config import StationsConfig
from oceancarbon.stations.pieces import Study
from oceancarbon.store.sources import sources_in
from oceancarbon.tasks.job import Outcome, job, stage_sources
from oceancarbon.tasks.stations import publish, read_stations, run_experiments


@job_flow("stations-assess")
def assess(config: StationsConfig, store: str, ray: str | None = None, workers: int | None = None) -> Outcome:
    """Publish a version of the product `stations`."""
    with job("stations", store, ray, workers) as (pool, draft):
        study = Study(config, stage_sources(pool.store, sources_in(config), config.catalog))
        years = read_stations(pool, study)
        run_experiments(pool, study, years)
        return publish(pool, draft, study, years)
