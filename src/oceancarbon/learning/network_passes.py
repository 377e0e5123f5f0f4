"""Forward and backward passes of a tanh network over one block of rows, in float32.

`sizes` lists the width of each layer, from the inputs to the single output. `weights` is flat: layer
after layer, a matrix (outputs, inputs + 1) whose last column is the bias. A block has a column for each
data row, so that every inner loop runs along contiguous memory. Its lines are the layers' units, each
layer followed by a line of ones that feeds the biases; the last line is the output.
"""

import numpy as np
from numba import njit

# If it may reorder or approximate, a kernel gives other bits when freshly compiled than from the cache.
kernel = njit(cache=True, fastmath={"contract", "nnan", "ninf", "nsz"}, error_model="numpy", nogil=True)


@kernel
def layer_matrix(weights: np.ndarray, sizes: np.ndarray, layer: int) -> np.ndarray:
    """A view of the matrix that leads out of `layer`."""
    start = 0
    for earlier in range(layer):
        start += sizes[earlier + 1] * (sizes[earlier] + 1)
    rows, columns = sizes[layer + 1], sizes[layer] + 1
    return weights[start : start + rows * columns].reshape(rows, columns)


@kernel
def first_line(sizes: np.ndarray, layer: int) -> int:
    return sizes[:layer].sum() + layer


@kernel
def new_block(sizes: np.ndarray, rows: int) -> np.ndarray:
    return np.ones((first_line(sizes, len(sizes) - 1) + 1, rows), np.float32)


@kernel
def _tanh_in_place(values: np.ndarray) -> None:
    """A minimax rational function that vectorises, and is as exact as float32 allows."""
    f = np.float32
    for i in range(len(values)):
        x = min(max(values[i], f(-7.9)), f(7.9))
        s = x * x
        above = f(1) + s * (f(0.12933679) + s * (f(2.95967525e-3) + s * f(1.15235058e-5)))
        tail = f(0.0238508121) + s * (f(2.39900637e-4) + s * f(2.48996217e-7))
        values[i] = x * above / (f(1) + s * (f(0.46266918) + s * tail))


@kernel
def forward(weights: np.ndarray, sizes: np.ndarray, block: np.ndarray) -> None:
    """Fill the hidden and output lines of a block from its input lines."""
    for layer in range(len(sizes) - 1):
        source, target = first_line(sizes, layer), first_line(sizes, layer + 1)
        units = block[target : target + sizes[layer + 1]]
        np.dot(layer_matrix(weights, sizes, layer), block[source:target], units)
        if layer < len(sizes) - 2:
            _tanh_in_place(units.reshape(-1))


@kernel
def backward(weights: np.ndarray, sizes: np.ndarray, block: np.ndarray, slopes: np.ndarray) -> None:
    """Carry the last line of `slopes` back to each hidden unit's input, along a block already filled."""
    for layer in range(len(sizes) - 2, 0, -1):
        here, above = first_line(sizes, layer), first_line(sizes, layer + 1)
        matrix = layer_matrix(weights, sizes, layer)
        np.dot(matrix.T, slopes[above : above + sizes[layer + 1]], slopes[here:above])
        slope = slopes[here : above - 1].reshape(-1)
        unit = block[here : above - 1].reshape(-1)
        for i in range(len(slope)):
            slope[i] *= np.float32(1) - unit[i] * unit[i]


@kernel
def outputs(weights: np.ndarray, sizes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """The output (blocks, rows) for `inputs` (blocks, inputs, rows)."""
    block = new_block(sizes, inputs.shape[2])
    result = np.empty((len(inputs), inputs.shape[2]), np.float32)
    for index in range(len(inputs)):
        load(inputs[index], block)
        forward(weights, sizes, block)
        load(block[-1:], result[index : index + 1])
    return result


@kernel
def load(lines: np.ndarray, block: np.ndarray) -> None:
    """Copy `lines` to the top of `block`: numba's slice assignment is ten times slower."""
    source, target = lines.reshape(-1), block.reshape(-1)
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def huber_gradient(
    weights: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    huber: np.float32,
    block: np.ndarray,
    slopes: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Fill `gradient` with that of the weighted Huber loss summed over one block of rows."""
    load(inputs, block)
    forward(weights, sizes, block)
    for row in range(len(target)):
        slopes[-1, row] = weight[row] * min(max(block[-1, row] - target[row], -huber), huber)
    backward(weights, sizes, block, slopes)
    for layer in range(len(sizes) - 1):
        here, above = first_line(sizes, layer), first_line(sizes, layer + 1)
        units = slopes[above : above + sizes[layer + 1]]
        np.dot(units, block[here:above].T, layer_matrix(gradient, sizes, layer))
