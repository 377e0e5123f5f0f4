"""The stages of `oceancarbon assess`."""

from functools import partial

from oceancarbon.stations.pieces import Study
from oceancarbon.stations.product import fill_version
from oceancarbon.store.products import Draft
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.job import Outcome, publish_version
from oceancarbon.tasks.stage import stage

Years = dict[str, list[int]]
"""By station, the years that the bootstrap uses."""


@stage
def read_stations(workers: Workers, study: Study) -> Years:
    results = workers.run("Read stations", [study.record_piece(name) for name in study.names])
    return {name: result["years"] for name, result in zip(study.names, results, strict=True)}


@stage
def run_experiments(workers: Workers, study: Study, years: Years) -> None:
    """Leave-one-out, the gap schemes and the bootstrap do not wait for each other."""
    pieces = [study.experiments_piece(name) for name in study.names]
    pieces += [piece for name in study.names for piece in study.bootstrap_pieces(name, years[name]).values()]
    workers.run("Cut gaps and fill them", pieces)


@stage
def publish(workers: Workers, draft: Draft, study: Study, years: Years) -> Outcome:
    config, count = study.config, len(study.names)
    summary = f"{config.variable} at {', '.join(study.names) if count <= 6 else f'{count} stations'}"
    fill = partial(fill_version, study, years)
    return publish_version(
        workers, draft, fill, config, study.staged.values(), summary, seeds={"gaps": config.seed}
    )
