"""Bayesian search for a learner's settings."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Range(NamedTuple):
    """Searched on a logarithmic scale, starting at `first`. Whole numbers give whole numbers."""

    low: float
    high: float
    first: float


def bayesian_search(
    error: Callable[[dict[str, Any]], float], space: Mapping[str, Range], trials: int, seed: int
) -> tuple[dict[str, Any], float]:
    """The settings of the lowest `error` among `trials`, and that error.

    After a third of the trials, Parzen estimators (Bergstra et al. 2011) propose the rest.
    """
    import optuna  # Slow to import, and configurations need only the ranges.

    def objective(trial: optuna.Trial) -> float:
        return error(
            {
                name: trial.suggest_int(name, low, int(high), log=True)
                if isinstance(low, int)
                else trial.suggest_float(name, low, high, log=True)
                for name, (low, high, _) in space.items()
            }
        )

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=trials // 3, seed=seed))
    study.enqueue_trial({name: bounds.first for name, bounds in space.items()})
    study.optimize(objective, trials)
    return study.best_params, study.best_value
