"""Each operator's derivatives, named as in the table in operators.py.

A function takes the operands and the operator's value, and gives the derivative by each operand.
"""

import math
from collections.abc import Callable
from typing import Any

from alsr.programs import elementary as f
from alsr.programs.lanes import Lanes, where

BINARY: dict[str, Callable[[Lanes, Lanes, Lanes], tuple[Any, Any]]] = {
    "add": lambda a, b, value: (1.0, 1.0),
    "subtract": lambda a, b, value: (1.0, -1.0),
    "multiply": lambda a, b, value: (b, a),
    "divide": lambda a, b, value: (1.0 / b, -value / b),
    "power": lambda a, b, value: (b * value / a, value * f.log(a)),
    "maximum": lambda a, b, value: (where(a < b, 0.0, 1.0), where(a < b, 1.0, 0.0)),
    "minimum": lambda a, b, value: (where(a > b, 0.0, 1.0), where(a > b, 1.0, 0.0)),
}
UNARY: dict[str, Callable[[Lanes, Lanes], Any]] = {
    "negate": lambda x, value: -1.0,
    "square": lambda x, value: 2.0 * x,
    "inverse": lambda x, value: -value * value,
    "absolute": lambda x, value: (x & f.SIGN_BIT) | 1.0,
    "sqrt": lambda x, value: 0.5 / value,
    "exp": lambda x, value: value,
    "log": lambda x, value: 1.0 / x,
    "sin": lambda x, value: f.cos(x),
    "cos": lambda x, value: -f.sin(x),
    "tan": lambda x, value: 1.0 + value * value,
    "asin": lambda x, value: 1.0 / f.sqrt(1.0 - x * x),
    "acos": lambda x, value: -1.0 / f.sqrt(1.0 - x * x),
    "atan": lambda x, value: 1.0 / (1.0 + x * x),
    "tanh": lambda x, value: 1.0 - value * value,
    "sinh": lambda x, value: f.cosh(x),
    "cosh": lambda x, value: f.sinh(x),
    "log10": lambda x, value: 1 / math.log(10.0) / x,
    "erf": lambda x, value: 2 / math.sqrt(math.pi) * f.exp(-x * x),
}
