"""Blind mutations of one node."""

import math

from alsr.gp.hybrid.bench import Bench, term_size
from alsr.gp.hybrid.blocks import SUM_EXPONENTS, VARIABLE_EXPONENTS, draw_exponent, draw_function
from alsr.gp.hybrid.moves.common import (
    FACTORS,
    TERMS,
    pick,
    restore_size,
)
from alsr.gp.hybrid.tree import (
    PLAIN,
    Tree,
    add_child,
    is_sum,
    is_term,
    parent_of,
    remove_subtree,
)
from alsr.gp.rng import below, uniform
from alsr.programs.jit import kernel
from alsr.programs.operators import VARIABLE


@kernel
def alter_factor(tree: Tree, bench: Bench) -> bool:
    """Change a factor's exponent, variable or function, or add a variable beside it."""
    rng, node = bench.rng, pick(tree, FACTORS, bench)
    if node < 0:
        return False
    term = parent_of(tree, node)
    size, choice = term_size(tree, term, bench), below(rng, 5)
    variable = VARIABLE + below(rng, len(bench.typical))
    if choice == 0:
        tree.free[node] = True
    elif choice == 1:
        tree.value[node], tree.free[node] = draw_exponent(rng, SUM_EXPONENTS, bench), False
    elif choice == 2:
        add_child(tree, term, variable, draw_exponent(rng, VARIABLE_EXPONENTS, bench), False)
    elif is_sum(tree, node):
        tree.symbol[node] = draw_function(rng, bench) if below(rng, 4) else PLAIN
    else:
        tree.symbol[node] = variable
    return restore_size(tree, term, size, bench)


@kernel
def jolt_coefficient(tree: Tree, bench: Bench) -> bool:
    term = pick(tree, TERMS, bench)
    if term > 0:
        sign = 1 - 2 * (below(bench.rng, 4) == 0)
        tree.value[term] *= sign * 10 ** (1.4 * uniform(bench.rng) - 0.7)
        tree.free[term] = True
    return term > 0


@kernel
def delete(tree: Tree, bench: Bench) -> bool:
    node = pick(tree, TERMS | FACTORS, bench)
    if node < 0:
        return False
    owner = parent_of(tree, node)
    size = term_size(tree, owner, bench) if is_term(tree, owner) else math.nan
    remove_subtree(tree, node)
    return not is_term(tree, owner) or restore_size(tree, owner, size, bench)
