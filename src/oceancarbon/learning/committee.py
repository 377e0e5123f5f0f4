"""Committees of small tanh networks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Network:
    """Hidden tanh layers and one linear output, with MATLAB's scaling.

    Inputs become `(x - x_offset) * x_gain - 1`, and the output `a` becomes `(a + 1) / y_gain + y_offset`.
    Each of `weights` is (units, inputs); the last is the output layer, with one unit.
    """

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]
    x_offset: Array
    x_gain: Array
    y_offset: float
    y_gain: float


@dataclass(frozen=True, eq=False)
class Committee:
    """Networks whose predictions are averaged, and the range of each input in their training data."""

    members: tuple[Network, ...]
    lowest: Array
    highest: Array

    def predict(self, inputs: ArrayLike, precision: str = "float32") -> NDArray[np.float64]:
        """The mean prediction for each row of (rows, inputs)."""
        total = 0.0
        for m in self.members:
            h = (np.asarray(inputs) - m.x_offset) * m.x_gain - 1
            for w, b in zip(m.weights[:-1], m.biases[:-1], strict=True):
                h = np.tanh(h @ w.T + b)
            total = total + (h @ m.weights[-1][0] + m.biases[-1][0] + 1) / m.y_gain + m.y_offset
        return np.asarray(total) / len(self.members)
