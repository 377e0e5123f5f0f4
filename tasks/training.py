"""The stages of `oceancarbon train`."""

from functools import partial
from typing import Any

import pandas as pd

from oceancarbon.estimation.training.config import TrainingConfig
from oceancarbon.estimation.training.pieces import Training, bottles_piece
from oceancarbon.estimation.training.report import training_checks
from oceancarbon.estimation.training.version import write_version
from oceancarbon.store.pieces import Piece, code_version
from oceancarbon.store.products import Draft
from oceancarbon.store.sources import locate, provenance
from oceancarbon.store.sources import stage as stage_files
from oceancarbon.tasks.fanout import Workers
from oceancarbon.tasks.stage import stage


@stage
def read_bottles(workers: Workers, config: TrainingConfig) -> Training:
    [origin] = locate([config.bottles], config.catalog)
    source = stage_files(workers.store, origin)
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
def publish(workers: Workers, draft: Draft, training: Training, scores: list[dict[str, Any]]) -> str:
    """Check the parameters, write them and make them current. Returns their URL."""
    checks = training_checks(pd.DataFrame(scores))
    work = partial(write_version, draft.folder, training, scores, checks)
    workers.run("Write parameters and report", [Piece.keyed("parameters-version", draft.folder, work)])
    manifest = {
        "code_version": code_version(),
        "configuration": training.config.model_dump(mode="json"),
        "seeds": {"training": training.config.seed},
        **provenance([training.source]),
        "equations": training.plan,
    }
    return draft.publish(manifest, checks, f"{training.config.name}: {', '.join(training.variables)}")
