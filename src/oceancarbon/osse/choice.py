"""The deployments that cut the error most within a budget."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from oceancarbon.errors import InputError
from oceancarbon.osse.config import Choice
from oceancarbon.osse.experiment import Experiment
from oceancarbon.osse.member import member_pieces
from oceancarbon.store.pieces import RunPieces

Deployment = tuple[str, ...]
"""Candidates' names in order. Empty for the baseline alone."""
Evaluate = Callable[[Sequence[Deployment]], pd.DataFrame]
"""The RMSE of each choosing member (rows), with a column for each deployment's `label`; NaN if it failed."""


def label(deployment: Deployment) -> str:
    return " + ".join(deployment) or "nothing"


@dataclass(frozen=True)
class Decision:
    chosen: Deployment
    tried: dict[Deployment, float]
    """The mean RMSE of the choosing members, in µatm."""
    exhaustive: bool
    failed: tuple[str, ...] = ()
    """Why some choosing members played no part."""


def affordable(choice: Choice, start: Deployment = ()) -> Iterator[Deployment]:
    yield start
    for name in sorted(choice.candidates):
        if (not start or name > start[-1]) and choice.affords([*start, name]):
            yield from affordable(choice, (*start, name))


def every_set(choice: Choice) -> list[Deployment] | None:
    """None if they are too many to try."""
    sets = list(islice(affordable(choice), choice.max_sets + 2))
    return sets if len(sets) <= choice.max_sets + 1 else None


def most_sets_tried(choice: Choice) -> int:
    if sets := every_set(choice):
        return len(sets)
    cheapest = sorted(choice.candidates, key=choice.candidates.__getitem__)
    return 1 + sum(
        len(cheapest) - taken for taken in range(len(cheapest)) if choice.affords(cheapest[: taken + 1])
    )


def search(choice: Choice, evaluate: Evaluate) -> Decision:
    """Try every affordable set, or else add, while any helps, the candidate of most gain for its cost.

    The best of all that were tried is chosen, which may be one dear candidate that the steps passed over.
    """
    tried: list[Deployment] = []
    tables: list[pd.DataFrame] = []

    def errors_with(deployments: Sequence[Deployment]) -> dict[Deployment, float]:
        tried.extend(deployments)
        tables.append(evaluate(deployments))
        return dict(zip(tried, pd.concat(tables, axis=1).dropna().mean(), strict=True))

    sets = every_set(choice)
    errors = errors_with(sets or [()])
    current: Deployment = ()
    while not sets:
        steps = {
            tuple(sorted([*current, name])): cost
            for name, cost in choice.candidates.items()
            if name not in current and choice.affords([*current, name])
        }
        if not steps:
            break
        errors = errors_with(list(steps))
        gain, current = max(((errors[current] - errors[step]) / cost, step) for step, cost in steps.items())
        if not gain > 0:
            break
    return Decision(min(errors, key=lambda each: (errors[each], choice.cost(each))), errors, bool(sets))


def choose(experiment: Experiment, choice: Choice, run: RunPieces) -> Decision:
    """From the first members alone."""
    failed: dict[int, str] = {}

    def evaluate(deployments: Sequence[Deployment]) -> pd.DataFrame:
        scenarios = {label(each): experiment.config.with_baseline(each) for each in deployments}
        results = run("Try deployments", list(member_pieces(experiment, scenarios, range(choice.members))))
        for result in results:
            for name, cause in result["failed"].items():
                failed[result["member"]] = f"Member {result['member']} failed with {name} added: {cause}"
        if len(failed) == choice.members:
            raise InputError(f"No member is left to choose the deployments. {failed[0]}")
        return pd.DataFrame([result["rmse"] for result in results], columns=list(scenarios), dtype=float)

    decision = search(choice, evaluate)
    return Decision(decision.chosen, decision.tried, decision.exhaustive, tuple(failed.values()))
