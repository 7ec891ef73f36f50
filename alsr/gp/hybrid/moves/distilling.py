"""The mutation that turns an approximation into the function that it approximates."""

import math

from alsr.gp.hybrid.bench import Bench, spare_rows, term_size
from alsr.gp.hybrid.blocks import draw_exponent, draw_function
from alsr.gp.hybrid.moves.common import (
    TERMS,
    free_exponents,
    pick,
    pick_child,
    restore_size,
)
from alsr.gp.hybrid.tidy import EXP
from alsr.gp.hybrid.tree import (
    PLAIN,
    TERM,
    Tree,
    add_child,
    copy_tree,
    end_of,
    graft,
    graft_children,
    is_sum,
    parent_of,
    raise_term,
    remove,
    remove_subtree,
)
from alsr.gp.rng import below, uniform
from alsr.programs.jit import kernel
from alsr.programs.operators import OPCODES, VARIABLE

LOG = OPCODES["log"]
FUNCTION_EXPONENTS = (1.0, 1.0, 1.0, -1.0, -1.0, 2.0)


@kernel
def _make_function(tree: Tree, bracket: int, bench: Bench) -> bool:
    """Turn a bracket (u) into a power of f(c*u), exp(c*u) - 1, exp(c*u) + 1 or log(1 + c*u)."""
    rng, symbol = bench.rng, draw_function(bench.rng, bench)
    argument = bracket + 1
    tree.value[argument], tree.free[argument] = 1.0, True
    if below(rng, 3) and not restore_size(tree, argument, 10 ** (1.5 * uniform(rng) - 1), bench):
        return False
    tree.symbol[bracket], tree.free[bracket] = symbol, False
    tree.value[bracket] = draw_exponent(rng, FUNCTION_EXPONENTS, bench)
    if symbol == EXP and below(rng, 3):
        old = bench.spares[0]
        copy_tree(old, tree)
        remove_subtree(tree, argument)
        tree.symbol[bracket] = PLAIN
        function = add_child(tree, add_child(tree, bracket, TERM, 1.0, False), EXP, 1.0, False)
        graft_children(tree, function, old, bracket)
        tree.value[function + 1] *= 1 - 2 * below(rng, 2)
        add_child(tree, bracket, TERM, -1.0 if below(rng, 3) else 1.0, False)
    elif symbol == LOG and below(rng, 3) == 0:
        add_child(tree, bracket, TERM, 1.0, False)
    return symbol != PLAIN


@kernel
def _exponent_in(tree: Tree, term: int, symbol: int) -> float:
    """Of a variable among a term's own factors, to the nearest half; 0 if `term` is -1."""
    exponent = 0.0
    for node in range(term + 1, end_of(tree, term) if term > 0 else 0):
        if tree.depth[node] == tree.depth[term] + 1 and tree.symbol[node] == symbol:
            exponent += tree.value[node]
    return round(2 * exponent) / 2


@kernel
def _multiply_by_ratio(
    tree: Tree, term: int, donor: Tree, over: int, under: int, bench: Bench
) -> bool:
    """By the variables of one of the donor's terms over another's, in lowest terms."""
    smallest = math.inf
    for symbol in range(VARIABLE, VARIABLE + len(bench.typical)):
        exponent = _exponent_in(donor, over, symbol) - _exponent_in(donor, under, symbol)
        if exponent != 0:
            add_child(tree, term, symbol, exponent, False)
            smallest = min(smallest, abs(exponent))
    raise_term(tree, term, (1.0, 1.0, 1.0, -1.0, -1.0, 2.0)[below(bench.rng, 6)] / smallest)
    return smallest < math.inf


@kernel
def distil(tree: Tree, donor: Tree, bench: Bench) -> bool:
    """Replace sums by one function of a quantity that recurs in another tree.

    A series or a fraction that only approximates f(u) still shows what u is: one of its terms,
    the ratio of two, or a bracket.
    """
    rng, term, source = bench.rng, pick(tree, TERMS, bench), pick(donor, TERMS, bench)
    if term < 0 or source < 0:
        return False
    starts_over = below(rng, 4) > 0
    if starts_over:
        term = pick_child(tree, 0, bench)
        remove(tree, end_of(tree, term), tree.size)
        remove(tree, 1, term)
        term = 1
    size, owner = term_size(tree, term, bench), parent_of(donor, source)
    for node in range(end_of(tree, term) - 1, term, -1):
        if tree.depth[node] == tree.depth[term] + 1 and is_sum(tree, node) and below(rng, 8):
            remove_subtree(tree, node)
    bracket = add_child(tree, term, PLAIN, 1.0, False)
    argument, sibling = add_child(tree, bracket, TERM, 1.0, False), pick_child(donor, owner, bench)
    choice = below(rng, 8) if owner else 2
    if choice == 0:
        inner = graft(tree, argument, donor, owner, end_of(donor, owner))
        tree.symbol[inner], tree.value[inner] = PLAIN, 1.0 + below(rng, 2)
    elif choice == 1:
        graft_children(tree, argument, donor, source)
    elif not _multiply_by_ratio(
        tree, argument, donor, source, -1 if sibling == source else sibling, bench
    ):
        return False
    if not (_make_function(tree, bracket, bench) and restore_size(tree, term, size, bench)):
        return False
    if spare_rows(tree, bench) > len(bench.typical) and (starts_over or below(rng, 2)):
        free_exponents(tree, term, bench)
    return True
