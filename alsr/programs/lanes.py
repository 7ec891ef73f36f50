"""A Numba type for eight float64 values that one instruction works on.

Kernels use it like a float: arithmetic and comparisons are overloaded, and a scalar stands for
eight copies of itself. LLVM maps it to one AVX-512 register, two AVX2 ones or four NEON ones,
so the speed does not hang on the auto-vectoriser, and every CPU rounds in the same order.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8
BYTES = 8 * WIDTH

# The annotation of kernel arguments; the Numba types follow.
Lanes = Any

_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_INDEX = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self, name: str, element_bits: int) -> None:
        super().__init__(name)
        self.element_bits = element_bits


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _VectorType) -> None:
        element = ir.DoubleType() if numba_type.element_bits == 64 else ir.IntType(1)
        super().__init__(manager, numba_type, ir.VectorType(element, WIDTH))


lanes = _VectorType("lanes", 64)
mask = _VectorType("mask", 1)


def _broadcast(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if isinstance(numba_type, _VectorType):
        return value
    scalar = context.cast(builder, value, numba_type, types.float64)
    first = builder.insert_element(_FLOATS(ir.Undefined), scalar, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's code generator for `emit(builder, *vectors)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_broadcast(context, builder, *pair) for pair in pairs))

    return generate


def _overload(function: Any, result: Any, emit: Callable[..., Any]) -> None:
    """Give a Python operator of one or two arguments its meaning on lanes."""

    def result_type(left: Any, right: Any = None) -> Any:
        return result if lanes in (left, right) else None

    type_callable(function)(lambda context: result_type)
    lower_builtin(function, _VectorType, types.VarArg(types.Any))(_lowering(emit))
    lower_builtin(function, types.Number, _VectorType)(_lowering(emit))


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, vectors)

    return emit


def _on_bits(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        bits = getattr(builder, name)(*(builder.bitcast(vector, _BITS) for vector in vectors))
        return builder.bitcast(bits, _FLOATS)

    return emit


_overload(operator.add, lanes, ir.IRBuilder.fadd)
_overload(operator.sub, lanes, ir.IRBuilder.fsub)
_overload(operator.mul, lanes, ir.IRBuilder.fmul)
_overload(operator.truediv, lanes, ir.IRBuilder.fdiv)
_overload(operator.neg, lanes, ir.IRBuilder.fneg)
_overload(abs, lanes, _llvm("fabs"))
_overload(operator.pow, lanes, _llvm("pow"))  # the C library's, lane by lane
# These work on the floats' bits: `x & -0.0` is the sign of x, and `y ^ sign` applies it.
_overload(operator.and_, lanes, _on_bits("and_"))
_overload(operator.or_, lanes, _on_bits("or_"))
_overload(operator.xor, lanes, _on_bits("xor"))
# As for floats, a comparison with NaN is false.
_overload(operator.lt, mask, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_overload(operator.gt, mask, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_overload(operator.eq, mask, lambda builder, a, b: builder.fcmp_ordered("==", a, b))


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """Eight copies of a scalar."""
    return lanes(value), _lowering(lambda builder, vector: vector)


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a*b + c, rounded once."""
    return lanes(a, b, c), _lowering(_llvm("fma"))


@intrinsic
def square_root(typing: Any, x: Any) -> Any:
    return lanes(x), _lowering(_llvm("sqrt"))


@intrinsic
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    return lanes(mask, chosen, otherwise), _lowering(ir.IRBuilder.select)


@intrinsic
def any_lane(typing: Any, condition: Any) -> Any:
    def emit(builder: Any, flags: Any) -> Any:
        packed = builder.bitcast(flags, ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", packed, packed.type(0))

    return types.boolean(mask), _lowering(emit)


@intrinsic
def all_lanes(typing: Any, condition: Any) -> Any:
    def emit(builder: Any, flags: Any) -> Any:
        packed = builder.bitcast(flags, ir.IntType(WIDTH))
        return builder.icmp_unsigned("==", packed, packed.type(-1))

    return types.boolean(mask), _lowering(emit)


@intrinsic
def first_lane(typing: Any, x: Any) -> Any:
    return types.float64(lanes), _lowering(lambda builder, x: builder.extract_element(x, _INDEX(0)))


@intrinsic
def total(typing: Any, x: Any) -> Any:
    """The sum of the lanes, by halves."""

    def emit(builder: Any, vector: Any) -> Any:
        for distance in (4, 2, 1):
            partners = ir.VectorType(_INDEX, WIDTH)([lane ^ distance for lane in range(WIDTH)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, partners))
        return builder.extract_element(vector, _INDEX(0))

    return types.float64(lanes), _lowering(emit)


@intrinsic
def shift_bits(typing: Any, x: Any, places: Any) -> Any:
    """Shift each lane's bits left by a literal count, or right by a negative one."""
    if not isinstance(places, types.IntegerLiteral):
        return None
    emit = _on_bits("shl" if places.literal_value > 0 else "lshr")
    count = _BITS([abs(places.literal_value)] * WIDTH)
    return lanes(x, places), lambda context, builder, _, values: emit(builder, values[0], count)


@intrinsic
def polynomial(typing: Any, x: Any, coefficients: Any) -> Any:
    """Sum of coefficients[i] * x**i by Estrin's scheme, whose steps overlap where Horner's wait."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        power = values[0]
        scalars = cgutils.unpack_tuple(builder, values[1])
        terms = [_broadcast(context, builder, scalar, types.float64) for scalar in scalars]
        while len(terms) > 1:
            pairs = zip(terms[::2], terms[1::2], strict=False)
            unpaired = terms[-1:] if len(terms) % 2 else []
            terms = [_llvm("fma")(builder, high, power, low) for low, high in pairs] + unpaired
            power = builder.fmul(power, power)
        return terms[0]

    return lanes(lanes, coefficients), generate


def lane_by_lane(name: str) -> Any:
    """A kernel that calls the C library's function of this name on each lane."""

    def emit(builder: Any, vector: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()])
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        for lane in map(_INDEX, range(WIDTH)):
            value = builder.call(function, [builder.extract_element(vector, lane)])
            vector = builder.insert_element(vector, value, lane)
        return vector

    return intrinsic(lambda typing, x: (lanes(lanes), _lowering(emit)))


@intrinsic
def address_of(typing: Any, array: Any) -> Any:
    """Where an array's data starts, in bytes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return builder.ptrtoint(data, ir.IntType(64))

    return types.int64(array), generate


@intrinsic
def load(typing: Any, address: Any) -> Any:
    """The BYTES bytes at an address, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], _FLOATS.as_pointer()), align=1)

    return lanes(types.int64), generate


@intrinsic
def load_strided(typing: Any, address: Any, stride: Any, count: Any) -> Any:
    """`count` floats that lie `stride` bytes apart, unchecked. Further lanes repeat the last."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place, step, wanted = values
        vector = _FLOATS(ir.Undefined)
        for lane in range(WIDTH):
            value = builder.load(builder.inttoptr(place, ir.DoubleType().as_pointer()), align=1)
            vector = builder.insert_element(vector, value, _INDEX(lane))
            has_next = builder.icmp_signed(">", wanted, wanted.type(lane + 1))
            place = builder.add(place, builder.select(has_next, step, step.type(0)))
        return vector

    return lanes(types.int64, types.int64, types.int64), generate


@intrinsic
def store(typing: Any, address: Any, x: Any) -> Any:
    """Overwrite the BYTES bytes at an address, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[1], builder.inttoptr(values[0], _FLOATS.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.void(types.int64, lanes), generate
