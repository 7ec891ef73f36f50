"""What the mutations share."""

import math

from alsr.gp.hybrid.bench import Bench, spare_rows, term_size
from alsr.gp.hybrid.tidy import ABSOLUTE
from alsr.gp.hybrid.tree import (
    PLAIN,
    Tree,
    add_child,
    count_children,
    end_of,
    is_sum,
    is_term,
    parent_of,
)
from alsr.gp.rng import below
from alsr.programs.jit import kernel
from alsr.programs.operators import VARIABLE

MAX_FREED_EXPONENTS = 10

# Kinds of node, as bits.
TERMS, VARIABLES, INNER_SUMS, ROOT = 1, 2, 4, 8
FACTORS = VARIABLES | INNER_SUMS


@kernel
def pick(tree: Tree, kinds: int, bench: Bench) -> int:
    """A random node of these kinds, or -1."""
    chosen, seen = -1, 0
    for node in range(tree.size):
        kind = TERMS if is_term(tree, node) else INNER_SUMS if is_sum(tree, node) else VARIABLES
        if kinds & (kind if node else ROOT):
            seen += 1
            chosen = node if below(bench.rng, seen) == 0 else chosen
    return chosen


@kernel
def pick_child(tree: Tree, node: int, bench: Bench) -> int:
    """`node` has children."""
    child = node + 1
    for _ in range(below(bench.rng, count_children(tree, node))):
        child = end_of(tree, child)
    return child


@kernel
def loosen(tree: Tree, bench: Bench) -> None:
    """Free the coefficients, and at times a term's exponents: they suited the tree as it was."""
    spare = spare_rows(tree, bench) - 1
    frees_arguments = below(bench.rng, 2) == 0
    for node in range(1, tree.size):
        if is_term(tree, node) and not tree.free[node] and spare > 0:
            owner = parent_of(tree, node)
            is_plain = tree.symbol[owner] in (PLAIN, ABSOLUTE)
            sets_the_scale = is_plain and owner > 0 and node == owner + 1
            if not sets_the_scale and (is_plain or frees_arguments):
                tree.free[node] = True
                spare -= 1
    if below(bench.rng, 4) == 0 and bench.grammar.exponent_step == 0:
        term = pick(tree, TERMS, bench)
        for node in range(term + 1, end_of(tree, term)):
            column = tree.symbol[node] - VARIABLE
            is_own = column >= 0 and tree.depth[node] == tree.depth[term] + 1
            if is_own and bench.is_positive[column] and spare > 2:
                tree.free[node] = True
                spare -= 1


@kernel
def restore_size(tree: Tree, term: int, size: float, bench: Bench) -> bool:
    """Rescale an edited term to its former size, so that the fit starts from near the old one."""
    tree.value[term] *= size / term_size(tree, term, bench)
    tree.free[term] = True
    return abs(tree.value[term]) < math.inf


@kernel
def free_exponents(tree: Tree, term: int, bench: Bench) -> None:
    """Multiply by a fitted power of each positive variable, as far as the rows allow."""
    tree.free[term] = True
    variables = len(bench.typical)
    count, first = min(spare_rows(tree, bench), MAX_FREED_EXPONENTS), below(bench.rng, variables)
    for step in range(min(count, variables)):
        column = (first + step) % variables
        if bench.is_positive[column]:
            add_child(tree, term, VARIABLE + column, 0.0, True)
