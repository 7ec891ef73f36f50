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
LARGEST_FAST_EXPONENT = 32.0
LOG_2_HEAD = round(fit.LOG_2[0] * 2**40) / 2**40  # short enough that k times it is exact
LOG_2_TAIL = (fit.LOG_2[0] - LOG_2_HEAD) + fit.LOG_2[1]
HALF_PI = math.pi / 2
HALF_PI_TAIL = fit.PI[1] / 2

_library_sin, _library_cos, _library_tan = map(lane_by_lane, ("sin", "cos", "tan"))

# Users' formulas may hold these. No learner draws them, so they are not worth a polynomial.
log10, erf = map(lane_by_lane, ("log10", "erf"))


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
def maximum(a: Lanes, b: Lanes) -> Lanes:
    """NaN if either is."""
    return where(a > b, a, where(a == a, b, a))


@inline
def minimum(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, a, where(a == a, b, a))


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
def _expm1(a: Lanes) -> Lanes:
    """exp(a) - 1 for a in 0..700."""
    k, q = _split_exp(a)
    scale = _two_to_the(k)
    return fma(q, scale, scale - 1.0)


@inline
def tanh(x: Lanes) -> Lanes:
    expm1 = _expm1(2.0 * _clip(abs(x), 0.0, 20.0))  # tanh(20) rounds to 1
    return (expm1 / (expm1 + 2.0)) ^ (x & SIGN_BIT)


@inline
def _half_exp(a: Lanes) -> Lanes:
    """exp(a)/2, which is finite a little beyond where exp(a) is."""
    root = exp(0.5 * a)
    return (0.5 * root) * root


@inline
def cosh(x: Lanes) -> Lanes:
    half = _half_exp(abs(x))
    return half + 0.25 / half


@inline
def sinh(x: Lanes) -> Lanes:
    expm1 = _expm1(_clip(abs(x), 0.0, 40.0))
    result = where(abs(x) > 40.0, _half_exp(abs(x)), 0.5 * (expm1 + expm1 / (expm1 + 1.0)))
    return result ^ (x & SIGN_BIT)


@inline
def _odd_series(r: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """r + r**3 * P(r**2)."""
    z = r * r
    return fma(r * z, polynomial(z, coefficients), r)


@inline
def _split_log(x: Lanes) -> tuple[Lanes, Lanes]:
    """Whole k, and m between sqrt(1/2) and sqrt(2), such that a positive normal x = 2**k * m."""
    k = (shift_bits(x, -52) | ROUNDER) - (ROUNDER + EXPONENT_BIAS)
    m = (x & FRACTION_BITS) | 1.0
    high = m > math.sqrt(2.0)
    return where(high, k + 1.0, k), where(high, 0.5 * m, m)


@inline
def log(x: Lanes) -> Lanes:
    subnormal = x < SMALLEST_NORMAL
    k, m = _split_log(where(subnormal, x * 2.0**54, x))
    k = where(subnormal, k - 54.0, k)
    half_log_m = _odd_series((m - 1.0) / (m + 1.0), fit.ATANH)
    result = fma(k, fit.LOG_2[0], fma(half_log_m, 2.0, k * fit.LOG_2[1]))
    outside = where(x == 0.0, -math.inf, math.nan)
    return where(x > 0.0, where(x < math.inf, result, x), outside)


@kernel
def _library_power(a: Lanes, b: Lanes) -> Lanes:
    return a**b


@inline
def power(a: Lanes, b: Lanes) -> Lanes:
    """exp(b * log|a|), with the logarithm in two floats, since exp magnifies its error."""
    k, m = _split_log(abs(a))
    s = (m - 1.0) / (m + 1.0)
    s_tail = fma(-s, m - 1.0, fma(s, -2.0, m - 1.0)) * (0.5 - 0.5 * s)
    head = k * LOG_2_HEAD
    log_a = head + 2.0 * s
    log_tail = (head - log_a) + 2.0 * s + k * LOG_2_TAIL
    log_tail = fma(fma(s * s * s, polynomial(s * s, fit.ATANH), s_tail), 2.0, log_tail)
    exponent = b * (log_a + log_tail)
    n, q = _split_exp(exponent)
    scale = _two_to_the(n)
    magnitude = fma(fma(1.0 + q, fma(b, log_tail, fma(b, log_a, -exponent)), q), scale, scale)
    rounded = b + ROUNDER
    signed = where(rounded - ROUNDER == b, magnitude ^ shift_bits(rounded, 63), math.nan)
    result = where(a < 0.0, signed, magnitude)
    # Zeros, subnormals, infinities, large exponents and results near overflow are the library's.
    reach = where(abs(b) < LARGEST_FAST_EXPONENT, abs(exponent), math.inf)
    usual = where(abs(a) > SMALLEST_NORMAL, reach, math.inf) < 700.0
    usual = where(usual, abs(a), math.inf) < math.inf
    return result if all_lanes(usual) else where(usual, result, _library_power(a, b))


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
