"""A Numba type for one number from each of 32 rows, held in vector registers.

LLVM lowers it on any processor. Every operation is lane by lane and exactly rounded, and `total` adds in a
fixed order, so a result never depends on what the compiler chose to vectorise.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32

# Past this the logistic function is within 5e-18 of 0 or 1, and its square is not yet denormal in float32.
_EXPONENT_LIMIT = 40.0
_MANTISSA_BITS = {32: 23, 64: 52}
# 2^x = P(x) / P(-x) on [-1/2, 1/2], where P leads with 1: a minimax fit, and Padé's approximant of degree 6.
_POWER_OF_TWO = {
    32: [25.0391067, 8.67783884, 1.0],
    64: [math.perm(12 - k, 6) / math.factorial(k) * math.log(2) ** (k - 6) for k in range(7)],
}
_LOG_TERMS = {32: 5, 64: 11}


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def _bits(vector: Any) -> int:
    return 32 if isinstance(vector.type.element, ir.FloatType) else 64


def _constant(like: Any, value: float) -> Any:
    return ir.Constant(like.type, [value] * LANES)


def _as_integers(builder: Any, vector: Any) -> Any:
    return builder.bitcast(vector, ir.VectorType(ir.IntType(_bits(vector)), LANES))


def _pick(builder: Any, vector: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(
        vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    )


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    shape = ir.FunctionType(vectors[0].type, [vector.type for vector in vectors])
    full_name = f"llvm.{name}.v{LANES}f{_bits(vectors[0])}"
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), vectors)


def _fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, "fma", a, b, c)


def _limited(builder: Any, x: Any, comparison: str, limit: Any) -> Any:
    """A NaN in `x` stays."""
    return builder.select(builder.fcmp_ordered(comparison, x, limit), limit, x)


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    value = _constant(x, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = _fma(builder, value, x, _constant(x, coefficient))
    return value


def _exp_ratio(builder: Any, x: Any, sign: int) -> tuple[Any, Any]:
    """Two numbers whose ratio is exp(sign x). The logistic function has to divide anyway."""
    bits = _bits(x)
    x = _limited(builder, x, ">", _constant(x, _EXPONENT_LIMIT))
    x = _limited(builder, x, "<", _constant(x, -_EXPONENT_LIMIT))
    to_base_two = _constant(x, sign / math.log(2))
    # Adding this rounds to a whole number, and leaves that in the lowest bits.
    rounder = _constant(x, 1.5 * 2 ** _MANTISSA_BITS[bits])
    rounded = _fma(builder, x, to_base_two, rounder)
    fraction = _fma(builder, x, to_base_two, builder.fsub(rounder, rounded))
    whole = _as_integers(builder, rounded)
    exponent = builder.shl(whole, _constant(whole, _MANTISSA_BITS[bits]))
    square, coefficients = builder.fmul(fraction, fraction), _POWER_OF_TWO[bits]
    even = _fma(builder, fraction, fraction, _constant(x, coefficients[-3]))
    for coefficient in coefficients[-5::-2]:
        even = _fma(builder, even, square, _constant(x, coefficient))
    odd = builder.fmul(_polynomial(builder, square, coefficients[1::2]), fraction)
    scaled = builder.add(_as_integers(builder, builder.fadd(even, odd)), exponent)
    return builder.bitcast(scaled, x.type), builder.fsub(even, odd)  # a NaN stays in the second


def _logistic(builder: Any, x: Any) -> Any:
    above, below = _exp_ratio(builder, x, -1)
    return builder.fdiv(below, builder.fadd(above, below))


def _log(builder: Any, x: Any) -> Any:
    """log(2^e m) = e log 2 + 2 artanh((m - 1) / (m + 1)), with m near 1."""
    whole, one = _as_integers(builder, x), _constant(x, 1.0)
    shift = _constant(whole, _MANTISSA_BITS[_bits(x)])
    exponent = builder.ashr(builder.sub(whole, _as_integers(builder, _constant(x, math.sqrt(0.5)))), shift)
    mantissa = builder.bitcast(builder.sub(whole, builder.shl(exponent, shift)), x.type)
    ratio = builder.fdiv(builder.fsub(mantissa, one), builder.fadd(mantissa, one))
    terms = [2 / (2 * k + 1) for k in range(_LOG_TERMS[_bits(x)])]
    series = _polynomial(builder, builder.fmul(ratio, ratio), terms)
    keep_nan = builder.fsub(x, x)
    from_exponent = _fma(builder, builder.sitofp(exponent, x.type), _constant(x, math.log(2)), keep_nan)
    return _fma(builder, series, ratio, from_exponent)


def _emitting(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, arguments: emit(builder, *arguments)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _vector_address(builder: Any, address: Any, context: Any, array: Any) -> Any:
    return builder.bitcast(address, context.get_value_type(Lanes(array.dtype)).as_pointer())


def _spread(context: Any, builder: Any, lanes: Lanes, value: Any) -> Any:
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    return _pick(builder, builder.insert_element(empty, value, ir.IntType(32)(0)), [0] * LANES)


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The 32 numbers from a flat offset into a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(_vector_address(builder, address, context, array), align=4)

    return Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], _vector_address(builder, address, context, array), align=4)

    return types.void(array, types.intp, Lanes(array.dtype)), emit


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start to bring a flat offset's cache line from memory. It may lie past the end."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        options = [cgutils.int32_t(value) for value in (0, 3, 1)]  # to read, into every cache, as data
        shape = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *options)])
        builder.call(
            cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0"), [address, *options]
        )

    return types.void(array, types.intp), emit


@intrinsic
def broadcast(typing: Any, array: Any, offset: Any) -> Any:
    """The one number at a flat offset, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(_address(context, builder, signature, arguments))
        return _spread(context, builder, signature.return_type, value)

    return Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def filled(typing: Any, array: Any, value: Any) -> Any:
    """`value` in every lane, in the precision of `array`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, signature.return_type, arguments[1])

    return Lanes(array.dtype)(array, array.dtype), emit


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    return a(a, a, a), _emitting(_fma)


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    return a(a, a), _emitting(lambda builder, x, y: _limited(builder, x, "<", y))


@intrinsic
def smaller(typing: Any, a: Any, b: Any) -> Any:
    return a(a, a), _emitting(lambda builder, x, y: _limited(builder, x, ">", y))


@intrinsic
def narrowed(typing: Any, x: Any) -> Any:
    """Rounded from float64 to float32."""
    single = ir.VectorType(ir.FloatType(), LANES)
    return Lanes(types.float32)(x), _emitting(lambda builder, value: builder.fptrunc(value, single))


@intrinsic
def positive(typing: Any, x: Any) -> Any:
    """1 where `x` is above 0, and 0 elsewhere."""

    def emit(builder: Any, value: Any) -> Any:
        zero = _constant(value, 0.0)
        return builder.select(builder.fcmp_ordered(">", value, zero), _constant(value, 1.0), zero)

    return x(x), _emitting(emit)


@intrinsic
def sqrt(typing: Any, x: Any) -> Any:
    return x(x), _emitting(lambda builder, value: _call(builder, "sqrt", value))


def _interleaving(first: int) -> Any:
    lanes = [first + lane // 2 + lane % 2 * LANES for lane in range(LANES)]
    mask = ir.Constant(ir.VectorType(ir.IntType(32), LANES), lanes)
    return _emitting(lambda builder, a, b: builder.shuffle_vector(a, b, mask))


@intrinsic
def zip_low(typing: Any, a: Any, b: Any) -> Any:
    """The first halves of both, interleaved."""
    return a(a, a), _interleaving(0)


@intrinsic
def zip_high(typing: Any, a: Any, b: Any) -> Any:
    return a(a, a), _interleaving(LANES // 2)


@intrinsic
def logistic(typing: Any, x: Any) -> Any:
    return x(x), _emitting(_logistic)


@intrinsic
def exp(typing: Any, x: Any) -> Any:
    return x(x), _emitting(lambda builder, value: builder.fdiv(*_exp_ratio(builder, value, 1)))


@intrinsic
def log(typing: Any, x: Any) -> Any:
    return x(x), _emitting(_log)


@intrinsic
def total(typing: Any, x: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        while (half := vector.type.count // 2) > 0:
            low, high = list(range(half)), list(range(half, 2 * half))
            vector = builder.fadd(_pick(builder, vector, low), _pick(builder, vector, high))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return x.dtype(x), _emitting(emit)


for _operator, _instruction in [
    (operator.add, ir.IRBuilder.fadd),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
    (operator.truediv, ir.IRBuilder.fdiv),
]:
    type_callable(_operator)(lambda context: lambda a, b: a if isinstance(a, Lanes) and a == b else None)
    lower_builtin(_operator, Lanes, Lanes)(_emitting(_instruction))
