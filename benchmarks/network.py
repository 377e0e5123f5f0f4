"""The Levenberg-Marquardt trainer beside scikit-learn's solvers: the time to reach their withheld MAE.

Both fit 25 tanh units by least squares to 25,000 cell-months of SOCAT, on one thread. Every fourth year is withheld.
"""

import warnings
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from benchmarks.measure import REFERENCE_DATA, best_seconds, report_ratio
from oceancarbon.learning.network import Trainee, new_trainee
from oceancarbon.learning.network_marquardt import fit_marquardt

ROWS, UNITS, SEEDS, MAX_ITERATIONS = 25_000, 25, range(3), 40
INPUTS = ["sst", "sss", "log_mld", "log_chl", "xco2", "sst_anom", "sss_anom", "month", "lat", "lon"]
REGIONS = {"North Atlantic": (10, 45, -80, -5), "North Pacific": (10, 45, 120, 180)}


@dataclass(frozen=True)
class Case:
    """Standardised float32 rows, with which scikit-learn is at its fastest."""

    x: np.ndarray
    y: np.ndarray
    withheld_x: np.ndarray
    withheld_y: np.ndarray
    uatm: float

    @classmethod
    def within(cls, table: pd.DataFrame, south: float, north: float, west: float, east: float) -> "Case":
        rows = table[table["lat"].between(south, north) & table["lon"].between(west, east)]
        fitted, withheld = (
            rows[rows["year"] % 4 > 0].sample(ROWS, random_state=0),
            rows[rows["year"] % 4 == 0],
        )
        scaled = [(part - fitted.mean()) / fitted.std() for part in (fitted, withheld)]
        x, y, withheld_x, withheld_y = (
            part[name].to_numpy(np.float32) for part in scaled for name in (INPUTS, "fco2")
        )
        return cls(x, y, withheld_x, withheld_y, float(fitted["fco2"].std()))

    def error(self, model: MLPRegressor | Trainee) -> float:
        return self.uatm * float(np.abs(model.predict(self.withheld_x) - self.withheld_y).mean())


def peer(case: Case, solver: str, seed: int, repeats: int) -> tuple[float, float]:
    """Seconds and withheld MAE, with scikit-learn's own stopping rules."""
    model = MLPRegressor(hidden_layer_sizes=[UNITS], activation="tanh", solver=solver, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return best_seconds(partial(model.fit, case.x, case.y), repeats), case.error(model)


def ours(case: Case, goal: float, seed: int) -> float:
    """Seconds for the fewest iterations that reach the MAE `goal`, from a random start."""

    def fit(iterations: int) -> Trainee:
        start = new_trainee(case.x, case.y, [UNITS], seed)
        return fit_marquardt(start, case.x, case.y, iterations=iterations, curvature_rows=3000, seed=seed)

    for iterations in range(1, MAX_ITERATIONS + 1):
        if case.error(fit(iterations)) <= goal:
            return best_seconds(partial(fit, iterations))
    return np.inf


def main() -> None:
    path = REFERENCE_DATA / "surface/obs/socat_v2023_gridded_with_drivers_1982-2019.parquet"
    table = pd.read_parquet(path, columns=[*INPUTS, "year", "fco2"]).dropna()
    for region, box in REGIONS.items():
        case = Case.within(table, *box)
        trials = {solver: peer(case, solver, seed=0, repeats=1) for solver in ("lbfgs", "adam")}
        for solver, (seconds, error) in trials.items():
            print(f"{region}, {solver}: {seconds:.2f} s, withheld MAE {error:.2f} µatm")
        faster = min(trials, key=trials.__getitem__)
        theirs = [peer(case, faster, seed, repeats=3) for seed in SEEDS]
        mine = [ours(case, goal, seed) for seed, (_, goal) in zip(SEEDS, theirs, strict=True)]
        report_ratio(
            f"{region}, to the MAE of {faster}", fmean(mine), fmean(seconds for seconds, _ in theirs), 4
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
