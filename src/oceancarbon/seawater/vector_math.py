"""exp and log in plain arithmetic, good to about 1e-15.

A loop that calls the C library's versions cannot be vectorised; one that calls these can.
"""

import math
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

# Only fused multiply-add is allowed: full fast-math would assume that NaN never occurs.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
kernel: Any = njit(cache=True, nogil=True, **_OPTIONS)
inlined: Any = njit(forceinline=True, **_OPTIONS)
_intrinsic: Any = intrinsic

LN2 = math.log(2)
LN10 = math.log(10)
# Adding this rounds a double to an integer, which is then found in its lowest bits.
_ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@_intrinsic
def _reinterpret(_context: Any, value: Any) -> Any:
    """The bits of a float64 as an int64, or the reverse."""
    target = types.int64 if value == types.float64 else types.float64

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(target))

    return target(value), generate


@inlined
def exp(x: float) -> float:
    """e^x for |x| < 700, as 2^n e^r with |r| <= ln(2)/2 and a Padé approximant of e^r."""
    rounded = x * (1 / LN2) + _ROUNDER
    r = x - (rounded - _ROUNDER) * LN2
    r2 = r * r
    even = 30240 + r2 * (3360 + r2 * 30)
    odd = r * (15120 + r2 * (420 + r2))
    return (even + odd) / (even - odd) * _reinterpret((_reinterpret(rounded) + 1023) << 52)


@inlined
def log(x: float) -> float:
    """ln x for normal x > 0, as n ln 2 + 2 artanh((m - 1) / (m + 1)) with m near 1."""
    n = (_reinterpret(x) - _SQRT_HALF_BITS) >> 52
    m = _reinterpret(_reinterpret(x) - (n << 52))
    s = (m - 1) / (m + 1)
    z = s * s
    tail = 1 / 9 + z * (1 / 11 + z * (1 / 13 + z * (1 / 15 + z * (1 / 17))))
    series = 1 + z * (1 / 3 + z * (1 / 5 + z * (1 / 7 + z * tail)))
    result = (_reinterpret(n + _ROUNDER_BITS) - _ROUNDER) * LN2 + 2 * s * series
    return result if x > 0 else np.nan
