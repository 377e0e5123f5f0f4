"""A 512-bit value for numba code, with `&`, `|`, `^`, `<<` and `>>`.

numba does not vectorise loops as short as eight words. LLVM lowers this type to whatever the processor has:
one AVX-512 register, two of AVX2, four of NEON or SSE2. Shifts act on each 64-bit word alone.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

# Untyped, because callers leave out the first parameter of what it decorates.
intrinsic: Any = extending.intrinsic

WORDS = 8
BYTES = 8 * WORDS
_VECTOR = ir.VectorType(ir.IntType(64), WORDS)


class _BitsType(types.Type):
    pass


_BITS = _BitsType("Bits")
register_model(_BitsType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def allocate(count: int) -> np.ndarray:
    """Zeroed bytes for `count` values, each on a cache line of its own."""
    memory = np.zeros((count + 1) * BYTES, np.uint8)
    start = -memory.ctypes.data % BYTES
    return memory[start : start + count * BYTES]


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    memory = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(memory.data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(_: Any, memory: Any, index: Any) -> Any:
    """`load(memory, index)`: value number `index` of an array from `allocate`. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=BYTES)

    return _BITS(memory, types.intp), emit


@intrinsic
def store(_: Any, memory: Any, index: Any, bits: Any) -> Any:
    """`store(memory, index, bits)`: the reverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=BYTES)

    return types.void(memory, types.intp, _BITS), emit


@intrinsic
def repeat(_: Any, word: Any) -> Any:
    """`repeat(word)`: the same 64 bits in every word."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.Constant(_VECTOR, None)
        for position in range(WORDS):
            vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(position))
        return vector

    return _BITS(types.int64), emit


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _BITS(_BITS, _BITS), lambda context, builder, _, pair: getattr(builder, instruction)(*pair)

    @overload(operation)
    def choose(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (must match the lambda)
        return (lambda left, right: apply(left, right)) if left == right == _BITS else None


_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
