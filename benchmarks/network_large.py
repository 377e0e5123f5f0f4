"""The network trainers on 300,000 bottles of DIC, on one thread: beside each other, and beside the machine's BLAS."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import blas
from threadpoolctl import threadpool_limits

import oceancarbon as oc
from benchmarks.measure import REFERENCE_DATA
from oceancarbon.estimation.predictors import derive, network_inputs
from oceancarbon.learning.folds import folds_by_group
from oceancarbon.learning.network import new_trainee
from oceancarbon.learning.network_marquardt import fit_marquardt
from oceancarbon.learning.network_minibatch import fit_minibatch


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return call(), time.process_time() - start


def trainers_compared(x: np.ndarray, y: np.ndarray, withheld: np.ndarray) -> None:
    """Why estimation networks are trained by minibatches: the withheld MAE that each trainer buys with its time."""
    rows = x[~withheld], y[~withheld]
    start = new_trainee(*rows, (30, 15))
    trainers = {
        "Levenberg-Marquardt": partial(fit_marquardt, iterations=40, curvature_rows=16_000, decay=1e-7),
        "Minibatch": partial(fit_minibatch, steps=6000),
    }
    for name, fit in trainers.items():
        fit(start, x[:10], y[:10])  # loads the compiled kernels
        fitted, seconds = timed(partial(fit, start, *rows, huber=3.0))
        mae = np.abs(fitted.predict(x[withheld]) - y[withheld]).mean()
        print(f"{name}, 30 and 15 units: withheld MAE {mae:.2f} µmol/kg in {seconds:.2f} s")


def beside_syrk(x: np.ndarray, y: np.ndarray) -> None:
    """128 units on all rows: the share of the `syrk` rate that a whole iteration sustains."""
    start = new_trainee(x, y, (128,))
    size = len(start.weights)
    block, matrix = (
        np.ones((size, 4096), np.float32, order="F"),
        np.zeros((size, size), np.float32, order="F"),
    )
    syrk = (
        min(timed(lambda: blas.ssyrk(1.0, block, 1.0, matrix, overwrite_c=True))[1] for _ in range(3)) / 4096
    )
    iteration = timed(lambda: fit_marquardt(start, x, y, iterations=1))[1]
    share = syrk * len(y) / iteration
    print(
        f"128 units, {len(y):,} rows: {iteration:.1f} s an iteration, {share:.0%} of the syrk rate (target 60%)"
    )


def main() -> None:
    bottles = oc.read_table(REFERENCE_DATA / "bottles" / "bottles.parquet")
    x, y = network_inputs(derive(bottles), "dic", 1), bottles["dic"].to_numpy(float)
    usable = np.isfinite(x).all(axis=1) & np.isfinite(y) & bottles["salinity"].between(30, 37).to_numpy()
    withheld = folds_by_group(bottles["cruise"].cat.codes[usable], 5) == 0
    x, y = x[usable], y[usable]
    with threadpool_limits(1):
        trainers_compared(x, y, withheld)
        beside_syrk(x, y)


if __name__ == "__main__":
    main()
