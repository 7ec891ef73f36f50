"""Search for a function of the response, such as its square, and wrap the inverse around the finds."""

from collections.abc import Callable
from functools import partial

import numpy as np

from alsr.accuracy import is_constant
from alsr.gp.hybrid.description import Grammar
from alsr.gp.hybrid.tree import PLAIN, TERM
from alsr.programs.operators import OPCODES
from alsr.protocols import Array, Rows

Wrap = Callable[[Array], Array]

# y = (...)**exponent. A repeated one is drawn more often.
_EXPONENTS = (0.5, 0.5, 0.5, -1.0, -1.0, -0.5)
# y = function(...): its inverse, and the range of its values
_FUNCTIONS = {
    "asin": (np.sin, -np.pi / 2, np.pi / 2),
    "acos": (np.cos, 0.0, np.pi),
    "atan": (np.tan, -np.pi / 2, np.pi / 2),
    "exp": (np.log, 0.0, np.inf),
    "log": (np.exp, -30.0, 30.0),
}


def unchanged(trees: Array) -> Array:
    return trees


def _wrap(sign: float, symbol: int, exponent: float, trees: Array) -> Array:
    wrapped = trees.copy()
    wrapped["size"] += 2
    heads = {"symbol": (TERM, symbol), "depth": (1, 2), "value": (sign, exponent), "free": (0, 0)}
    for name, head in heads.items():
        wrapped[name][:, 3:] = trees[name][:, 1:-2]
        wrapped[name][:, 1:3] = head
    wrapped["depth"][:, 3:] += 2
    return wrapped


def draw(rng: np.random.Generator, rows: Rows, grammar: Grammar) -> tuple[Rows, Wrap]:
    """Rows with a random function of the response that suits its range, and the way back."""
    y, sign = rows.y, float(np.sign(rows.y[0]))
    options: list[tuple[Array, Wrap]] = []
    with np.errstate(all="ignore"):
        if (sign * y > 0).all():
            options += [((sign * y) ** (1 / e), partial(_wrap, sign, PLAIN, e)) for e in _EXPONENTS]
        for name, (inverse, low, high) in _FUNCTIONS.items():
            if OPCODES[name] in grammar.functions and low < y.min() and y.max() < high:
                options.append((inverse(y), partial(_wrap, 1.0, OPCODES[name], 1.0)))
    options = [(z, wrap) for z, wrap in options if np.isfinite(z).all() and not is_constant(z)]
    if not options:
        return rows, unchanged
    response, wrap = options[rng.integers(len(options))]
    return Rows(rows.X, response), wrap
