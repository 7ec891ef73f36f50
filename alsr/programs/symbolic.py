"""A program as a SymPy expression, built node by node, so that no text is ever evaluated."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import sympy

from alsr.errors import UserError
from alsr.programs.operators import OPERATORS, VARIABLE
from alsr.programs.program import Program

# SymPy works numbers out to any size, and recurses several calls deep for each level.
LARGEST_EXACT, LARGEST_NUMBER = 1000, sympy.Float(10) ** 1000
MAX_NESTING = 60

_BUILDERS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "maximum": sympy.Max,
    "minimum": sympy.Min,
    "negate": operator.neg,
    "square": lambda x: x**2,
    "inverse": lambda x: 1 / x,
    "absolute": sympy.Abs,
    "log10": lambda x: sympy.log(x, 10),
}


def _number(value: float, digits: int | None) -> Any:
    if value == math.pi:
        return sympy.pi
    if abs(value) < LARGEST_EXACT and (2 * value).is_integer():
        return sympy.Rational(int(2 * value), 2)
    return sympy.Float(repr(value), digits or 17)


def _applied(name: str, operands: Sequence[Any]) -> Any:
    try:
        value = (_BUILDERS.get(name) or getattr(sympy, name))(*operands)
        number = value.evalf() if value.is_number else value.as_coeff_Mul()[0]
        is_extreme = (
            number.is_finite
            and number != 0
            and not 1 / LARGEST_NUMBER < abs(number) < LARGEST_NUMBER
        )
    except (ValueError, TypeError, ArithmeticError) as error:
        raise UserError(
            f"SymPy cannot hold this formula ({error!s:.100}). Use it as text."
        ) from None
    if is_extreme:
        raise UserError("part of the formula is a number far beyond float64. Use it as text.")
    is_long = value.is_Rational and max(abs(value.p), value.q) >= LARGEST_EXACT
    return value.evalf(17) if is_long else value


def to_sympy(program: Program, names: Sequence[str], digits: int | None = None) -> Any:
    """Names such as I and gamma are plain symbols here. `digits` rounds the constants."""
    stack: list[tuple[Any, int]] = []  # each value, and how deeply it nests
    for token in program.code:
        if token >= VARIABLE:
            stack.append((sympy.Symbol(names[token - VARIABLE]), 0))
        elif token < 0:
            stack.append((_number(program.constants[~token], digits), 0))
        else:
            name, arity = OPERATORS[token].name, OPERATORS[token].arity
            operands, depths = zip(*stack[-arity:], strict=True)
            if max(depths) >= MAX_NESTING:
                raise UserError(f"the formula nests over {MAX_NESTING} deep. Use it as text.")
            value = _applied(name, operands)
            if (value.is_Add or value.is_Mul) and value.func == operands[0].func:
                depths = (depths[0] - 1, *depths[1:])  # SymPy flattens these
            stack[-arity:] = [(value, max(depths) + 1)]
    return stack[0][0]
