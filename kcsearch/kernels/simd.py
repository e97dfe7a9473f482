"""A vector of 16 numbers as a Numba type, so that a loop is vectorized by construction and not by LLVM's choice.

LLVM maps a vector to as many registers as the machine needs. `+ - * /` and `< ==` work lane by lane, and a plain number
on the right stands for 16 copies of itself. Nothing here checks bounds, and nothing runs outside a kernel.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

intrinsic: Any = extending.intrinsic  # a caller leaves out the first parameter, which no annotation can say
overload: Any = extending.overload

LANES = 16
FLAGS = ("contract", "nsz", "arcp")


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def _spread(context: Any, builder: Any, value: Any, kind: Any, wanted: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, wanted.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))


def _address(context: Any, builder: Any, array: Any, value: Any, row: Any) -> Any:
    data = context.make_array(array)(context, builder, value).data
    vector = context.get_value_type(Vector(array.dtype))
    return builder.bitcast(builder.gep(data, [builder.mul(row, row.type(LANES))]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """The elements from 16·row on, of a contiguous array of any shape."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return Vector(array.dtype)(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        vector = _spread(context, builder, args[2], value, Vector(array.dtype))
        builder.store(vector, _address(context, builder, array, *args[:2]), align=1)

    return types.void(array, types.intp, value), build


@intrinsic
def full(_: Any, like: Any, value: Any) -> Any:
    """16 copies of a number, with the element type of the array or vector `like`."""
    kind = Vector(like.dtype)
    return kind(like, value), lambda context, builder, _, args: _spread(context, builder, args[1], value, kind)


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.select(args[0], _spread(context, builder, args[1], yes, no), args[2])

    return no(mask, yes, no), build


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer whose bit i is lane i."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask), build


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


def _lanewise(symbol: Any, emit: Callable[[Any, Any, Any], Any], result: Vector | None = None) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return emit(builder, args[0], _spread(context, builder, args[1], right, left))

        return (result or left)(left, right), build

    @overload(symbol, jit_options={"forceinline": True, "_nrt": False})
    def _(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, Vector) else None


_lanewise(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=FLAGS))
_lanewise(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=FLAGS))
_lanewise(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=FLAGS))
_lanewise(operator.truediv, lambda builder, a, b: builder.fdiv(a, b, flags=FLAGS))
_lanewise(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), Vector(types.boolean))
_lanewise(operator.eq, lambda builder, a, b: builder.icmp_unsigned("==", a, b), Vector(types.boolean))  # of labels
