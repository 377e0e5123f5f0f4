"""A monthly climatology of DIC and alkalinity, from the surface to the abyss."""

from oceancarbon.flows.declare import job_flow
from oceancarbon.interior.config import ClimatologyConfig
from oceancarbon.tasks.interior import fit_models, map_years, publish, read_inputs, validate
from oceancarbon.tasks.job import Outcome, job, stage_sources


@job_flow("interior-climatology")
def climatology(
    config: ClimatologyConfig, store: str, ray: str | None = None, workers: int | None = None
) -> Outcome:
    """Publish a version of the product `interior`."""
    with job("interior", store, ray, workers) as (pool, draft):
        inputs = read_inputs(pool, config, stage_sources(pool.store, config.sources(), config.catalog))
        fitted = fit_models(pool, inputs)
        validated = validate(pool, inputs, fitted)
        return publish(pool, draft, inputs, map_years(pool, inputs, fitted, validated))
