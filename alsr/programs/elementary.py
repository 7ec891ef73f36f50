"""The operators' arithmetic on lanes, named as in the table in operators.py.

Each transcendental reduces its argument to a short interval and evaluates a polynomial there.
Results are within 4 ulp of NumPy's, and infinities, NaN, signed zeros and subnormals follow it.
"""

import math

from alsr.programs import coefficients as fit
from alsr.programs.jit import inline, kernel
from alsr.programs.lanes import (
    Lanes,
    all_lanes,
    any_lane,
    fma,
    lane_by_lane,
    polynomial,
    shift_bits,
    square_root,
    where,
)

# Adding this rounds a float to an integer and leaves that integer in the lowest bits.
ROUNDER = 1.5 * 2.0**52
EXPONENT_BIAS = 1023.0
SMALLEST_NORMAL = 2.0**-1022
FRACTION_BITS = SMALLEST_NORMAL - 2.0**-1074
SIGN_BIT = -0.0
# Three floats of pi reduce angles up to here; the C library takes the larger ones.
LARGEST_REDUCED_ANGLE = 2.0**40
HALF_PI = math.pi / 2
HALF_PI_TAIL = fit.PI[1] / 2

_library_sin, _library_cos, _library_tan = map(lane_by_lane, ("sin", "cos", "tan"))

# Users' formulas may hold these. No learner draws them, so they are not worth a polynomial.
sinh, cosh, log10, erf = map(lane_by_lane, ("sinh", "cosh", "log10", "erf"))


@inline
def add(a: Lanes, b: Lanes) -> Lanes:
    return a + b


@inline
def subtract(a: Lanes, b: Lanes) -> Lanes:
    return a - b


@inline
def multiply(a: Lanes, b: Lanes) -> Lanes:
    return a * b


@inline
def divide(a: Lanes, b: Lanes) -> Lanes:
    return a / b


@inline
def power(a: Lanes, b: Lanes) -> Lanes:
    return a**b


@inline
def negate(x: Lanes) -> Lanes:
    return -x


@inline
def absolute(x: Lanes) -> Lanes:
    return abs(x)


@inline
def square(x: Lanes) -> Lanes:
    return x * x


@inline
def sqrt(x: Lanes) -> Lanes:
    return square_root(x)


@inline
def inverse(x: Lanes) -> Lanes:
    return 1.0 / x


@inline
def _clip(x: Lanes, low: float, high: float) -> Lanes:
    """NaN stays NaN."""
    capped = where(x > high, high, x)
    return where(capped < low, low, capped)


@inline
def _two_to_the(k: Lanes) -> Lanes:
    """2**k for whole k in -1022..1023, by writing k into the exponent bits."""
    return shift_bits(k + (ROUNDER + EXPONENT_BIAS), 52)


@inline
def _split_exp(x: Lanes) -> tuple[Lanes, Lanes]:
    """Whole k and small q such that exp(x) = 2**k * (1 + q)."""
    k = fma(x, 1 / fit.LOG_2[0], ROUNDER) - ROUNDER
    r = fma(k, -fit.LOG_2[1], fma(k, -fit.LOG_2[0], x))
    return k, fma(r * r, polynomial(r, fit.EXP), r)


@inline
def exp(x: Lanes) -> Lanes:
    if all_lanes(abs(x) < 708.0):
        k, q = _split_exp(x)
        scale = _two_to_the(k)
        return fma(q, scale, scale)
    # Near overflow and underflow 2**k is no normal float, so it is applied in two halves.
    k, q = _split_exp(_clip(x, -746.0, 710.0))
    half = fma(k, 0.5, ROUNDER) - ROUNDER
    scale = _two_to_the(half)
    return fma(q, scale, scale) * _two_to_the(k - half)


@inline
def tanh(x: Lanes) -> Lanes:
    k, q = _split_exp(2.0 * _clip(abs(x), 0.0, 20.0))  # tanh(20) rounds to 1
    scale = _two_to_the(k)
    expm1 = fma(q, scale, scale - 1.0)
    return (expm1 / (expm1 + 2.0)) ^ (x & SIGN_BIT)


@inline
def _odd_series(r: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """r + r**3 * P(r**2)."""
    z = r * r
    return fma(r * z, polynomial(z, coefficients), r)


@inline
def log(x: Lanes) -> Lanes:
    subnormal = x < SMALLEST_NORMAL
    normal = where(subnormal, x * 2.0**54, x)
    # x = 2**k * m, with m between sqrt(1/2) and sqrt(2)
    biased = (shift_bits(normal, -52) | ROUNDER) - ROUNDER
    k = biased - where(subnormal, EXPONENT_BIAS + 54.0, EXPONENT_BIAS)
    m = (normal & FRACTION_BITS) | 1.0
    high = m > math.sqrt(2.0)
    k, m = where(high, k + 1.0, k), where(high, 0.5 * m, m)
    half_log_m = _odd_series((m - 1.0) / (m + 1.0), fit.ATANH)
    result = fma(k, fit.LOG_2[0], fma(half_log_m, 2.0, k * fit.LOG_2[1]))
    outside = where(x == 0.0, -math.inf, math.nan)
    return where(x > 0.0, where(x < math.inf, result, x), outside)


@inline
def _minus_multiple_of_pi(x: Lanes, k: Lanes) -> Lanes:
    return fma(k, -fit.PI[2], fma(k, -fit.PI[1], fma(k, -fit.PI[0], x)))


@inline
def _sine_near_zero(r: Lanes, rounded_turns: Lanes) -> Lanes:
    """sin(r + k*pi), given ROUNDER + k, whose lowest bit says whether k is odd."""
    # Clipped, because one ulp above 1 would turn asin(sin(x)) into NaN.
    return _clip(_odd_series(r, fit.SIN_HALF_PI), -1.0, 1.0) ^ shift_bits(rounded_turns, 63)


def _for_huge_angles(library_function: Lanes) -> Lanes:
    """A kernel that replaces the results of huge angles alone, so that rows stay independent."""

    @kernel
    def replace(x: Lanes, result: Lanes) -> Lanes:
        return where(abs(x) > LARGEST_REDUCED_ANGLE, library_function(x), result)

    @inline
    def mend(x: Lanes, result: Lanes) -> Lanes:
        return replace(x, result) if any_lane(abs(x) > LARGEST_REDUCED_ANGLE) else result

    return mend


_mend_sin, _mend_cos, _mend_tan = map(_for_huge_angles, (_library_sin, _library_cos, _library_tan))


@inline
def sin(x: Lanes) -> Lanes:
    turns = fma(abs(x), 1 / math.pi, ROUNDER)
    r = _minus_multiple_of_pi(abs(x), turns - ROUNDER)
    return _mend_sin(x, _sine_near_zero(r, turns) ^ (x & SIGN_BIT))


@inline
def cos(x: Lanes) -> Lanes:
    turns = fma(abs(x), 1 / math.pi, 0.5) + ROUNDER
    r = _minus_multiple_of_pi(abs(x), (turns - ROUNDER) - 0.5)
    return _mend_cos(x, _sine_near_zero(r, turns))


@inline
def tan(x: Lanes) -> Lanes:
    quarters = fma(abs(x), 2 / math.pi, ROUNDER)
    r = _minus_multiple_of_pi(abs(x), 0.5 * (quarters - ROUNDER))
    sine = _odd_series(r, fit.SIN_QUARTER_PI)
    cosine = fma(r * r, polynomial(r * r, fit.COS_QUARTER_PI), 1.0)
    odd = (shift_bits(quarters, 63) | 1.0) < 0.0
    result = where(odd, -cosine, sine) / where(odd, sine, cosine)
    return _mend_tan(x, result ^ (x & SIGN_BIT))


@inline
def _reduced_arcsine(x: Lanes) -> Lanes:
    """asin(|x|) up to |x| = 1/2; beyond, asin(sqrt((1 - |x|)/2)), which is acos(|x|)/2."""
    large = abs(x) > 0.5
    z = where(large, fma(abs(x), -0.5, 0.5), x * x)
    s = where(large, square_root(z), abs(x))
    return fma(s * z, polynomial(z, fit.ASIN), s)


@inline
def asin(x: Lanes) -> Lanes:
    reduced = _reduced_arcsine(x)
    result = where(abs(x) > 0.5, fma(reduced, -2.0, HALF_PI) + HALF_PI_TAIL, reduced)
    return result ^ (x & SIGN_BIT)


@inline
def acos(x: Lanes) -> Lanes:
    signed = _reduced_arcsine(x) ^ (x & SIGN_BIT)
    near_ends = fma(signed, 2.0, where(x < 0.0, math.pi, 0.0))
    return where(abs(x) > 0.5, near_ends, HALF_PI - (signed - HALF_PI_TAIL))


@inline
def atan(x: Lanes) -> Lanes:
    a = abs(x)
    # atan(a) = pi/4 + atan((a - 1)/(a + 1)) = pi/2 + atan(-1/a)
    middle, far = a > math.sqrt(2.0) - 1.0, a > math.sqrt(2.0) + 1.0
    numerator = where(far, -1.0, where(middle, a - 1.0, a))
    denominator = where(far, a, where(middle, a + 1.0, 1.0))
    share = where(far, 1.0, where(middle, 0.5, 0.0))
    reduced = _odd_series(numerator / denominator, fit.ATAN)
    return fma(share, HALF_PI, fma(share, HALF_PI_TAIL, reduced)) ^ (x & SIGN_BIT)
