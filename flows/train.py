"""Estimation parameters from a table of bottle samples."""

from oceancarbon.estimation.training.config import TrainingConfig
from oceancarbon.flows.declare import job_flow
from oceancarbon.tasks.job import Outcome, job, stage_sources
from oceancarbon.tasks.training import (
    fit_anthropogenic,
    fit_networks,
    fit_regressions,
    publish,
    read_bottles,
    validate,
)


@job_flow("estimation-train")
def train(config: TrainingConfig, store: str, ray: str | None = None, workers: int | None = None) -> Outcome:
    """Publish a version of the product `parameters`, whose URL `estimate` takes as `parameters`."""
    with job("parameters", store, ray, workers) as (pool, draft):
        [source] = stage_sources(pool.store, [config.bottles], config.catalog).values()
        training = read_bottles(pool, config, source)
        fit_anthropogenic(pool, training)
        fit_networks(pool, training)
        fit_regressions(pool, training)
        return publish(pool, draft, training, validate(pool, training))
