"""The stages of `oceancarbon train`."""

from functools import partial
from typing import Any

from oceancarbon.estimation.training.config import TrainingConfig
from oceancarbon.estimation.training.pieces import Training, bottles_piece
from oceancarbon.estimation.training.version import fill_version
from oceancarbon.store.products import Draft
from oceancarbon.store.sources import Staged
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.job import Outcome, publish_version
from oceancarbon.tasks.stage import stage


@stage
def read_bottles(workers: Workers, config: TrainingConfig, source: Staged) -> Training:
    [found] = workers.run("Read bottles", [bottles_piece(config, source)])
    return Training(config, source, **found)


@stage
def fit_anthropogenic(workers: Workers, training: Training) -> None:
    workers.run("Fit anthropogenic carbon", training.anthropogenic_pieces())


@stage
def fit_networks(workers: Workers, training: Training) -> None:
    workers.run("Train networks", training.fit_pieces("nn"))


@stage
def fit_regressions(workers: Workers, training: Training) -> None:
    workers.run("Fit regressions", training.fit_pieces("lir"))


@stage
def validate(workers: Workers, training: Training) -> list[dict[str, Any]]:
    """The scores on withheld cruises. Their errors also make the uncertainty tables."""
    results = workers.run("Validate", training.validation_pieces())
    return [score for result in results for score in result["scores"]]


@stage
def publish(workers: Workers, draft: Draft, training: Training, scores: list[dict[str, Any]]) -> Outcome:
    return publish_version(
        workers,
        draft,
        partial(fill_version, training, scores),
        training.config,
        [training.source],
        f"{training.config.name}: {', '.join(training.variables)}",
        seeds={"training": training.config.seed},
        equations=training.plan,
    )
