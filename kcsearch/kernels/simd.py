"""Vectors of 16 or 4 numbers as Numba types, so that a loop is vectorized by construction and not by LLVM's choice.

LLVM maps a vector to as many registers as the machine needs. `+ - * /` and `< ==` work lane by lane, and a plain number
on the right stands for copies of itself. Nothing here checks bounds, and nothing runs outside a kernel.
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

LANES, QUAD = 16, 4
FLAGS = ("contract", "nsz", "arcp")


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.lanes))


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Vector) -> Any:
    """A number as a vector of copies, or a vector in lower precision."""
    if isinstance(kind, Vector):
        return value if kind == wanted else builder.fptrunc(value, context.get_value_type(wanted))
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, wanted.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), wanted.lanes), None))


def _address(context: Any, builder: Any, array: Any, kind: Vector, value: Any, row: Any) -> Any:
    builder.function.attributes.add("optsize")  # see keep_loops_rolled
    data = context.make_array(array)(context, builder, value).data
    first = builder.gep(data, [builder.mul(row, row.type(kind.lanes))])
    return builder.bitcast(first, context.get_value_type(kind).as_pointer())


def _loader(lanes: int) -> Any:
    def typed(_: Any, array: Any, row: Any) -> Any:
        kind = Vector(array.dtype, lanes)

        def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return builder.load(_address(context, builder, array, kind, *args), align=1)

        return kind(array, types.intp), build

    return intrinsic(typed)


# (array, row): vector number `row` of a contiguous array of any shape
load, load_quad = _loader(LANES), _loader(QUAD)


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    kind = Vector(array.dtype, getattr(value, "lanes", LANES))

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        vector = _convert(context, builder, args[2], value, kind)
        builder.store(vector, _address(context, builder, array, kind, *args[:2]), align=1)

    return types.void(array, types.intp, value), build


@intrinsic
def keep_loops_rolled(_: Any) -> Any:
    """Called in a kernel, stops LLVM unrolling its loops: that doubles the compilation and slows the short ones."""
    return types.void(), lambda context, builder, *_: builder.function.attributes.add("optsize")


@intrinsic
def full(_: Any, like: Any, value: Any) -> Any:
    """Copies of a number, in the type of the vector `like`, or 16 in the element type of the array `like`."""
    kind = Vector(like.dtype, getattr(like, "lanes", LANES))
    return kind(like, value), lambda context, builder, _, args: _convert(context, builder, args[1], value, kind)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        parts = [builder.extract_element(args[0], ir.IntType(32)(lane)) for lane in range(vector.lanes)]
        while len(parts) > 1:
            parts = [*parts[2:], builder.fadd(*parts[:2], flags=("reassoc", *FLAGS))]
        return parts[0]

    return vector.dtype(vector), build


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.select(args[0], _convert(context, builder, args[1], yes, no), args[2])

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


def _lanewise(symbol: Any, emit: Callable[[Any, Any, Any], Any], compares: bool = False) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return emit(builder, args[0], _convert(context, builder, args[1], right, left))

        return (Vector(types.boolean, left.lanes) if compares else left)(left, right), build

    @overload(symbol, jit_options={"forceinline": True, "_nrt": False})
    def _(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, Vector) else None


_lanewise(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=FLAGS))
_lanewise(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=FLAGS))
_lanewise(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=FLAGS))
_lanewise(operator.truediv, lambda builder, a, b: builder.fdiv(a, b, flags=FLAGS))
_lanewise(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), compares=True)
_lanewise(operator.eq, lambda builder, a, b: builder.icmp_unsigned("==", a, b), compares=True)  # of labels
