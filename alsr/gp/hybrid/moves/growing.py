"""Mutations that bring in the building block which best explains the residuals."""

import math

from alsr.gp.hybrid.bench import Bench, quick_fit, spare_rows, term_size
from alsr.gp.hybrid.blocks import draw_exponent
from alsr.gp.hybrid.moves.common import (
    INNER_SUMS,
    ROOT,
    TERMS,
    free_exponents,
    pick,
    pick_child,
    restore_size,
)
from alsr.gp.hybrid.pool import Pool, best_block, block_at
from alsr.gp.hybrid.tidy import EXP
from alsr.gp.hybrid.tree import (
    PLAIN,
    TERM,
    Tree,
    add_child,
    copy_tree,
    count_children,
    end_of,
    graft,
    graft_children,
    raise_term,
    remove,
)
from alsr.gp.rng import below, uniform
from alsr.programs.jit import kernel

OPENED_EXPONENTS = (1.0, 1.0, -1.0, -1.0, -1.0, 0.5, 0.5, -0.5, 2.0, -2.0)


@kernel
def _add_best_term(tree: Tree, owner: int, pool: Pool, bench: Bench) -> bool:
    """The new term is the best block times 1, a sibling, or some of a sibling's factors."""
    old = bench.spares[0]
    copy_tree(old, tree)
    term = add_child(tree, owner, TERM, 0.0, True)
    if count_children(old, owner) and below(bench.rng, 3):
        sibling, keeps_all = pick_child(old, owner, bench), below(bench.rng, 2) == 0
        factor = sibling + 1
        while factor < end_of(old, sibling):
            if keeps_all or below(bench.rng, 3):
                graft(tree, term, old, factor, end_of(old, factor))
            factor = end_of(old, factor)
    if below(bench.rng, 12) == 0:
        return True
    place, _ = best_block(pool, tree, term, False, bench)
    if place >= 0:
        graft_children(tree, term, block_at(pool, place, bench), 1)
    return place >= 0


@kernel
def add_term(tree: Tree, pool: Pool, bench: Bench) -> bool:
    return _add_best_term(tree, pick(tree, INNER_SUMS | ROOT, bench), pool, bench)


@kernel
def add_factor(tree: Tree, pool: Pool, bench: Bench) -> bool:
    """Multiply a term by the best power of a block, perhaps after freeing all its exponents."""
    term = pick(tree, TERMS, bench)
    if term < 0:
        return False
    tree.free[term] = True
    if spare_rows(tree, bench) > len(bench.typical) + 1 and below(bench.rng, 2):
        free_exponents(tree, term, bench)
        if not quick_fit(tree, bench):
            return False
    size = term_size(tree, term, bench)
    place, exponent = best_block(pool, tree, term, True, bench)
    if place < 0 or not abs(exponent) < 12:
        return False
    block = block_at(pool, place, bench)
    step = 0.5 if below(bench.rng, 2) and bench.grammar.exponent_step < 1 else 1.0
    raise_term(block, 1, math.copysign(max(round(abs(exponent) / step), 1) * step, exponent))
    graft_children(tree, term, block, 1)
    return restore_size(tree, term, size, bench)


@kernel
def _enclose(tree: Tree, term: int, bench: Bench) -> int:
    """Move none, one, some or all of a term's factors into a new sum's one term; give that sum."""
    old = bench.spares[0]
    copy_tree(old, tree)
    remove(tree, term + 1, end_of(tree, term))
    enclosing = add_child(tree, term, PLAIN, 1.0, False)
    inner = add_child(tree, enclosing, TERM, 1.0, False)
    share = (0.0, 0.3, 0.6, 1.0, 1.0)[below(bench.rng, 5)]
    factor = term + 1
    while factor < end_of(old, term):
        graft(tree, inner if uniform(bench.rng) < share else term, old, factor, end_of(old, factor))
        factor = end_of(old, factor)
    return enclosing


@kernel
def _is_allowed(symbol: int, bench: Bench) -> bool:
    found = False
    for function in bench.grammar.functions:
        found |= function == symbol
    return found


@kernel
def open_sum(tree: Tree, pool: Pool, bench: Bench) -> bool:
    """Write part of a term as (u)**k or exp(), which changes nothing, and add a term inside."""
    term = pick(tree, TERMS, bench)
    if term < 0:
        return False
    tree.free[term] = True
    if below(bench.rng, 5) == 0 and _is_allowed(EXP, bench):
        return _add_best_term(tree, add_child(tree, term, EXP, 1.0, False), pool, bench)
    enclosing = _enclose(tree, term, bench)
    tree.value[enclosing] = draw_exponent(bench.rng, OPENED_EXPONENTS, bench)
    raise_term(tree, enclosing + 1, 1 / tree.value[enclosing])
    return _add_best_term(tree, enclosing, pool, bench)


@kernel
def add_series(tree: Tree, pool: Pool, bench: Bench) -> bool:
    """Multiply a term by a power of a sum of several blocks, chosen one after another.

    No one of them need help much, and snapping later drops those that were only stepping stones.
    """
    rng, term = bench.rng, pick(tree, TERMS, bench)
    if term < 0:
        return False
    if below(rng, 2) and spare_rows(tree, bench) > len(bench.typical) + 6:
        free_exponents(tree, term, bench)
    bracket = add_child(tree, term, PLAIN, draw_exponent(rng, OPENED_EXPONENTS, bench), False)
    tree.free[term] = False  # the bracket's constant takes its place, and may go to 0
    add_child(tree, bracket, TERM, 1.0, True)
    for _ in range(min(2 + below(rng, 7), spare_rows(tree, bench) - 1)):
        added = add_child(tree, bracket, TERM, 0.0, True)
        place, _ = best_block(pool, tree, added, False, bench)
        if place < 0:
            return False
        graft_children(tree, added, block_at(pool, place, bench), 1)
        if not quick_fit(tree, bench) or tree.is_exact:
            break
    tree.free[term] = True
    return True
