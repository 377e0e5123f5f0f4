"""Committees of small tanh networks, and the one forward pass that evaluates them."""

from dataclasses import dataclass, field
from math import factorial
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from oceancarbon.errors import InputError
from oceancarbon.learning.lanes import LANE_BYTES, clip, load, multiply_add, spread, store

Array = NDArray[np.floating]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Units computed together. With their inputs and one weight they fill the 16 registers of AVX2.
_GROUP = 5


def _lambert_terms(order: int, parity: int) -> tuple[float, ...]:
    """Odd or even coefficients of the polynomial behind a convergent of Lambert's fraction for tanh."""
    n = order
    return tuple(
        2**k * factorial(2 * n - k) * factorial(n) / (factorial(2 * n) * factorial(k) * factorial(n - k))
        for k in range(parity, n + 1, 2)
    )


# tanh x = x P(x²) / Q(x²) up to a limit, and is constant beyond: (limit, P, Q), lowest power first.
# The float32 coefficients are a minimax fit, within 1.3e-7.
_TANH = {
    "float32": (
        8.0,
        (0.9999993620340213, 0.12913639157612053, 0.0029388255515874705, 1.1310202780035138e-05),
        (1.0, 0.4624673788668938, 0.02376381797253165, 0.00023702817981433215, 2.423835020655697e-07),
    ),
    "float64": (19.0, _lambert_terms(30, 1), _lambert_terms(30, 0)),
}
PRECISIONS = tuple(_TANH)


@dataclass(frozen=True, eq=False)
class Network:
    """One or more hidden tanh layers and one linear output, with MATLAB's scaling.

    Inputs become `(x - x_offset) * x_gain - 1`, and the output `a` becomes `(a + 1) / y_gain + y_offset`.
    Each of `weights` is (units, inputs); the last is the output layer, with one unit.
    """

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]
    x_offset: Array
    x_gain: Array
    y_offset: float
    y_gain: float


class _Packed(NamedTuple):
    """A committee as one sequence of hidden layers, in the order that the kernel reads them.

    Inputs and units are numbered in one run. A row of `layers` is the first number that the layer reads, how
    many it reads, and its own count of units. Its `parameters` are, for each group of units, the biases and
    then the weights source by source; and last each unit's weight in the committee's mean.
    """

    centre: Floats
    gain: Floats
    parameters: Array
    layers: Indices
    offset: float
    limit: Any
    numerator: tuple[Any, ...]
    denominator: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Committee:
    """Networks whose predictions are averaged, and the range of each input in their training data."""

    members: tuple[Network, ...]
    lowest: Array
    highest: Array
    _packed: dict[str, _Packed] = field(default_factory=dict, init=False, repr=False)

    def predict(self, inputs: ArrayLike, precision: str = "float32") -> Floats:
        """The mean prediction for each row of (rows, inputs). A row with a NaN gives NaN."""
        table = np.array(np.transpose(inputs), np.float64, order="C", ndmin=2)
        width, length = table.shape
        total = np.zeros(length)
        self.add_predictions(table, np.arange(width), np.arange(length), np.ones(length), total, precision)
        return total

    def add_predictions(
        self, table: Floats, inputs: Indices, rows: Indices, shares: Floats, total: Floats, precision: str
    ) -> None:
        """Add `shares[row]` times the prediction from `table[inputs, row]` to `total[row]`, for some rows."""
        if inputs.size != self.members[0].x_gain.size:
            raise InputError(f"the networks take {self.members[0].x_gain.size} inputs, not {inputs.size}")
        if precision not in self._packed:
            self._packed[precision] = _pack(self.members, precision)
        _forward(table, inputs, rows, shares, total, *self._packed[precision])


def _pack(members: tuple[Network, ...], precision: str) -> _Packed:
    if precision not in PRECISIONS:
        raise InputError(f"precision is {precision!r}; choose one of {', '.join(PRECISIONS)}")
    gain = np.array(members[0].x_gain, np.float64)
    centre: Floats = members[0].x_offset.astype(np.float64) + np.divide(
        1, gain, out=np.zeros_like(gain), where=gain != 0
    )
    parameters, layers, offset, activations = [], [], 0.0, gain.size
    for member in members:
        weights = [np.asarray(layer, np.float64) for layer in member.weights]
        biases = [np.asarray(layer, np.float64) for layer in member.biases]
        # Every member reads the inputs as the first one scales them.
        biases[0] = biases[0] + weights[0] @ ((centre - member.x_offset) * member.x_gain - 1)
        weights[0] = weights[0] * np.divide(member.x_gain, gain, out=np.zeros_like(gain), where=gain != 0)
        offset += ((biases[-1][0] + 1) / member.y_gain + member.y_offset) / len(members)

        first = 0
        for layer, (matrix, bias) in enumerate(zip(weights[:-1], biases[:-1], strict=True), 1):
            units, width = matrix.shape
            groups = -(-units // _GROUP)
            padded = np.zeros((groups * _GROUP, width + 2))
            padded[:units, 0], padded[:units, 1:-1] = bias, matrix
            if layer == len(weights) - 1:
                padded[:units, -1] = weights[-1][0] / member.y_gain / len(members)
            parameters += [
                padded[:, :-1].reshape(groups, _GROUP, -1).transpose(0, 2, 1).ravel(),
                padded[:, -1],
            ]
            layers.append((first, width, groups * _GROUP))
            first, activations = activations, activations + groups * _GROUP

    number = np.dtype(precision).type
    limit, numerator, denominator = _TANH[precision]
    return _Packed(
        centre,
        gain,
        np.concatenate(parameters).astype(precision),
        np.array(layers, np.intp),
        float(offset),
        number(limit),
        tuple(map(number, numerator)),
        tuple(map(number, denominator)),
    )


@njit(forceinline=True)
def _horner(x: Any, coefficients: tuple[Any, ...]) -> Any:
    total = multiply_add(x, coefficients[-1], coefficients[-2])
    for k in range(len(coefficients) - 3, -1, -1):
        total = multiply_add(total, x, coefficients[k])
    return total


@njit(cache=True, nogil=True, error_model="numpy")
def _forward(
    table: Floats,
    inputs: Indices,
    rows: Indices,
    shares: Floats,
    total: Floats,
    centre: Floats,
    gain: Floats,
    parameters: Array,
    layers: Indices,
    offset: float,
    limit: Any,
    numerator: tuple[Any, ...],
    denominator: tuple[Any, ...],
) -> None:
    lanes = LANE_BYTES // parameters.itemsize
    # Room for the inputs, the units and the mean, starting on a cache line.
    memory = np.zeros((inputs.size + layers[:, 2].sum() + 2) * lanes, parameters.dtype)
    aligned = memory[(-np.intp(memory.ctypes.data) % LANE_BYTES) // parameters.itemsize :]
    result, values = aligned[:lanes], aligned[lanes:]
    zero = load(result, 0)

    for start in range(0, rows.size, lanes):
        count = min(lanes, rows.size - start)
        for j in range(inputs.size):
            column, middle, scale = np.uintp(inputs[j]), centre[j], gain[j]
            for lane in range(count):
                row = np.uintp(rows[np.uintp(start + lane)])
                values[np.uintp(j * lanes + lane)] = (table[column, row] - middle) * scale

        mean, at, first_unit = zero, 0, inputs.size
        for layer in range(len(layers)):
            first_source, sources, units = layers[layer, 0], layers[layer, 1], layers[layer, 2]
            for unit in range(first_unit, first_unit + units, _GROUP):
                a, b, c = spread(parameters, at), spread(parameters, at + 1), spread(parameters, at + 2)
                d, e = spread(parameters, at + 3), spread(parameters, at + 4)
                for source in range(first_source, first_source + sources):
                    at += _GROUP
                    x = load(values, source * lanes)
                    a = multiply_add(x, spread(parameters, at), a)
                    b = multiply_add(x, spread(parameters, at + 1), b)
                    c = multiply_add(x, spread(parameters, at + 2), c)
                    d = multiply_add(x, spread(parameters, at + 3), d)
                    e = multiply_add(x, spread(parameters, at + 4), e)
                at += _GROUP
                sums = (a, b, c, d, e)
                for k in range(_GROUP):
                    store(values, (unit + k) * lanes, clip(sums[k], -limit, limit))
            for unit in range(first_unit, first_unit + units):
                x = load(values, unit * lanes)
                square = x * x
                activation = x * _horner(square, numerator) / _horner(square, denominator)
                store(values, unit * lanes, activation)
                mean = multiply_add(activation, spread(parameters, at), mean)
                at += 1
            first_unit += units
        store(result, 0, mean)

        for lane in range(count):
            row = np.uintp(rows[np.uintp(start + lane)])
            total[row] += shares[row] * (result[lane] + offset)
