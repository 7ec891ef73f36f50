"""Description length: the bits to write a model down, plus the bits of the data given the model.

A fitted constant uses up one row, which then earns the model nothing. So n constants through n
points save no bits, and always lose to something simpler.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from alsr.gp.hybrid.tree import PLAIN, Tree, is_term
from alsr.programs.jit import kernel
from alsr.programs.operators import VARIABLE
from alsr.protocols import Array

TERM_BITS = 2.0
SUM_BITS = 3.0
FUNCTION_BITS = 4.0
FREE_BITS = 5.0  # plus half the logarithm of the number of rows
UNLISTED_BITS = 64.0
SAME_VALUE = 1e-14


def _simple_coefficients() -> dict[float, float]:
    ratios = {Fraction(top, bottom) for top in range(1, 13) for bottom in (1, 2, 3, 4, 5, 6, 8)}
    bits = {float(r): 1 + 4 * math.log2(r.numerator * r.denominator) for r in ratios}
    # These cost so much that only precise data earns them; noise would hit one by chance.
    for r in (r for r in ratios if r.numerator * r.denominator <= 24):
        for factor in (math.pi, 1 / math.pi):
            bits[float(r) * factor] = 16 + 2 * math.log2(r.numerator * r.denominator)
    return dict(sorted(bits.items(), key=lambda item: item[1]))


def _simple_exponents() -> dict[float, float]:
    wholes = {float(k): 3 * math.log2(k) for k in range(1, 13)}
    halves = {k / 2: 3.5 + 2 * math.log2(k) for k in range(1, 10, 2)}
    others = dict.fromkeys((1 / 3, 2 / 3, 4 / 3, 5 / 3, 1 / 4, 3 / 4), 10.0)
    return dict(sorted((wholes | halves | others).items(), key=lambda item: item[1]))


# (2, values): each simple magnitude and its bits, cheapest first
COEFFICIENTS = np.array(list(_simple_coefficients().items())).T.copy()
EXPONENTS = np.array(list(_simple_exponents().items())).T.copy()


class Grammar(NamedTuple):
    """What a model may be made of."""

    functions: Array  # opcodes; a repeated one is drawn more often
    may_divide: bool
    exponent_step: float  # exponents are multiples of this; 0 allows any
    max_size: int  # of the postfix program
    variable_bits: float


class Yardstick(NamedTuple):
    """Turns a target's sum of squares into bits that compare across targets."""

    rows: int
    variance: float  # of the transformed response
    floor: float  # a mean square below this is rounding
    offset: float  # the bits of the response if no model explains it


@kernel
def free_bits(yardstick: Yardstick) -> float:
    return FREE_BITS + 0.5 * math.log2(yardstick.rows)


@kernel
def is_allowed_exponent(exponent: float, grammar: Grammar) -> bool:
    on_grid = grammar.exponent_step == 0 or exponent % grammar.exponent_step == 0
    return on_grid and (exponent > 0 or grammar.may_divide)


@kernel
def listed_bits(value: float, table: Array) -> float:
    for entry in range(table.shape[1]):
        if abs(abs(value) - table[0, entry]) <= SAME_VALUE * table[0, entry]:
            return table[1, entry] + (value < 0)
    return UNLISTED_BITS


@kernel
def subtree_bits(
    tree: Tree, start: int, stop: int, grammar: Grammar, yardstick: Yardstick
) -> float:
    bits = 0.0
    for node in range(start, stop):
        symbol = tree.symbol[node]
        if is_term(tree, node):
            bits += TERM_BITS
        elif symbol >= VARIABLE:
            bits += grammar.variable_bits
        else:
            bits += SUM_BITS + FUNCTION_BITS * (symbol != PLAIN)
        if tree.free[node]:
            bits += free_bits(yardstick)
        else:
            bits += listed_bits(
                tree.value[node], COEFFICIENTS if is_term(tree, node) else EXPONENTS
            )
    return bits


@kernel
def obeys(tree: Tree, tokens: int, grammar: Grammar) -> bool:
    """`tokens` is the length of the tree's program."""
    for node in range(1, tree.size):
        if not is_term(tree, node):
            is_fitted = tree.free[node] and grammar.exponent_step > 0
            if is_fitted or not is_allowed_exponent(tree.value[node], grammar):
                return False
            # A fitted x**-a that leads a term without a coefficient is printed as 1/x**a.
            leads = is_term(tree, node - 1) and not tree.free[node - 1]
            tokens += 2 * (leads and tree.free[node] != 0 and tree.value[node] < 0)
    return tokens <= grammar.max_size


@kernel
def data_bits(squares: float, free: int, yardstick: Yardstick) -> float:
    """For Gaussian residuals of unknown size."""
    spare_rows = yardstick.rows - free
    if spare_rows < 1:
        return math.inf
    share = max(squares / spare_rows, yardstick.floor) / yardstick.variance
    return yardstick.offset + 0.5 * spare_rows * math.log2(share)
