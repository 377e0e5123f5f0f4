"""A feed-forward tanh network in training, and the rows that train it.

Start one with `new_trainee`, or from a trained one, then improve it with `network_marquardt.fit_marquardt`
(small networks, and exact convergence) or `network_minibatch.fit_minibatch` (many rows and weights).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oceancarbon.errors import InputError
from oceancarbon.learning import network_passes as passes
from oceancarbon.learning.committee import Committee, Network

BLOCK_ROWS = 256


class Blocks(NamedTuple):
    """Scaled float32 rows, cut into equal blocks. The rows that pad the last block weigh nothing."""

    inputs: np.ndarray  # (blocks, inputs, rows)
    target: np.ndarray  # (blocks, rows)
    weight: np.ndarray  # (blocks, rows); averages 1 over the real rows


@dataclass(frozen=True)
class Trainee:
    """Weights in the layout of `network_passes`, and the scaling `(value - centre) / scale` they expect."""

    sizes: np.ndarray
    weights: np.ndarray
    x_centre: np.ndarray
    x_scale: np.ndarray
    y_centre: float
    y_scale: float

    def network(self) -> Network:
        """The same function, in the form that committees evaluate and store."""
        matrices = [passes.layer_matrix(self.weights, self.sizes, i) for i in range(len(self.sizes) - 1)]
        return Network(
            weights=tuple(matrix[:, :-1].copy() for matrix in matrices),
            biases=tuple(matrix[:, -1].copy() for matrix in matrices),
            x_offset=self.x_centre - self.x_scale,
            x_gain=1 / self.x_scale,
            y_offset=self.y_centre - self.y_scale,
            y_gain=1 / self.y_scale,
        )

    def predict(self, x: np.ndarray) -> np.ndarray:
        """The output for each row of `x` (rows, inputs)."""
        return committee_of([self], self.x_centre[None]).predict(x)

    def with_inputs(self, x: np.ndarray, sources: Sequence[int | None]) -> "Trainee":
        """A warm start for other inputs: column `j` of `x` was input `sources[j]`, or is new if None.

        A new input starts without influence, and a dropped one is held at its centre.
        """
        matrix = passes.layer_matrix(self.weights, self.sizes, 0)
        centre, scale = _centre_and_scale(x)
        first = np.zeros((len(matrix), len(sources)), np.float32)
        for column, source in enumerate(sources):
            if source is not None:
                first[:, column] = matrix[:, source]
                centre[column], scale[column] = self.x_centre[source], self.x_scale[source]
        weights = np.concatenate([np.c_[first, matrix[:, -1]].ravel(), self.weights[matrix.size :]])
        sizes = np.array([len(sources), *self.sizes[1:]])
        return replace(self, sizes=sizes, weights=weights, x_centre=centre, x_scale=scale)

    def blocks(self, x: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None) -> Blocks:
        """Rows in the form that the trainers read."""
        weight = np.ones(len(y)) if weight is None else weight
        if len(y) == 0 or not (np.isfinite(x).all() and np.isfinite(y).all() and np.isfinite(weight).all()):
            raise InputError("Training rows are absent or hold missing values; pass complete rows only.")
        target = _cut((y - self.y_centre) / self.y_scale)
        return Blocks(self._input_blocks(x), target, _cut(weight / weight.mean()))

    def _input_blocks(self, x: np.ndarray) -> np.ndarray:
        if x.ndim != 2 or x.shape[1] != self.sizes[0]:
            raise InputError(f"The inputs have shape {x.shape}, expected (rows, {self.sizes[0]}).")
        columns = [_cut((x[:, j] - self.x_centre[j]) / self.x_scale[j]) for j in range(x.shape[1])]
        return np.stack(columns, axis=1)


def new_trainee(x: np.ndarray, y: np.ndarray, hidden: Sequence[int], seed: int = 0) -> Trainee:
    """An untrained network with the given hidden widths, scaled to the rows `x` and their target `y`."""
    random = np.random.default_rng(seed)
    sizes = np.array([x.shape[1], *hidden, 1])
    matrices = [random.normal(0, (n + 1) ** -0.5, (m, n + 1)) for n, m in pairwise(sizes)]
    matrices[-1] *= 0.1
    weights = np.concatenate([matrix.ravel() for matrix in matrices]).astype(np.float32)
    y_centre, y_scale = _centre_and_scale(y[:, None])
    return Trainee(sizes, weights, *_centre_and_scale(x), float(y_centre[0]), float(y_scale[0]))


def committee_of(trainees: Sequence[Trainee], x: np.ndarray) -> Committee:
    """The finished committee, which remembers the range of its training rows `x`."""
    return Committee(tuple(trainee.network() for trainee in trainees), x.min(axis=0), x.max(axis=0))


def _centre_and_scale(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean, and a spread that a few outliers (river water among the salinities) do not inflate."""
    centre = x.mean(axis=0, dtype=float)
    spread = np.sqrt(np.pi / 2) * np.abs(x - centre).mean(axis=0)
    return centre, np.where(np.ptp(x, axis=0) > 0, spread, 1.0)


def _cut(values: np.ndarray) -> np.ndarray:
    padded = np.zeros(-(-len(values) // BLOCK_ROWS) * BLOCK_ROWS, np.float32)
    padded[: len(values)] = values
    return padded.reshape(-1, BLOCK_ROWS)
