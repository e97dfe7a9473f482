"""Vectors of 4 to 64 numbers as Numba types, so that a loop is vectorized by construction and not by LLVM's choice.

LLVM maps a vector to as many registers as the machine needs. `+ - * / <` on floats and `+ & | ==` on words (uint32)
work lane by lane, and a plain number on the right stands for copies of itself. Nothing here checks bounds, and nothing
runs outside a kernel.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import models, register_model

intrinsic: Any = extending.intrinsic  # a caller leaves out the first parameter, which no annotation can say
overload: Any = extending.overload

QUAD = 4
LANES = 16
WIDE = 32
FLAGS = ("contract", "arcp")  # not "nsz": `recast` shows the sign of a zero
WORD = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype = dtype
        self.lanes = lanes
        super().__init__(name=f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.lanes))


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Vector) -> Any:
    """A number as a vector of copies, or a vector of float64 or of words below 2³¹ in float32."""
    if isinstance(kind, Vector):
        cast = builder.sitofp if kind.dtype == types.uint32 else builder.fptrunc
        return value if kind == wanted else cast(value, context.get_value_type(wanted))
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, wanted.dtype), WORD(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(WORD, wanted.lanes), None))


def _call(builder: Any, name: str, result: Any, *args: Any, **options: Any) -> Any:
    """A call of one of LLVM's intrinsics."""
    kind = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, **options)


def _address(context: Any, builder: Any, array: Any, kind: Vector, value: Any, row: Any) -> Any:
    builder.function.attributes.add("optsize")  # see keep_loops_rolled
    data = context.make_array(array)(context, builder, value).data
    first = builder.gep(data, [builder.mul(row, row.type(kind.lanes))])
    return builder.bitcast(first, context.get_value_type(kind).as_pointer())


def _load(lanes: int, array: Any, *more: Any) -> Any:
    kind = Vector(array.dtype, lanes)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, kind, *args[:2]), align=1)

    return kind(array, types.intp, *more), build


def _loader(lanes: int) -> Any:
    return intrinsic(lambda _, array, row: _load(lanes, array))


# (array, row): vector number `row` of a contiguous array of any shape
load_quad = _loader(QUAD)
load = _loader(LANES)
load_wide = _loader(WIDE)


@intrinsic
def load_row(_: Any, array: Any, row: Any, width: Any) -> Any:
    """The same with 32 lanes for each item of the tuple `width`, since Numba compiles for each length of a tuple."""
    return _load(WIDE * len(width), array, width)


@intrinsic
def lined_up(_: Any, array: Any) -> Any:
    """A new array, less one row of 32 bytes or more, moved to the start of a cache line. No load then straddles two."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        view = context.make_array(array)(context, builder, args[0])
        rows = builder.extract_value(view.shape, 0)
        view.data = cgutils.pointer_add(
            builder, view.data, builder.and_(builder.ptrtoint(view.data, rows.type), rows.type(32))
        )
        view.nitems = builder.sub(view.nitems, builder.sdiv(view.nitems, rows))
        view.shape = builder.insert_value(view.shape, builder.sub(rows, rows.type(1)), 0)
        return impl_ret_borrowed(context, builder, array, view._getvalue())

    return array(array), build


@intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    kind = Vector(array.dtype, getattr(value, "lanes", LANES))

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        vector = _convert(context, builder, args[2], value, kind)
        builder.store(vector, _address(context, builder, array, kind, *args[:2]), align=1)

    return types.void(array, types.intp, value), build


@intrinsic
def store_shorts(_: Any, array: Any, row: Any, quad: Any) -> Any:
    """Stores four whole floats as int16 in the words 2·row and 2·row + 1."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = _address(context, builder, array, Vector(types.uint32, 2), *args[:2])
        shorts = builder.fptosi(args[2], ir.VectorType(ir.IntType(16), QUAD))
        builder.store(builder.bitcast(shorts, ir.VectorType(WORD, 2)), address, align=1)

    return types.void(array, types.intp, quad), build


@intrinsic
def prefetch(_: Any, array: Any, row: Any) -> Any:
    """Asks for quad number `row` to be brought into the cache."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = _address(context, builder, array, Vector(array.dtype, QUAD), *args)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, WORD(0), WORD(3), WORD(1))

    return types.void(array, types.intp), build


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
def singles(_: Any, vector: Any) -> Any:
    """The values in float32."""
    kind = Vector(types.float32, vector.lanes)
    return kind(vector), lambda context, builder, _, args: _convert(context, builder, args[0], vector, kind)


@intrinsic
def recast(_: Any, vector: Any) -> Any:
    """The bits of float32 as words, or the reverse. As words, positive floats rank first and the rest by size."""
    kind = Vector(types.float32 if vector.dtype == types.uint32 else types.uint32, vector.lanes)
    return kind(vector), lambda context, builder, _, args: builder.bitcast(args[0], context.get_value_type(kind))


def _unary(name: str) -> Any:
    def typed(_: Any, vector: Any) -> Any:
        function = f"llvm.{name}.v{vector.lanes}f{vector.dtype.bitwidth}"
        return vector(vector), lambda context, builder, _, args: _call(builder, function, args[0].type, args[0])

    return intrinsic(typed)


round_off = _unary("rint")
magnitude = _unary("fabs")


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        element = args[0].type.element
        name = f"llvm.vector.reduce.fadd.v{vector.lanes}f{vector.dtype.bitwidth}"
        return _call(builder, name, element, element(-0.0), args[0], fastmath=("reassoc", *FLAGS))

    return vector.dtype(vector), build


@intrinsic
def largest(_: Any, words: Any) -> Any:
    name = f"llvm.vector.reduce.umax.v{words.lanes}i32"
    return types.uint32(words), lambda context, builder, _, args: _call(builder, name, WORD, args[0])


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.select(args[0], _convert(context, builder, args[1], yes, no), args[2])

    return no(mask, yes, no), build


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer whose bit i is lane i."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), build


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.cttz(args[0], cgutils.true_bit)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


def _binary(emit: Callable[[Any, Any, Any], Any], compares: bool = False) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return emit(builder, args[0], _convert(context, builder, args[1], right, left))

        return (Vector(types.boolean, left.lanes) if compares else left)(left, right), build

    return intrinsic(typed)


def _operator(symbol: Any, emit: Callable[[Any, Any, Any], Any], compares: bool = False) -> None:
    apply = _binary(emit, compares)

    @overload(symbol, jit_options={"forceinline": True, "_nrt": False})
    def _(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, Vector) else None


def _compare(builder: Any, symbol: str, a: Any, b: Any) -> Any:
    return (builder.icmp_unsigned if a.type.element == WORD else builder.fcmp_ordered)(symbol, a, b)


def _dot_shorts(builder: Any, a: Any, b: Any) -> Any:
    """Dot products of words that each hold two int16. LLVM knows this pattern, which is one instruction on x86."""
    short, long = (ir.VectorType(ir.IntType(width), 2 * LANES) for width in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(side, short), long) for side in (a, b)))
    halves = (ir.Constant(a.type, list(range(first, 2 * LANES, 2))) for first in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, half) for half in halves))


dot_shorts = _binary(_dot_shorts)
smaller = _binary(lambda builder, a, b: builder.select(_compare(builder, "<", a, b), a, b))
larger = _binary(lambda builder, a, b: builder.select(_compare(builder, ">", a, b), a, b))
_operator(
    operator.add, lambda builder, a, b: builder.add(a, b) if a.type.element == WORD else builder.fadd(a, b, flags=FLAGS)
)
_operator(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=FLAGS))
_operator(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=FLAGS))
_operator(operator.truediv, lambda builder, a, b: builder.fdiv(a, b, flags=FLAGS))
_operator(operator.and_, lambda builder, a, b: builder.and_(a, b))
_operator(operator.or_, lambda builder, a, b: builder.or_(a, b))
_operator(operator.lt, lambda builder, a, b: _compare(builder, "<", a, b), compares=True)
_operator(operator.eq, lambda builder, a, b: _compare(builder, "==", a, b), compares=True)
