"""Levenberg-Marquardt training (Hagan and Menhaj 1994), with Nielsen's (1999) control of the damping.

The Jacobian exists one block of rows at a time, in float32, and BLAS `syrk` adds each block to the
Gauss-Newton matrix: memory grows with the square of the number of weights, and not with the rows.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import blas, lapack

from oceancarbon.learning.network import BLOCK_ROWS, Blocks, Trainee
from oceancarbon.learning.network_passes import (
    backward,
    first_line,
    forward,
    huber_gradient,
    kernel,
    load,
    new_block,
    outputs,
)

FIRST_DAMPING = 1e-2
DAMPING_RANGE = (1e-7, 1e4)


def fit_marquardt(
    trainee: Trainee,
    x: np.ndarray,
    y: np.ndarray,
    *,
    weight: np.ndarray | None = None,
    watched: np.ndarray | None = None,
    iterations: int = 100,
    patience: int = 6,
    huber: float = np.inf,
    decay: float = 0.0,
    curvature_rows: int | None = None,
    seed: int = 0,
) -> Trainee:
    """Improve `trainee` on the rows `x` (rows, inputs) and their target `y`.

    `watched` marks rows, whole groups of them, that are kept out of the fit: training stops once their
    mean absolute error has not fallen for `patience` iterations, and the best network is returned.
    Residuals beyond `huber`, in the units of `y`, count by their size instead of its square.
    `decay` times half the squared weights is added to the mean loss of the scaled target.
    With `curvature_rows`, each Gauss-Newton matrix comes from a fresh sample of about that many rows,
    which should be 20 or more for each weight; the gradient and the loss always come from all rows.
    """
    random = np.random.default_rng(seed)
    rows = random.permutation(len(y) if watched is None else np.flatnonzero(~watched))
    blocks = trainee.blocks(x[rows], y[rows], None if weight is None else weight[rows])
    problem = MisfitProblem(trainee.sizes, blocks, min(huber / trainee.y_scale, 1e30), decay)
    sampled = min(len(blocks.target), -(-(curvature_rows or len(rows)) // BLOCK_ROWS))
    check = None if watched is None else trainee.blocks(x[watched], y[watched])

    weights = best = trainee.weights
    loss, damping = problem.loss(weights), FIRST_DAMPING
    lowest, waited = np.inf if check is None else _absolute_error(weights, trainee.sizes, check), 0
    for _ in range(iterations):
        sample = random.choice(len(blocks.target), sampled, replace=False)
        step = _damped_step(problem, weights, loss, damping, sample)
        if step is None:
            break
        weights, loss, damping = step
        error = -np.inf if check is None else _absolute_error(weights, trainee.sizes, check)
        if error <= lowest:
            best, lowest, waited = weights, error, 0
        elif (waited := waited + 1) >= patience:
            break
    return replace(trainee, weights=best)


class MisfitProblem:
    """The mean Huber loss of a network's weights on some rows, and its derivatives."""

    def __init__(self, sizes: np.ndarray, blocks: Blocks, huber: float, decay: float) -> None:
        self.sizes, self.blocks, self.huber, self.decay = sizes, blocks, np.float32(huber), decay
        self.total_weight = float(blocks.weight.sum(dtype=float))

    def loss(self, weights: np.ndarray) -> float:
        size = np.abs(outputs(weights, self.sizes, self.blocks.inputs) - self.blocks.target)
        inner = np.minimum(size, self.huber)
        misfit = (self.blocks.weight * inner * (size - inner / 2)).sum(dtype=float) / self.total_weight
        return float(misfit + self.decay * (weights @ weights) / 2)

    def gradient(self, weights: np.ndarray) -> np.ndarray:
        inputs, target, weight = self.blocks
        misfit = _gradient(weights, self.sizes, inputs, target, weight, self.huber) / self.total_weight
        return misfit + self.decay * weights

    def curvature(self, weights: np.ndarray, sample: np.ndarray) -> np.ndarray:
        """The upper triangle of the Gauss-Newton matrix, from the blocks numbered in `sample`."""
        matrix = np.zeros((len(weights), len(weights)), np.float32, order="F")
        jacobian = np.empty((len(weights), BLOCK_ROWS), np.float32)
        share = 1 / self.blocks.weight[sample].sum(dtype=float)
        for index in sample:
            inputs, target, weight = (part[index] for part in self.blocks)
            _fill_jacobian(weights, self.sizes, inputs, target, weight, self.huber, jacobian)
            blas.ssyrk(share, jacobian.T, 1.0, matrix, trans=1, overwrite_c=True)
        matrix[np.diag_indices_from(matrix)] += self.decay
        return matrix


def _damped_step(
    problem: MisfitProblem, weights: np.ndarray, loss: float, damping: float, sample: np.ndarray
) -> tuple[np.ndarray, float, float] | None:
    """Weights of lower loss, that loss and the next damping; None if no damping finds any."""
    gradient, curvature = problem.gradient(weights), problem.curvature(weights, sample)
    growth = 2.0
    while damping < DAMPING_RANGE[1]:
        damped = curvature.copy(order="F")
        damped[np.diag_indices_from(damped)] += damping
        _, step, failed = lapack.sposv(damped, -gradient.astype(np.float32), overwrite_a=True)
        if not failed and (new_loss := problem.loss(weights + step)) < loss:
            gain = (loss - new_loss) / (step @ (damping * step - gradient) / 2)
            damping *= max(1 / 3, 1 - (2 * gain - 1) ** 3)
            return weights + step, new_loss, max(damping, DAMPING_RANGE[0])
        damping, growth = damping * growth, growth * 2
    return None


def _absolute_error(weights: np.ndarray, sizes: np.ndarray, blocks: Blocks) -> float:
    return float(
        (blocks.weight * np.abs(outputs(weights, sizes, blocks.inputs) - blocks.target)).sum(dtype=float)
    )


@kernel
def _gradient(
    weights: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    huber: np.float32,
) -> np.ndarray:
    block, slopes = new_block(sizes, target.shape[1]), new_block(sizes, target.shape[1])
    total, part = np.zeros(len(weights)), np.empty_like(weights)
    for index in range(len(target)):
        huber_gradient(
            weights, sizes, inputs[index], target[index], weight[index], huber, block, slopes, part
        )
        total += part
    return total


@kernel
def _fill_jacobian(
    weights: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    huber: np.float32,
    jacobian: np.ndarray,
) -> None:
    """The output's slope to each weight (weights, rows), times the root of each row's robust weight."""
    block, slopes = new_block(sizes, len(target)), new_block(sizes, len(target))
    load(inputs, block)
    forward(weights, sizes, block)
    for row in range(len(target)):
        slopes[-1, row] = np.sqrt(weight[row] * huber / max(abs(block[-1, row] - target[row]), huber))
    backward(weights, sizes, block, slopes)
    line = 0
    for layer in range(len(sizes) - 1):
        here, above = first_line(sizes, layer), first_line(sizes, layer + 1)
        for unit in range(above, above + sizes[layer + 1]):
            for source in range(here, above):
                for row in range(len(target)):
                    jacobian[line, row] = slopes[unit, row] * block[source, row]
                line += 1
