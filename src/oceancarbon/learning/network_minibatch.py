"""Minibatch training, for networks whose Gauss-Newton matrix costs too much to form.

A Levenberg-Marquardt step costs the square of the number of weights for each row; a step here costs their
number. The optimiser is SOAP (Vyas et al. 2024, arXiv:2409.11321): Adam, run for each layer in the
eigenvectors of its gradient's row and column covariances, which recovers most of the curvature.
"""

from dataclasses import replace

import numpy as np

from oceancarbon.learning.network import Trainee
from oceancarbon.learning.network_passes import (
    huber_gradient,
    kernel,
    layer_matrix,
    load,
    new_block,
)

MOMENTUM = 0.95
MEMORY = 0.99  # of the squared gradients and the covariances
WARM_UP_STEPS = 50
STEPS_PER_BASIS = 100
STEPS_PER_COVARIANCE = 4


def fit_minibatch(
    trainee: Trainee,
    x: np.ndarray,
    y: np.ndarray,
    *,
    steps: int,
    weight: np.ndarray | None = None,
    huber: float = np.inf,
    rate: float = 0.01,
    decay: float = 0.0,
    seed: int = 0,
) -> Trainee:
    """Improve `trainee` by `steps` steps of one block of rows each; the rate falls linearly to zero.

    Residuals beyond `huber`, in the units of `y`, count by their size instead of its square.
    Each step shrinks the weights by `rate * decay`.
    """
    random = np.random.default_rng(seed)
    rows = random.permutation(len(y))
    blocks = trainee.blocks(x[rows], y[rows], None if weight is None else weight[rows])
    count = len(blocks.target)
    order = np.concatenate([random.permutation(count) for _ in range(-(-steps // count))])[:steps]
    weights = trainee.weights.copy()
    _descend(
        weights, trainee.sizes, *blocks, order, np.float32(min(huber / trainee.y_scale, 1e30)), rate, decay
    )
    return replace(trainee, weights=weights)


@kernel
def _descend(
    weights: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    order: np.ndarray,
    huber: np.float32,
    rate: float,
    decay: float,
) -> None:
    layers = range(len(sizes) - 1)
    block, slopes = new_block(sizes, target.shape[1]), new_block(sizes, target.shape[1])
    gradients, mean, square = np.zeros_like(weights), np.zeros_like(weights), np.zeros_like(weights)
    # For each side of each layer: the gradient's covariance, then its eigenvectors.
    left = [_new_side(sizes[layer + 1]) for layer in layers]
    right = [_new_side(sizes[layer] + 1) for layer in layers]
    for step, index in enumerate(order):
        huber_gradient(
            weights, sizes, inputs[index], target[index], weight[index], huber, block, slopes, gradients
        )
        pace = rate * min((step + 1) / WARM_UP_STEPS, 1.0) * (1 - step / len(order))
        for layer in layers:
            gradient = layer_matrix(gradients, sizes, layer)
            moments = layer_matrix(mean, sizes, layer), layer_matrix(square, sizes, layer)
            direction = _direction(gradient, *moments, left[layer], right[layer], step).reshape(-1)
            matrix = layer_matrix(weights, sizes, layer).reshape(-1)
            for i in range(len(matrix)):
                matrix[i] -= np.float32(pace) * (direction[i] + np.float32(decay) * matrix[i])


@kernel
def _new_side(size: int) -> np.ndarray:
    side = np.zeros((2, size, size), np.float32)
    np.fill_diagonal(side[1], 1)
    return side


@kernel
def _direction(
    gradient: np.ndarray, mean: np.ndarray, square: np.ndarray, left: np.ndarray, right: np.ndarray, step: int
) -> np.ndarray:
    """Adam's direction for one layer. `mean` and `square` are its running moments, in the eigenvectors."""
    if step % STEPS_PER_COVARIANCE == 0:
        _blend(left[0], gradient @ gradient.T, MEMORY**STEPS_PER_COVARIANCE)
        _blend(right[0], gradient.T @ gradient, MEMORY**STEPS_PER_COVARIANCE)
    if step % STEPS_PER_BASIS == 0 or (step < STEPS_PER_BASIS and step % 20 == 0):
        turn_left, turn_right = _renew_basis(left), _renew_basis(right)
        load(turn_left.T @ mean @ turn_right, mean)
        load((turn_left * turn_left).T @ square @ (turn_right * turn_right), square)
    turned = left[1].T @ gradient @ right[1]
    unbias = np.float32(np.sqrt(1 - MEMORY ** (step + 1)) / (1 - MOMENTUM ** (step + 1)))
    g, m, v = turned.reshape(-1), mean.reshape(-1), square.reshape(-1)
    for i in range(len(g)):
        m[i] += np.float32(1 - MOMENTUM) * (g[i] - m[i])
        v[i] += np.float32(1 - MEMORY) * (g[i] * g[i] + np.float32(1e-20) - v[i])
        g[i] = unbias * m[i] / np.sqrt(v[i])
    return left[1] @ turned @ right[1].T


@kernel
def _blend(running: np.ndarray, newest: np.ndarray, memory: float) -> None:
    old, new = running.reshape(-1), newest.reshape(-1)
    for i in range(len(old)):
        old[i] += np.float32(1 - memory) * (new[i] - old[i])


@kernel
def _renew_basis(side: np.ndarray) -> np.ndarray:
    """Replace a side's eigenvectors, and return the rotation from the old ones to the new."""
    basis = np.ascontiguousarray(np.linalg.eigh(side[0].astype(np.float64))[1].astype(np.float32))
    turn = side[1].T @ basis
    load(basis, side[1])
    return turn
