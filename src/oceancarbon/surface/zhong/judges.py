"""The cross-validated error of sets of predictors: by the paper's exhaustive search, or by a race."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oceancarbon.learning.network import Trainee, new_trainee
from oceancarbon.learning.network_marquardt import fit_marquardt
from oceancarbon.learning.network_passes import layer_matrix
from oceancarbon.surface.zhong.networks import HUBER_UATM, inner_folds
from oceancarbon.surface.zhong.screening import errors_after_adding

SEARCH_WIDTH = 25
_MAX_ROWS = 8000
"""On each side of a fold. Ships' neighbouring cells say much the same, so more rows hardly change a ranking."""
_CURVATURE_ROWS = 1024
_PRIOR_ROWS = 1.0
"""Weight decay, times the number of rows."""
_COLD_ITERATIONS, _WARM_ITERATIONS = 16, 4
_RUNNERS = (4, 4, 2, 2)
"""How many candidates are fitted on each fold in turn."""


class Fold(NamedTuple):
    """Standardised predictors (rows, pool) and pCO2, shuffled."""

    x: np.ndarray
    y: np.ndarray
    withheld_x: np.ndarray
    withheld_y: np.ndarray


@dataclass(frozen=True)
class Trial:
    inputs: tuple[int, ...]
    error: float
    """Mean absolute error on the withheld years, in µatm."""
    networks: tuple[Trainee, ...]
    """One for each fold; none if there are no inputs."""


class Exhaustive:
    """Every candidate is fitted on every fold from the same random start."""

    def __init__(self, x: np.ndarray, y: np.ndarray, years: np.ndarray, seed: int) -> None:
        spread = x.std(axis=0, dtype=float)
        x = ((x - x.mean(axis=0, dtype=float)) / np.where(spread > 0, spread, 1)).astype(np.float32)
        order = np.random.default_rng(seed).permutation(len(y))
        self._folds = []
        for withheld in inner_folds(years[order]):
            fitted, scored = order[~withheld][:_MAX_ROWS], order[withheld][:_MAX_ROWS]
            self._folds.append(
                Fold(np.asfortranarray(x[fitted]), y[fitted], np.asfortranarray(x[scored]), y[scored])
            )
        self._scored_rows = sum(len(fold.withheld_y) for fold in self._folds)
        self._seed = seed
        self.fits = 0

    def start(self) -> Trial:
        return Trial((), np.inf, ())

    def best_change(self, trial: Trial, candidates: Sequence[int]) -> Trial:
        trials = []
        for candidate in candidates:
            inputs = _toggled(trial.inputs, candidate)
            networks = [
                self._fit(self._cold(fold, inputs), fold, inputs, _COLD_ITERATIONS) for fold in self._folds
            ]
            trials.append(self._trial(inputs, networks))
        return min(trials, key=lambda each: each.error)

    def _cold(self, fold: Fold, inputs: tuple[int, ...]) -> Trainee:
        return new_trainee(fold.x[:, inputs], fold.y, [SEARCH_WIDTH], self._seed)

    def _fit(self, start: Trainee, fold: Fold, inputs: tuple[int, ...], iterations: int) -> Trainee:
        self.fits += 1
        return fit_marquardt(
            start,
            fold.x[:, inputs],
            fold.y,
            iterations=iterations,
            huber=HUBER_UATM,
            decay=_PRIOR_ROWS / len(fold.y),
            curvature_rows=_CURVATURE_ROWS,
            seed=self._seed + len(inputs),
        )

    def _share_of_error(self, network: Trainee, fold: Fold, inputs: tuple[int, ...]) -> float:
        return float(
            np.abs(network.predict(fold.withheld_x[:, inputs]) - fold.withheld_y).sum() / self._scored_rows
        )

    def _trial(self, inputs: tuple[int, ...], networks: Sequence[Trainee]) -> Trial:
        shares = (self._share_of_error(*pair, inputs) for pair in zip(networks, self._folds, strict=True))
        return Trial(inputs, sum(shares), tuple(networks))


class Race(Exhaustive):
    """Candidates are screened without a fit. The best few start from the current networks, and drop out by fold."""

    def best_change(self, trial: Trial, candidates: Sequence[int]) -> Trial:
        expected = dict(zip(candidates, self._screen(trial, candidates), strict=True))
        runners = sorted(candidates, key=expected.__getitem__)
        networks: dict[int, list[Trainee]] = {candidate: [] for candidate in candidates}
        errors = dict.fromkeys(candidates, 0.0)
        for number, (fold, places) in enumerate(zip(self._folds, _RUNNERS, strict=False)):
            for candidate in (runners := runners[:places]):
                inputs = _toggled(trial.inputs, candidate)
                network = self._fit(self._warm(trial, number, candidate), fold, inputs, _WARM_ITERATIONS)
                networks[candidate].append(network)
                errors[candidate] += self._share_of_error(network, fold, inputs)
            runners.sort(key=errors.__getitem__)
        winner = runners[0]
        return Trial(_toggled(trial.inputs, winner), errors[winner], tuple(networks[winner]))

    def _screen(self, trial: Trial, candidates: Sequence[int]) -> Sequence[float]:
        numbers = range(len(self._folds))
        if candidates[0] in trial.inputs:
            return [
                self._trial(_toggled(trial.inputs, each), [self._warm(trial, n, each) for n in numbers]).error
                for each in candidates
            ]
        networks = trial.networks or [None for _ in numbers]
        errors = [
            errors_after_adding(network, trial.inputs, candidates, *fold)
            for network, fold in zip(networks, self._folds, strict=True)
        ]
        return list(np.sum(errors, axis=0))

    def _warm(self, trial: Trial, number: int, candidate: int) -> Trainee:
        """A fold's network with `candidate` added at no weight, or replaced by its regression on the other inputs."""
        fold, inputs = self._folds[number], _toggled(trial.inputs, candidate)
        if not trial.networks:
            return self._cold(fold, inputs)
        before, sample = trial.networks[number], fold.x[:_CURVATURE_ROWS]
        sources = [trial.inputs.index(each) if each in trial.inputs else None for each in inputs]
        after = before.with_inputs(sample[:, inputs], sources)
        if candidate in trial.inputs:
            place = trial.inputs.index(candidate)
            scaled = (sample[:, trial.inputs] - before.x_centre) / before.x_scale
            others = np.column_stack([np.delete(scaled, place, axis=1), np.ones(len(scaled))])
            slopes = np.linalg.solve(others.T @ others + np.eye(len(inputs) + 1), others.T @ scaled[:, place])
            lost = layer_matrix(before.weights, before.sizes, 0)[:, place]
            layer_matrix(after.weights, after.sizes, 0)[:] += np.outer(lost, slopes)
        return after


def _toggled(inputs: tuple[int, ...], candidate: int) -> tuple[int, ...]:
    return (
        tuple(each for each in inputs if each != candidate) if candidate in inputs else (*inputs, candidate)
    )
