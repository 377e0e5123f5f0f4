"""Forward selection and backward removal of predictors (Zhong et al. 2022, figure 2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

PATIENCE = 2
"""A direction ends after this many steps in a row without a new lowest error."""
LEAST_GAIN = 3e-3
"""The share of the error that a predictor must remove to have a place: about what the luckiest decoy does."""


class Scored(Protocol):
    @property
    def inputs(self) -> tuple[int, ...]: ...

    @property
    def error(self) -> float: ...


Trial = TypeVar("Trial", bound=Scored)


class Judge(Protocol[Trial]):
    def start(self) -> Trial:
        """The trial without inputs."""

    def best_change(self, trial: Trial, candidates: Sequence[int]) -> Trial:
        """The best of the sets that differ from `trial` by one of `candidates`, added or removed."""


@dataclass(frozen=True)
class Selection:
    inputs: tuple[int, ...]
    """In the order of their entry."""
    steps: list[tuple[int, bool, float]]
    """The way there: the predictor, whether it was added or removed, and the error after that."""


def select(judge: Judge[Trial], pool: Sequence[int]) -> Selection:
    """At least one of `pool`. A step that does not help is kept if the step after it makes up for it."""
    best, lowest = judge.start(), float("inf")
    steps: list[tuple[int, bool, float]] = []
    for adding in (True, False):
        trial, pending = best, list[tuple[int, bool, float]]()
        while len(pending) < PATIENCE and len(trial.inputs) != (len(pool) if adding else 1):
            changed = judge.best_change(trial, [each for each in pool if (each in trial.inputs) != adding])
            [moved] = set(changed.inputs) ^ set(trial.inputs)
            trial = changed
            pending.append((moved, adding, trial.error))
            if (charged := trial.error * (1 + LEAST_GAIN) ** len(trial.inputs)) < lowest:
                best, lowest, steps, pending = trial, charged, steps + pending, []
    return Selection(best.inputs, steps)
