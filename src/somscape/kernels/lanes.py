"""Explicit SIMD vectors for Numba.

A vector is loaded from a C-ordered array at a flat index, with no bounds check. `+`, `-` and `*` work lane by
lane, and wherever the first operand is a vector the others may be plain numbers.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen, config
from numba.extending import lower_builtin, models, register_model, type_callable

from somscape.arrays import Array

_TARGET = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_FEATURES = _TARGET.split(",")
REGISTER_BYTES = 64 if "+avx512f" in _FEATURES else 32 if "+avx" in _FEATURES else 16
# A wide vector spans several registers: enough to hide the latency of a multiply-add, few enough not to spill.
WIDE_BYTES = REGISTER_BYTES * (4 if REGISTER_BYTES == 64 else 2)
SINGLES = REGISTER_BYTES // 4
DOUBLES = REGISTER_BYTES // 8
WIDE_SINGLES = WIDE_BYTES // 4
WIDE_DOUBLES = WIDE_BYTES // 8
HAS_SHORT_PRODUCTS = REGISTER_BYTES == 64 and {"+avx512vnni", "+avx512bw"} <= set(_FEATURES)

Lanes = Any
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic
_I32 = ir.IntType(32)


def aligned(shape: tuple[int, ...], dtype: type) -> Array:
    """Zeros that start on a cache line, so that no load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    skip = -raw.ctypes.data % 64
    return raw[skip : skip + size].view(dtype).reshape(shape)


class LanesType(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype = dtype
        self.count = count
        super().__init__(name=f"{dtype}x{count}")


def _vector_type(dtype: Any, count: int) -> Any:
    return ir.VectorType(ir.FloatType() if dtype == types.float32 else ir.DoubleType(), count)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, _vector_type(kind.dtype, kind.count))


def _suffix(vector: Any) -> str:
    return f"v{vector.count}{vector.element.intrinsic_name}"


def call_llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def constants(values: Any) -> Any:
    values = list(values)
    return ir.VectorType(_I32, len(values))(values)


def repeat(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, _I32(0))
    return builder.shuffle_vector(first, first, constants([0] * count))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, like: LanesType) -> Any:
    if isinstance(kind, LanesType):
        return value
    return repeat(builder, context.cast(builder, value, kind, like.dtype), like.count)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _vector_type(kind.dtype, count).as_pointer())


def _first_lanes(builder: Any, number: Any, count: int) -> Any:
    return builder.icmp_signed(
        "<", constants(range(count)), repeat(builder, builder.trunc(number, _I32), count)
    )


def _load_doubles(
    context: Any, builder: Any, kind: Any, array: Any, index: Any, number: Any, count: int
) -> Any:
    """`count` values as float64, of which only the first `number` are read; the rest are zero."""
    vector = _vector_type(kind.dtype, count)
    pointer = _pointer(context, builder, kind, array, index, count)
    mask = _first_lanes(builder, number, count)
    loaded = call_llvm(
        builder, f"llvm.masked.load.{_suffix(vector)}.p0", vector, pointer, _I32(4), mask, vector(None)
    )
    return (
        loaded if kind.dtype == types.float64 else builder.fpext(loaded, _vector_type(types.float64, count))
    )


def lanewise(emit: Callable[..., Any], *, reduces: bool = False) -> Callable[..., Any]:
    """Type and lower an operation whose operands are vectors like the first, or numbers."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        like = signature.args[0]
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, value, kind, like) for value, kind in pairs))

    def define(*kinds: Any) -> Any:
        like = kinds[0]
        if isinstance(like, LanesType) and all(k == like or isinstance(k, types.Number) for k in kinds):
            return (like.dtype if reduces else like)(*kinds), lower
        return None

    return define


def _unary(emit: Callable[..., Any], *, reduces: bool = False) -> Any:
    return intrinsic(lambda _, a: lanewise(emit, reduces=reduces)(a))


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: lanewise(emit)(a, b))


def _llvm(name: str) -> Callable[..., Any]:
    return lambda builder, *args: call_llvm(
        builder, f"llvm.{name}.{_suffix(args[0].type)}", args[0].type, *args
    )


def _where_less(builder: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), yes, no)


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return _where_less(builder, a, b, a, b)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return _where_less(builder, b, a, a, b)


def _folding(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            low, high = (
                builder.shuffle_vector(vector, vector, constants(range(i, i + half))) for i in (0, half)
            )
            vector = combine(builder, low, high)
        return builder.extract_element(vector, _I32(0))

    return _unary(emit, reduces=True)


def _operator(function: Any, instruction: str) -> None:
    define = lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b))
    type_callable(function)(lambda _: lambda a, b: a if define(a, b) else None)
    lower_builtin(function, LanesType, types.Any)(lambda c, b, s, args: define(*s.args)[1](c, b, s, args))


_operator(operator.add, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")
absolute = _unary(_llvm("fabs"))
square_root = _unary(_llvm("sqrt"))
minimum = _binary(_minimum)  # As in hardware, a NaN on either side gives the second operand.
maximum = _binary(_maximum)
filled = _binary(lambda builder, like, value: value)
if_present = _binary(
    lambda builder, x, value: builder.select(builder.fcmp_ordered("==", x, x), value, x.type(None))
)
fma = intrinsic(lambda _, a, b, c: lanewise(_llvm("fmuladd"))(a, b, c))
where_less = intrinsic(lambda _, a, b, yes, no: lanewise(_where_less)(a, b, yes, no))
lane_numbers = _unary(lambda builder, like: like.type([float(i) for i in range(like.type.count)]))
least = _folding(_minimum)
total = _folding(lambda builder, a, b: builder.fadd(a, b))


def _wide(array: Any) -> LanesType:
    return LanesType(array.dtype, WIDE_BYTES * 8 // array.dtype.bitwidth)


@intrinsic
def width(_: Any, array: Any) -> Any:
    """The number of lanes that `load` takes from this array, as a constant."""
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, _wide(array).count)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """A wide vector of the array's own type."""
    kind = _wide(array)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, args[0], args[1], kind.count), align=4)

    return kind(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a whole vector."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, array, args[0], args[1], value.count), align=4)

    return (types.void(array, types.intp, value), emit) if array.dtype == value.dtype else None


@intrinsic
def load_some(_: Any, array: Any, index: Any, number: Any) -> Any:
    """One register of float64 from a float array, reading at most `number` values; the other lanes are zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _load_doubles(context, builder, array, args[0], args[1], args[2], DOUBLES)

    return LanesType(types.float64, DOUBLES)(array, types.intp, types.intp), emit


@intrinsic
def load_single_precision(_: Any, array: Any, index: Any, frame: Any, column: Any, number: Any) -> Any:
    """One register of `(value - frame[0, column]) * frame[1, column]`, worked out in float64, as float32."""
    kind = LanesType(types.float32, SINGLES)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _load_doubles(context, builder, array, args[0], args[1], args[4], SINGLES)
        width = builder.extract_value(context.make_array(frame)(context, builder, args[2]).shape, 1)
        center, scale = (
            _load_doubles(context, builder, frame, args[2], at, args[4], SINGLES)
            for at in (args[3], builder.add(args[3], width))
        )
        return builder.fptrunc(
            builder.fmul(builder.fsub(values, center), scale), context.get_value_type(kind)
        )

    return kind(array, types.intp, frame, types.intp, types.intp), emit


@intrinsic
def transpose(_: Any, array: Any, index: Any, stride: Any) -> Any:
    """Transpose in place the `SINGLES` x `SINGLES` float32 square at `index`, whose rows are `stride` apart."""
    half = SINGLES // 2
    zips = [constants(start + i + side for i in range(half) for side in (0, SINGLES)) for start in (0, half)]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        starts = [builder.add(args[1], builder.mul(args[2], args[2].type(i))) for i in range(SINGLES)]
        pointers = [_pointer(context, builder, array, args[0], start, SINGLES) for start in starts]
        rows = [builder.load(pointer, align=4) for pointer in pointers]
        for _round in range(half.bit_length()):
            rows = [
                builder.shuffle_vector(rows[i], rows[i + half], order) for i in range(half) for order in zips
            ]
        for row, pointer in zip(rows, pointers, strict=True):
            builder.store(row, pointer, align=4)

    return types.void(array, types.intp, types.intp), emit
