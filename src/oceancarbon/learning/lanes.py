"""A numba type that holds one value for each of several rows, in SIMD registers.

Left to itself the compiler keeps a matrix product's running sums in memory. With this type a kernel
says which values stay in registers, and the same source serves float32 and float64. Every lane goes
through the same instructions, so a row's result does not depend on its place or its neighbours.

numba's cache does not watch this file: after editing it, touch the modules that import it.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

# Two AVX2 registers.
LANE_BYTES = 64

# Type checkers would count the typing context among an intrinsic's arguments.
_intrinsic: Callable[..., Callable[..., Any]] = intrinsic


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.count = 8 * LANE_BYTES // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _widen(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    """`value` itself if it has lanes; otherwise that number in every lane."""
    if given == lanes:
        return value
    vector, index = context.get_value_type(lanes), ir.IntType(32)
    number = context.cast(builder, value, given, lanes.dtype)
    first = builder.insert_element(vector(ir.Undefined), number, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, lanes.count)(None))


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Lanes(array_type.dtype))
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _lane_wise(emit: Callable[..., Any], *operands: Any) -> Any:
    """The signature and code of an operation on lanes. Plain numbers among its operands fill every lane."""
    lanes = next(operand for operand in operands if isinstance(operand, Lanes))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_widen(context, builder, value, given, lanes) for value, given in pairs))

    return lanes(*operands), generate


@_intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The values of a flat array from `start` on. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return Lanes(array.dtype)(array, types.intp), generate


@_intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write into a flat array from `start` on. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.none(array, types.intp, Lanes(array.dtype)), generate


@_intrinsic
def spread(_: Any, array: Any, index: Any) -> Any:
    """One element of a flat array, in every lane. Bounds are not checked."""
    lanes = Lanes(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return _widen(context, builder, builder.load(builder.gep(data, [values[1]])), array.dtype, lanes)

    return lanes(array, types.intp), generate


@_intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c, in one instruction where the processor has one."""

    def emit(builder: Any, *values: Any) -> Any:
        vector = values[0].type
        name = f"llvm.fmuladd.v{vector.count}{vector.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector] * 3), name)
        return builder.call(function, values)

    return _lane_wise(emit, a, b, c)


@_intrinsic
def clip(_: Any, lanes: Any, lowest: Any, highest: Any) -> Any:
    """Limit to a range. NaN stays NaN."""

    def emit(builder: Any, x: Any, low: Any, high: Any) -> Any:
        x = builder.select(builder.fcmp_ordered(">", low, x), low, x)
        return builder.select(builder.fcmp_ordered("<", high, x), high, x)

    return _lane_wise(emit, lanes, lowest, highest)


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    @_intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lane_wise(lambda builder, x, y: getattr(builder, instruction)(x, y), a, b)

    @overload(function, jit_options={"forceinline": True})
    def choose(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (numba compares the signatures)
        if isinstance(a, Lanes) or isinstance(b, Lanes):
            return lambda a, b: apply(a, b)
        return None


_define_operator(operator.add, "fadd")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
