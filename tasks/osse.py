"""The stages of `oceancarbon osse`."""

from functools import partial

from oceancarbon.osse.choice import Decision, choose, label
from oceancarbon.osse.config import OsseConfig
from oceancarbon.osse.ensemble import Ensemble
from oceancarbon.osse.experiment import Experiment
from oceancarbon.osse.product import fill_version
from oceancarbon.store.products import Draft
from oceancarbon.store.sources import Staged
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.job import Outcome, publish_version
from oceancarbon.tasks.stage import stage


@stage
def prepare(workers: Workers, config: OsseConfig, staged: dict[str, Staged]) -> Experiment:
    return Experiment.prepare(config, staged, workers.store, workers.run)


@stage
def choose_deployments(workers: Workers, experiment: Experiment) -> Decision | None:
    choice = experiment.config.choose
    return choose(experiment, choice, workers.run) if choice else None


@stage
def run_members(workers: Workers, experiment: Experiment, decision: Decision | None) -> Ensemble:
    ensemble = Ensemble(experiment, decision)
    return ensemble.after(result for _, result in workers.stream("Run members", ensemble.member_pieces()))


@stage
def gather(workers: Workers, ensemble: Ensemble) -> None:
    workers.run("Gather members", ensemble.gathering_pieces())


@stage
def publish(workers: Workers, draft: Draft, ensemble: Ensemble) -> Outcome:
    experiment, config = ensemble.experiment, ensemble.experiment.config
    summary = f"{len(ensemble.scenarios)} scenarios, {config.members:,} members"
    if ensemble.failures:
        summary += f", of which {len(ensemble.failures):,} FAILED"
    if ensemble.decision:
        summary += f"; chose {label(ensemble.decision.chosen)}"
    return publish_version(
        workers,
        draft,
        partial(fill_version, ensemble),
        config,
        experiment.staged.values(),
        summary,
        seeds={"ensemble": config.seed},
        failed_members=list(ensemble.failures),
        **experiment.provenance(),
    )
