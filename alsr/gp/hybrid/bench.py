"""One island's working memory, and the fitting and scoring of a tree in it."""

import math
from typing import NamedTuple

import numpy as np

from alsr.gp.hybrid.decode import LISTING, decode
from alsr.gp.hybrid.description import Grammar, Yardstick, data_bits, obeys, subtree_bits
from alsr.gp.hybrid.tidy import EXP
from alsr.gp.hybrid.tree import (
    MAX_NODES,
    TREE,
    Tree,
    count_children,
    count_free,
    end_of,
    is_term,
    parent_of,
)
from alsr.programs.jit import kernel
from alsr.programs.least_squares import Solver, linearise, make_solver, minimise
from alsr.programs.residuals import Target, sum_of_squares, trace
from alsr.protocols import Array

MAX_FREE = 40
MAX_TOKENS = 3 * MAX_NODES
SEARCH_STEPS, SEARCH_GAIN = 12, 0.01


class Bench(NamedTuple):
    rng: Array
    target: Target
    yardstick: Yardstick
    grammar: Grammar
    typical: Array  # (variables,) each input's usual magnitude
    is_positive: Array  # (variables,)
    solver: Solver
    listing: Array
    spares: Array  # two trees
    covariance: Array
    fits: Array  # one counter


def make_bench(
    rng: Array, X: Array, target: Target, yardstick: Yardstick, grammar: Grammar
) -> Bench:
    magnitudes = np.abs(X[:256])
    typical = np.median(magnitudes, axis=0)
    return Bench(
        rng,
        target,
        yardstick,
        grammar,
        np.where(typical > 0, typical, 1.0),
        X.min(axis=0) > 0,
        make_solver(target, MAX_TOKENS, MAX_FREE),
        np.empty(1, LISTING),
        np.empty(2, TREE),
        np.empty((MAX_FREE, MAX_FREE)),
        np.zeros(1, np.int64),
    )


@kernel
def _list(tree: Tree, root: int, bench: Bench) -> bool:
    """Decode into the bench. False if the tree is too large for it."""
    listing = bench.listing[0]
    decode(tree, root, listing)
    return tree.size <= MAX_NODES and listing.length <= MAX_TOKENS and listing.free <= MAX_FREE


@kernel
def _moves_by_factor(tree: Tree, node: int, bench: Bench) -> bool:
    """True for a coefficient whose logarithm enters the residuals about linearly."""
    if not is_term(tree, node):
        return False
    for below in range(node + 1, end_of(tree, node)):
        is_own = tree.depth[below] == tree.depth[node] + 1
        if is_own and (tree.free[below] or tree.symbol[below] == EXP):
            return True
    owner = parent_of(tree, node)
    if count_children(tree, owner) > 1:
        return False
    return (
        bench.target.is_bent if owner == 0 else tree.symbol[owner] != EXP or tree.depth[owner] > 2
    )


@kernel
def _prepare(tree: Tree, bench: Bench) -> bool:
    if not _list(tree, 0, bench):
        return False
    listing = bench.listing[0]
    for index in range(listing.free):
        bench.solver.is_factor[index] = _moves_by_factor(tree, listing.owners[index], bench)
    return True


@kernel
def fit(tree: Tree, bench: Bench, steps: int, gain: float) -> bool:
    """Fit the free values and score the tree. False if it has no finite prediction."""
    tree.squares, tree.score, tree.is_exact = math.inf, math.inf, False
    if not _prepare(tree, bench):
        return False
    bench.fits[0] += 1
    listing, yardstick = bench.listing[0], bench.yardstick
    code = listing.code[: listing.length]
    tree.squares = minimise(
        code, listing.constants[:], listing.free, bench.target, bench.solver, steps, gain
    )
    for index in range(listing.free):
        tree.value[listing.owners[index]] = listing.constants[index]
    tree.bits = subtree_bits(tree, 1, tree.size, bench.grammar, yardstick)
    if obeys(tree, listing.length, bench.grammar):
        tree.score = tree.bits + data_bits(tree.squares, listing.free, yardstick)
        spare_rows = yardstick.rows - listing.free
        tree.is_exact = spare_rows > 0 and tree.squares <= spare_rows * yardstick.floor
    return tree.squares < math.inf


@kernel
def quick_fit(tree: Tree, bench: Bench) -> bool:
    return fit(tree, bench, SEARCH_STEPS, SEARCH_GAIN)


@kernel
def linearise_tree(tree: Tree, bench: Bench) -> bool:
    """Leave the residuals, the Jacobian and the normal equations in the bench's solver."""
    if not _prepare(tree, bench):
        return False
    listing = bench.listing[0]
    code = listing.code[: listing.length]
    if sum_of_squares(code, listing.constants[:], bench.target, bench.solver.tape) == math.inf:
        return False
    linearise(code, listing.free, bench.solver)
    return True


@kernel
def trace_term(tree: Tree, term: int, bench: Bench) -> int:
    """The row of the tape that now holds a term's values, or -1 if any is not finite."""
    listing = bench.listing[0]
    is_finite = _list(tree, term, bench) and trace(
        listing.code[: listing.length], listing.constants[:], bench.target, bench.solver.tape
    )
    return listing.length - 1 if is_finite else -1


@kernel
def term_size(tree: Tree, term: int, bench: Bench) -> float:
    """A term's mean magnitude, with the sign of its mean; NaN if it is undefined or zero."""
    signed = magnitude = 0.0
    row = trace_term(tree, term, bench)
    values = bench.solver.tape.values[row, : bench.target.rows * (row >= 0)]
    for value in values:
        signed += value
        magnitude += abs(value)
    return math.copysign(magnitude / len(values), signed) if magnitude > 0 else math.nan


@kernel
def spare_rows(tree: Tree, bench: Bench) -> int:
    """How many more values could be freed with a row still left to test the fit."""
    return min(bench.yardstick.rows - 1, MAX_FREE) - count_free(tree)
