"""What can be learnt of an experiment in this process and a scratch store: its faults, and its cost."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from oceancarbon.errors import InputError
from oceancarbon.osse.choice import most_sets_tried
from oceancarbon.osse.config import OsseConfig, Scenario
from oceancarbon.osse.ensemble import BATCH
from oceancarbon.osse.experiment import Experiment, sources_of, stage_here
from oceancarbon.osse.member import member_pieces
from oceancarbon.osse.truth.model_files import sources_in_place
from oceancarbon.osse.truth.settings import ModelTruth
from oceancarbon.store.location import Store
from oceancarbon.store.pieces import run_here
from oceancarbon.store.sources import locate


@dataclass(frozen=True)
class Forecast:
    member_seconds: float
    """On one core, with all listed scenarios."""
    runs: int
    core_hours: float
    stored_bytes: float
    """On a disk. A bucket holds a second copy of maps and fields for each version."""


@contextmanager
def _prepared(config: OsseConfig) -> Iterator[tuple[Experiment, Store]]:
    with tempfile.TemporaryDirectory(prefix="oceancarbon-") as scratch:
        store = Store.at(scratch)
        yield Experiment.prepare(config, stage_here(store, config), store, partial(run_here, store)), store


def check_early(config: OsseConfig) -> None:
    """Refuse a faulty experiment before any service starts. With files to copy, the job does it instead."""
    truth = config.truth
    in_place = not isinstance(truth, ModelTruth) or sources_in_place(truth, config.catalog) == truth.files
    if in_place and all(origin.is_local for origin in locate(sources_of(config), config.catalog)):
        with _prepared(config):
            pass


def forecast(config: OsseConfig) -> Forecast:
    """From running member 0, as if none were finished."""
    with _prepared(config) as (experiment, store), threadpool_limits(1):
        scenarios = config.all_scenarios()
        # A worker loads and compiles its code once, not for each member.
        _run(experiment, store, {config.baseline: scenarios[config.baseline]})
        store.remove(experiment.member_folder(0))
        start = time.process_time()
        _run(experiment, store, scenarios)
        seconds = time.process_time() - start
        files = [
            file for file in Path(store.url_of(experiment.member_folder(0))).rglob("*") if file.is_file()
        ]
        fields = sum(file.stat().st_size for file in files if file.parent.name == "field")
        rest = sum(file.stat().st_size for file in files) - fields

    runs = config.members * len(scenarios)
    if config.choose:
        runs += config.members + config.choose.members * (most_sets_tried(config.choose) - 1)
    members = runs / len(scenarios)
    # The product, and each batch of members on the way to it, hold about one member's worth of means.
    means = 2 + config.members // BATCH
    stored = rest * (members + means) + fields * min(config.keep_fields, config.members)
    return Forecast(seconds, runs, seconds * members / 3600, stored)


def _run(experiment: Experiment, store: Store, scenarios: dict[str, Scenario]) -> None:
    [result] = run_here(store, "", member_pieces(experiment, scenarios, [0]))
    for name, cause in result["failed"].items():
        raise InputError(f"Member 0 failed in the scenario {name!r}: {cause}")
