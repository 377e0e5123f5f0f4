"""Arguments in the one form that the compiled kernels take."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def flat_floats(*arguments: ArrayLike) -> tuple[tuple[int, ...], list[Floats]]:
    """The broadcast shape, and each argument as a flat, contiguous float64 array of that size.

    They are also writable, because numba would compile a kernel again for read-only arrays.
    """
    arrays = [np.asarray(argument, np.float64) for argument in arguments]
    if any(array.shape != arrays[0].shape for array in arrays):
        arrays = [np.array(array, order="C") for array in np.broadcast_arrays(*arrays)]
    return arrays[0].shape, [array.ravel() if array.flags.writeable else array.flatten() for array in arrays]
