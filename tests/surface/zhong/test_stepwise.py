from types import SimpleNamespace

import numpy as np
import pytest

from oceancarbon.surface.zhong.judges import Exhaustive, Race
from oceancarbon.surface.zhong.networks import inner_folds, search_shape
from oceancarbon.surface.zhong.stepwise import select


class Table:
    """A judge that looks errors up. A set that is not listed scores 99."""

    def __init__(self, errors):
        self.errors = {frozenset(map(int, key)): error for key, error in errors.items()}

    def start(self):
        return SimpleNamespace(inputs=(), error=np.inf)

    def best_change(self, trial, candidates):
        sets = [
            tuple(i for i in (*trial.inputs, each) if (i == each) != (i in trial.inputs))
            for each in candidates
        ]
        best = min(sets, key=lambda inputs: self.errors.get(frozenset(inputs), 99))
        return SimpleNamespace(inputs=best, error=self.errors.get(frozenset(best), 99))


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        pytest.param({"2": 9, "20": 10, "201": 8}, (2, 0, 1), id="one bad step is survived"),
        pytest.param({"2": 9, "20": 10, "201": 11, "2013": 1}, (2,), id="two bad steps end the additions"),
        pytest.param({"2": 9, "20": 8, "201": 7, "01": 6}, (0, 1), id="the first choice turns out redundant"),
        pytest.param(
            {"2": 9, "20": 8, "201": 7, "2013": 6, "013": 6.5, "13": 5}, (1, 3), id="one bad removal too"
        ),
        pytest.param({"2": 9, "20": 8.999}, (2,), id="a trifling gain earns no place"),
    ],
)
def test_the_stopping_rule(errors, expected):
    found = select(Table(errors), range(5))
    assert found.inputs == expected
    assert found.steps[-1][2] == Table(errors).errors[frozenset(expected)]


def planted(seed, rows=4000, decoys=12):
    """Four drivers: strong, weak, peaked without a slope, and one that acts only through the first.

    The decoys are noise, noisy copies of drivers, and an index with one value a year, like the year's shared error.
    """
    random = np.random.default_rng(seed)
    years = random.integers(2000, 2024, rows)
    x = random.normal(size=(rows, 4 + decoys))
    y = 360 + 25 * x[:, 0] + 3 * x[:, 1] + 14 * np.cos(1.6 * x[:, 2]) + 9 * x[:, 0] * x[:, 3]
    y += random.normal(0, 4, rows) + random.normal(0, 1, 24)[years - 2000]
    x[:, 4:6] = x[:, :2] + 0.5 * x[:, 4:6]
    x[:, 6] = random.normal(size=24)[years - 2000]
    return x.astype(np.float32), y.astype(np.float32), years


@pytest.mark.parametrize("seed", range(4))
def test_the_race_finds_planted_drivers_among_decoys(seed):
    x, y, years = planted(seed)
    found = select(Race(x, y, years, seed=0), range(x.shape[1]))
    assert sorted(found.inputs) == [0, 1, 2, 3]
    assert found.steps[-1][2] == pytest.approx(np.hypot(4, 1) * np.sqrt(2 / np.pi), rel=0.1)


def test_the_race_chooses_as_well_as_the_exhaustive_search():
    x, y, years = planted(0, rows=1500, decoys=3)
    race, exhaustive = (select(kind(x, y, years, seed=0), range(7)) for kind in (Race, Exhaustive))
    # Fits from a cold start scatter enough for a decoy to win a place.
    assert {0, 1, 2, 3} == set(race.inputs) <= set(exhaustive.inputs)
    assert race.steps[-1][2] < 1.02 * exhaustive.steps[-1][2]


def test_inner_folds_withhold_whole_years_even_when_every_fourth_is_absent():
    years = np.repeat([year for year in range(1992, 2008) if year % 4], 3)
    folds = inner_folds(years)
    assert [sorted(set(years[fold])) for fold in folds] == [
        [1993, 1998, 2003],
        [1994, 1999, 2005],
        [1995, 2001, 2006],
        [1997, 2002, 2007],
    ]


def test_the_search_over_width_rejects_narrow_networks_and_ends_early():
    x, y, years = planted(0, rows=2000)
    shape, errors = search_shape(x[:, :4], y, years, [1, 2, 15, 300], seed=0, exhaustive=False)
    assert shape.width == 15
    assert list(errors) == [1, 2, 15]
    assert errors[15] < 4 < 7 < errors[2]
