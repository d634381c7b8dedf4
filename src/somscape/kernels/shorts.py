"""Vectors whose 32-bit lanes each hold two int16 values: twice the columns for each instruction.

To Numba they are float32 vectors like any other, so that one search serves both. Sums are int32 and saturate.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from somscape.kernels.lanes import HAS_SHORT_PRODUCTS, call_llvm, constants, lanewise, repeat

LARGEST = 16_383  # The difference of two such values still fits.
MISSING = -32_768
_SHORT = ir.IntType(16)
_INT = ir.IntType(32)


def _view(builder: Any, vector: Any, element: Any) -> Any:
    return builder.bitcast(vector, ir.VectorType(element, vector.type.count * 32 // element.width))


def _on_shorts(emit: Callable[..., Any]) -> Callable[..., Any]:
    def on_floats(builder: Any, *vectors: Any) -> Any:
        return builder.bitcast(emit(builder, *(_view(builder, v, _SHORT) for v in vectors)), vectors[0].type)

    return lanewise(on_floats)


def _shorts_call(builder: Any, name: str, *args: Any) -> Any:
    return call_llvm(builder, f"llvm.{name}.v{args[0].type.count}i16", args[0].type, *args)


def _add_products(builder: Any, sums: Any, a: Any, b: Any) -> Any:
    """Add each lane's two products to its sum, one register at a time."""
    if not HAS_SHORT_PRODUCTS:
        return sums  # Never run there, but the search's untaken branches must compile.
    register = ir.VectorType(_INT, 16)
    parts = []
    for start in range(0, sums.type.count, 32):
        total, x, y = (
            builder.shuffle_vector(v, v, constants(range(start, start + 32))) for v in (sums, a, b)
        )
        parts.append(
            call_llvm(
                builder, "llvm.x86.avx512.vpdpwssds.512", register, builder.bitcast(total, register), x, y
            )
        )
    while len(parts) > 1:
        both = constants(range(2 * parts[0].type.count))
        parts = [
            builder.shuffle_vector(low, high, both) for low, high in zip(parts[::2], parts[1::2], strict=True)
        ]
    return parts[0]


def _size(builder: Any, gap: Any) -> Any:
    return _shorts_call(builder, "abs", gap, ir.IntType(1)(0))


def _add_sizes(builder: Any, sums: Any, gap: Any) -> Any:
    return _add_products(builder, sums, _size(builder, gap), repeat(builder, _SHORT(1), gap.type.count))


def _if_present(builder: Any, x: Any, gap: Any) -> Any:
    missing = builder.icmp_signed("==", x, repeat(builder, _SHORT(MISSING), x.type.count))
    return builder.select(missing, x.type(None), gap)


def _greater_half(builder: Any, pairs: Any) -> Any:
    count = pairs.type.count // 2
    swapped = builder.shuffle_vector(pairs, pairs, constants(i ^ 1 for i in range(2 * count)))
    greater = builder.bitcast(_shorts_call(builder, "smax", pairs, swapped), ir.VectorType(_INT, count))
    return builder.lshr(greater, repeat(builder, _INT(16), count))


def _pack(builder: Any, low: Any, high: Any) -> Any:
    count = low.type.count
    rounded = (call_llvm(builder, f"llvm.rint.v{count}f32", low.type, half) for half in (low, high))
    low, high = (builder.fptosi(half, ir.VectorType(_INT, count)) for half in rounded)
    low = builder.and_(low, repeat(builder, _INT(0xFFFF), count))
    pairs = builder.or_(low, builder.shl(high, repeat(builder, _INT(16), count)))
    return builder.bitcast(pairs, ir.VectorType(ir.FloatType(), count))


pack = intrinsic(lambda _, low, high: lanewise(_pack)(low, high))
subtract = intrinsic(lambda _, x, w: _on_shorts(lambda b, x, w: b.sub(x, w))(x, w))
if_present = intrinsic(lambda _, x, gap: _on_shorts(_if_present)(x, gap))
add_squares = intrinsic(lambda _, sums, gap: _on_shorts(lambda b, s, g: _add_products(b, s, g, g))(sums, gap))
add_sizes = intrinsic(lambda _, sums, gap: _on_shorts(_add_sizes)(sums, gap))
keep_greatest = intrinsic(
    lambda _, most, gap: _on_shorts(lambda b, m, g: _shorts_call(b, "smax", m, _size(b, g)))(most, gap)
)
greater_half = intrinsic(lambda _, pairs: _on_shorts(_greater_half)(pairs))
sums_as_floats = intrinsic(lambda _, sums: lanewise(lambda b, s: b.sitofp(_view(b, s, _INT), s.type))(sums))
