"""Whether a found formula is the true one, by SymPy.

"Same" takes a proof, and "different" takes points at which the two differ. Fitted constants are
never exact, so two that agree to eight digits count as one, and a term that adds only rounding
error counts as zero.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from alsr.programs.parse import parse
from alsr.programs.symbolic import to_sympy
from alsr.protocols import Array
from alsr.space import Space

SAME, DIFFERENT, UNDECIDED = "same", "different", "undecided"
ROUNDING = 1e-8
CLEARLY_APART = 1e-6  # of the response's spread and size
WITNESSES, FEWEST_APART = 300, 6  # one or two could lie at a pole
LARGEST_DENOMINATOR = 64
_REWRITINGS: tuple[Callable[[Any], Any], ...] = (
    lambda expression: expression,
    lambda expression: sympy.expand_trig(sympy.factor(expression, deep=True)),
    lambda expression: expression.rewrite(sympy.acos, sympy.asin),
    lambda expression: expression.rewrite(sympy.exp),
    sympy.simplify,
)


def compare(found: str, truth: str, space: Space) -> str:
    symbols = [
        sympy.Dummy(real=True, positive=True) if variable.low >= 0 else sympy.Dummy(real=True)
        for variable in space.variables
    ]
    named = dict(zip(map(sympy.Symbol, space.names), symbols, strict=True))
    ours, theirs = (
        to_sympy(parse(text, space.names), space.names).xreplace(named) for text in (found, truth)
    )
    rng = np.random.default_rng(0)
    # Far outside too, where a close approximation lets go.
    boxes = (space, space.widened(), space.widened().widened().widened())
    X = np.vstack([box.uniform(rng, WITNESSES) for box in boxes])

    def values(expression: Any) -> Array:
        with np.errstate(all="ignore"):
            result = sympy.lambdify(symbols, expression, "scipy")(*X.T)
        return np.broadcast_to(np.where(np.isreal(result), np.real(result), np.nan), len(X))

    expected = values(theirs)
    sizes = np.nanstd(expected[:WITNESSES]) + np.abs(expected)

    def count_apart(expression: Any, others: Array, tolerance: float) -> int:
        with np.errstate(invalid="ignore"):
            return int((np.abs(values(expression) - others) > tolerance * sizes).sum())

    if count_apart(ours, expected, CLEARLY_APART) >= FEWEST_APART:
        return DIFFERENT
    addends = {term for node in ours.atoms(sympy.Add) for term in node.args if term.is_Float}
    for addend in sorted(addends):
        trimmed = ours.xreplace({addend: sympy.S.Zero})
        if not trimmed.has(sympy.zoo, sympy.nan) and not count_apart(
            trimmed, values(ours), ROUNDING
        ):
            ours = trimmed
    return SAME if any(map(_vanishes, _differences(ours, theirs))) else UNDECIDED


def _differences(ours: Any, theirs: Any) -> Iterator[Any]:
    """The difference, in one form after another, with the two sides' terms kept apart."""
    seen: list[float] = []
    sides = [_with_shared_constants(side, seen) for side in (ours, theirs)]
    for rewrite in _REWRITINGS:
        yield [_with_shared_constants(rewrite(side), seen) for side in sides]
    yield [sympy.simplify(sides[0] / sides[1]), sympy.S.One]


def _with_shared_constants(expression: Any, seen: list[float]) -> Any:
    """Each numeric part as a small fraction if it is near one, or as the first float near it."""

    def settled(number: Any) -> Any:
        if number.is_Rational or not number.is_real:
            return number
        value = float(number)
        fraction = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
        if abs(value) < 1000 and math.isclose(fraction, value, rel_tol=ROUNDING):
            return sympy.Rational(fraction)
        size = next((v for v in seen if math.isclose(v, abs(value), rel_tol=ROUNDING)), abs(value))
        seen.append(size)
        return sympy.Float(math.copysign(size, value), 17)

    def visit(node: Any) -> Any:
        if node.is_number:
            return settled(node)
        if node.is_Atom:
            return node
        if node.is_Add or node.is_Mul:
            number, rest = node.func(*map(visit, node.args)).as_independent(
                *node.free_symbols, as_Add=bool(node.is_Add)
            )
            return node.func(settled(number), rest)
        if node.is_Pow and node.base.is_Add and not node.exp.is_Integer:
            return sympy.factor_terms(visit(sympy.together(node.base))) ** visit(node.exp)
        return node.func(*map(visit, node.args))

    return visit(expression)


def _vanishes(sides: Any) -> bool:
    """Whether, over a common denominator, each term's coefficients cancel to rounding error."""
    (top, bottom), (other_top, other_bottom) = (sympy.together(s).as_numer_denom() for s in sides)
    coefficients: dict[Any, list[complex]] = {}
    seen: list[float] = []
    for product in (top * other_bottom, -other_top * bottom):
        for term in sympy.Add.make_args(sympy.expand(product)):
            number, rest = term.as_independent(*term.free_symbols, as_Add=False)
            coefficients.setdefault(_with_shared_constants(rest, seen), []).append(complex(number))
    return all(
        abs(sum(numbers)) <= ROUNDING * max(map(abs, numbers)) for numbers in coefficients.values()
    )
