"""A program as a SymPy expression, built node by node, so that no text is ever evaluated."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import sympy

from alsr.programs.operators import OPERATORS, VARIABLE
from alsr.programs.program import Program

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
    if abs(value) < 1000 and (2 * value).is_integer():
        return sympy.Rational(int(2 * value), 2)
    return sympy.Float(repr(value), digits or 17)


def to_sympy(program: Program, names: Sequence[str], digits: int | None = None) -> Any:
    """Names such as I and gamma are plain symbols here. `digits` rounds the constants."""
    stack: list[Any] = []
    for token in program.code:
        if token >= VARIABLE:
            stack.append(sympy.Symbol(names[token - VARIABLE]))
        elif token < 0:
            stack.append(_number(program.constants[~token], digits))
        else:
            name, arity = OPERATORS[token].name, OPERATORS[token].arity
            stack[-arity:] = [(_BUILDERS.get(name) or getattr(sympy, name))(*stack[-arity:])]
    return stack[0]
