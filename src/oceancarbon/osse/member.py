"""One member: a truth, which is made once, and its reconstruction in every scenario."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from oceancarbon.errors import OceanCarbonError, ServiceError
from oceancarbon.osse.config import Scenario
from oceancarbon.osse.experiment import Experiment
from oceancarbon.osse.platforms.sampling import Samples, observe
from oceancarbon.osse.reconstruction import DRIVERS, reconstructor
from oceancarbon.osse.scoring import Scorer
from oceancarbon.osse.shards import encode_field, encode_map
from oceancarbon.store.location import Store, redact
from oceancarbon.store.pieces import Piece, Result, digest

Failures = dict[int, dict[str, str]]
"""The cause, by member and scenario."""

_OPTIONAL = ("xco2", "wind_moment2", "slp", "ice")


@dataclass(frozen=True)
class MemberPiece(Piece):
    """Finished once all its runs are, so a new scenario costs only itself, and a failed run is tried again.

    The result has the `member`, and by scenario its `rmse` or else why it `failed`.
    """

    work: "_MemberWork"

    def finished(self, store: Store) -> Result | None:
        rmse = self.work.finished_runs(store, self.folder)
        return self.work.result(rmse, {}) if len(rmse) == len(self.work.scenarios) else None


def member_pieces(
    experiment: Experiment, scenarios: Mapping[str, Scenario], members: Iterable[int]
) -> Iterator[MemberPiece]:
    for member in members:
        yield MemberPiece(experiment.member_folder(member), _MemberWork(experiment, scenarios, member))


@dataclass(frozen=True)
class _MemberWork:
    experiment: Experiment
    scenarios: Mapping[str, Scenario]
    member: int

    def __call__(self, store: Store, folder: str) -> Result:
        rmse, failed = self.finished_runs(store, folder), dict[str, str]()
        waiting = {name: scenario for name, scenario in self.scenarios.items() if name not in rmse}
        with _noting_failure(failed, waiting):
            ocean = _Ocean(self.experiment, self.member, waiting.values(), store)
            ocean.write_truth(folder)
            for name, scenario in waiting.items():
                with _noting_failure(failed, [name]):
                    rmse[name] = self._ranked(ocean.run(name, scenario, self._run_folder(folder, scenario)))
        return self.result(rmse, failed)

    def result(self, rmse: dict[str, float], failed: dict[str, str]) -> Result:
        return {"member": self.member, "rmse": rmse, "failed": failed}

    def finished_runs(self, store: Store, folder: str) -> dict[str, float]:
        results = {
            name: Piece(self._run_folder(folder, scenario), self).finished(store)
            for name, scenario in self.scenarios.items()
        }
        return {name: self._ranked(result) for name, result in results.items() if result}

    def _ranked(self, result: Result) -> float:
        zone = self.experiment.config.zone
        return float(result["rmse"] if zone is None else result["rmse_by_zone"][zone])

    def _run_folder(self, folder: str, scenario: Scenario) -> str:
        return f"{folder}/{self.experiment.run_name(scenario, self.member)}"


@contextmanager
def _noting_failure(failed: dict[str, str], scenarios: Iterable[str]) -> Iterator[None]:
    """One bad member must not cost the ensemble. A fault of the store is no member's, and stops the job."""
    try:
        yield
    except ServiceError:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, OceanCarbonError) else f"{type(error).__name__}: {error}"
        failed.update(dict.fromkeys(scenarios, redact(cause)[:500]))


class _Ocean:
    def __init__(
        self, experiment: Experiment, member: int, scenarios: Iterable[Scenario], store: Store
    ) -> None:
        config, self._layout = experiment.config, experiment.truth.layout()
        steering = {
            name for scenario in scenarios for platform in scenario.values() for name in platform.needs
        }
        wanted = {"pco2", *DRIVERS, *_OPTIONAL, *steering}
        variables = [name for name in self._layout.variables if name in wanted]
        self._experiment, self._store, self._keeps = experiment, store, member < config.keep_fields
        self._truth = experiment.truth.load(member, config.seed, variables)
        self._scorer, self._reconstruct = Scorer(self._truth), reconstructor(config.method, self._truth)
        self._seed = int(np.random.default_rng([config.seed, member]).integers(2**30))
        self._observed: dict[str, Samples] = {}

    def write_truth(self, folder: str) -> None:
        self._store.write(f"{folder}/truth.npz", self._scorer.of_truth().as_bytes())
        self._keep(folder, self._truth.fields["pco2"])

    def run(self, name: str, scenario: Scenario, folder: str) -> Result:
        samples = self._samples(scenario)
        self._experiment.require_samples(name, len(samples))
        mapped = self._reconstruct(samples, self._seed)
        scores = self._scorer.of(mapped, samples)
        if not np.isfinite(scores.by_zone["rmse"]).all():
            raise ArithmeticError("the reconstruction is not finite, or a zone has no unsampled cell")
        rmse, *by_zone = scores.by_zone["rmse"].tolist()
        result = {"rmse": rmse, "rmse_by_zone": dict(zip(self._layout.zone_names, by_zone, strict=True))}
        self._store.write(f"{folder}/bias_map", encode_map(self._layout, scores.averaged.pop("bias_map")))
        self._store.write(f"{folder}/scores.npz", scores.as_bytes())
        self._keep(folder, mapped)
        self._store.write_json(f"{folder}/done.json", result)
        return result

    def _samples(self, scenario: Scenario) -> Samples:
        for name, platform in scenario.items():
            if (key := digest(name, platform)) not in self._observed:
                positions = self._experiment.positions(self._store, platform)
                self._observed[key] = observe(name, platform, self._truth, positions)
        return Samples.join([self._observed[digest(*each)] for each in scenario.items()])

    def _keep(self, folder: str, field: np.ndarray) -> None:
        for number, shard in enumerate(encode_field(self._layout, field) if self._keeps else ()):
            self._store.write(f"{folder}/field/{number}", shard)
