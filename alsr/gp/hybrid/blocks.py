"""Building blocks: small random terms, which mutations bring into a model."""

import numpy as np

from alsr.gp.hybrid.bench import Bench
from alsr.gp.hybrid.description import is_allowed_exponent
from alsr.gp.hybrid.tree import PLAIN, TERM, Tree, add_child, clear
from alsr.gp.rng import below, uniform
from alsr.programs.jit import kernel
from alsr.programs.operators import VARIABLE
from alsr.protocols import Array

MOST_PAIRED_VARIABLES = 12
VARIABLE_EXPONENTS = (1.0, 1.0, 1.0, 1.0, -1.0, -1.0, -1.0, 2.0, 2.0, -2.0, 1.0, -1.0, 0.5, 3.0)
SUM_EXPONENTS = (1.0, 1.0, 1.0, 2.0, 2.0, -1.0, -1.0, -2.0, 0.5, -0.5)


@kernel
def draw_exponent(rng: Array, choices: tuple[float, ...], bench: Bench) -> float:
    exponent = choices[below(rng, len(choices))]
    return exponent if is_allowed_exponent(exponent, bench.grammar) else 1.0


@kernel
def draw_function(rng: Array, bench: Bench) -> int:
    functions = bench.grammar.functions
    return int(functions[below(rng, len(functions))]) if len(functions) else PLAIN


@kernel
def _add_variables(rng: Array, tree: Tree, term: int, count: int, bench: Bench) -> float:
    """Multiply a term by random variables, and give the usual size of their product."""
    size = 1.0
    for _ in range(count):
        column, exponent = (
            below(rng, len(bench.typical)),
            draw_exponent(rng, VARIABLE_EXPONENTS, bench),
        )
        add_child(tree, term, VARIABLE + column, exponent, False)
        size *= bench.typical[column] ** exponent
    return size


@kernel
def _add_sum(rng: Array, tree: Tree, term: int, bench: Bench) -> None:
    """f(c*m), or f(a*m + b*n) or a*m + b*n, for products m and n and constants that suit them."""
    symbol = draw_function(rng, bench) if below(rng, 5) < 3 else PLAIN
    is_squared = below(rng, 6) == 0
    exponent = draw_exponent(rng, SUM_EXPONENTS, bench) if symbol == PLAIN else 1.0 + is_squared
    inner = add_child(tree, term, symbol, exponent, False)
    is_scaled = below(rng, 2) == 0  # or else the inputs are taken to share their units
    first = add_child(tree, inner, TERM, 1.0, False)
    size = _add_variables(rng, tree, first, 1 + below(rng, 2) * below(rng, 3), bench)
    if symbol != PLAIN and is_scaled:
        tree.value[first] = (1 - 2 * (below(rng, 3) == 0)) * 10 ** (1.6 * uniform(rng) - 0.6) / size
        tree.free[first] = True
    if symbol == PLAIN or below(rng, 4) == 0:
        second = add_child(tree, inner, TERM, 1.0 - 2 * below(rng, 2), False)
        other_size = _add_variables(rng, tree, second, below(rng, 2) + (below(rng, 6) == 0), bench)
        if is_scaled:
            tree.value[second] *= (
                tree.value[first] * size / other_size * 10 ** (2 * uniform(rng) - 1)
            )
            tree.free[second] = True


@kernel
def _add_pair(rng: Array, tree: Tree, term: int, bench: Bench) -> None:
    """A power or a function of x - y, x + y, x*y or x/y: common ways to combine two inputs."""
    symbol = draw_function(rng, bench) if below(rng, 2) else PLAIN
    exponent = (
        draw_exponent(rng, SUM_EXPONENTS, bench) if symbol == PLAIN else 1.0 + (below(rng, 4) == 0)
    )
    inner = add_child(tree, term, symbol, exponent, False)
    scale = 1.0 if symbol == PLAIN else (1.0, 1.0, 1.0, 0.5, 2.0)[below(rng, 5)]
    home = add_child(tree, inner, TERM, scale, False)
    add_child(tree, home, VARIABLE + below(rng, len(bench.typical)), 1.0, False)
    exponent = 1.0
    if symbol == PLAIN or below(rng, 2):
        home = add_child(tree, inner, TERM, scale if below(rng, 4) == 0 else -scale, False)
    else:
        exponent = draw_exponent(rng, (1.0, -1.0), bench) if below(rng, 3) else 0.0
    add_child(tree, home, VARIABLE + below(rng, len(bench.typical)), exponent, False)


def count_basics(variables: int) -> int:
    return 2 * variables + 2 * variables**2 * (variables <= MOST_PAIRED_VARIABLES)


@kernel
def _add_basic(tree: Tree, term: int, number: int, bench: Bench) -> None:
    """In order: each x and 1/x; then for each pair x*y, x/y, x - y and its square."""
    variables, inverse = len(bench.typical), -1.0 if bench.grammar.may_divide else 1.0
    if number < 2 * variables:
        add_child(tree, term, VARIABLE + number // 2, inverse if number % 2 else 1.0, False)
        return
    first, second = divmod((number - 2 * variables) // 2, variables)
    is_odd, home = number % 2 == 1, term
    if first < second:
        bracket = add_child(tree, term, PLAIN, 1.0 + is_odd, False)
        add_child(tree, add_child(tree, bracket, TERM, -1.0, False), VARIABLE + second, 1.0, False)
        home = add_child(tree, bracket, TERM, 1.0, False)
    else:
        add_child(tree, term, VARIABLE + second, inverse if is_odd else 1.0, False)
    add_child(tree, home, VARIABLE + first, 1.0, False)


@kernel
def build_block(rng: Array, tree: Tree, basics: int, bench: Bench) -> None:
    """Make a tree of one term. A generator in a state below `basics` gives that basic block."""
    clear(tree)
    term = add_child(tree, 0, TERM, 1.0, False)
    if rng[0] < basics:
        _add_basic(tree, term, int(np.int64(rng[0])), bench)
    elif below(rng, 3) == 0:
        _add_pair(rng, tree, term, bench)
    elif below(rng, 2):
        _add_variables(rng, tree, term, 1 + below(rng, 2) + below(rng, 3), bench)
    else:
        _add_variables(rng, tree, term, below(rng, 2) * below(rng, 3), bench)
        _add_sum(rng, tree, term, bench)
