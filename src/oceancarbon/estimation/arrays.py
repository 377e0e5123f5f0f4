"""Arguments in the one form that the compiled kernels take."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def flat_floats(*arguments: ArrayLike) -> tuple[tuple[int, ...], list[Floats]]:
    """The broadcast shape, and each argument as a flat, contiguous float64 array of that size.

    They are also writable, because numba would compile a kernel again for read-only arrays.
    """
    arrays = [np.asarray(argument, np.float64) for argument in arguments]
    shape = np.broadcast_shapes(*(array.shape for array in arrays))
    full = (array if array.shape == shape else np.broadcast_to(array, shape) for array in arrays)
    return shape, [np.require(array, requirements="CW").reshape(-1) for array in full]
