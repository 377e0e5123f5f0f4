import numpy as np
import pandas as pd
import pytest

from oceancarbon.osse.choice import label, most_sets_tried, search
from oceancarbon.osse.config import Choice

COSTS = {"a": 1, "b": 2, "c": 2, "d": 4}


def decide(gains, budget=4, **settings):
    choice, asked = Choice(candidates=COSTS, budget=budget, **settings), []

    def evaluate(deployments):
        asked.extend(deployments)
        # The third member fails whenever `c` sails, and would favour all other sets.
        errors = {each: 10.0 - sum(gains[name] for name in each) for each in deployments}
        return pd.DataFrame({label(k): [v, v + 2, np.nan if "c" in k else -50] for k, v in errors.items()})

    decision = search(choice, evaluate)
    assert all(choice.cost(each) <= budget for each in asked)
    assert len(set(asked)) == len(asked) <= most_sets_tried(choice)
    return decision


def test_every_affordable_set_is_tried_when_they_are_few():
    decision = decide({"a": 1.1, "b": 2, "c": 1.9, "d": 3})
    assert (decision.chosen, decision.exhaustive, len(decision.tried)) == (("b", "c"), True, 8)
    assert decision.tried["b", "c"] == pytest.approx(7.1)


def test_otherwise_sets_grow_by_gain_for_cost():
    decision = decide({"a": 1.1, "b": 1.9, "c": 2, "d": 3}, max_sets=2)
    assert (decision.chosen, decision.exhaustive) == (("a", "c"), False)


def test_one_dear_candidate_can_beat_the_steps():
    assert decide({"a": 1.1, "b": 1, "c": 1, "d": 4}, max_sets=2).chosen == ("d",)


@pytest.mark.parametrize("max_sets", [2, 32])
def test_nothing_is_bought_if_nothing_helps(max_sets):
    assert decide({"a": 0, "b": -1, "c": -1, "d": -1}, max_sets=max_sets).chosen == ()
