"""The compiled loop of one hybrid island: an archive of shapes, improved one child at a time."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from alsr.gp.hybrid.bench import Bench, fit, quick_fit
from alsr.gp.hybrid.moves import WEIGHTS, Move, apply
from alsr.gp.hybrid.moves.common import loosen
from alsr.gp.hybrid.pool import Pool, fill_pool
from alsr.gp.hybrid.snapping import snap
from alsr.gp.hybrid.tidy import tidy
from alsr.gp.hybrid.tree import (
    PLAIN,
    TERM,
    TREE,
    Tree,
    add_child,
    clear,
    copy_tree,
    count_free,
    is_sum,
)
from alsr.gp.rng import below, uniform
from alsr.programs.calls import by_reference
from alsr.programs.jit import entry_point, kernel
from alsr.protocols import Array

# The archive keeps the best tree of each shape: its bits in bands, and its number of functions.
SIZE_BANDS, FUNCTION_COUNTS = 32, 3
BANDS_PER_DOUBLING = 5
CELLS = SIZE_BANDS * FUNCTION_COUNTS
ALIKE = 1e-6  # trees whose sums of squares differ by less are taken to be one function
TOURNAMENT = 3
CHILDREN_AFTER_EXACT = 300  # for each fitted constant, to find a shorter way of writing it
WALK_LENGTH, LONGEST_STEP = 100, 10.0  # in children before a return to the best; in bits
FINAL_STEPS, FINAL_GAIN = 60, 1e-6


SHORTENING_MOVES = np.array(
    [Move.GATHER, Move.REARRANGE, Move.REARRANGE, Move.DELETE, Move.ALTER_FACTOR]
)


class Tactics(NamedTuple):
    """How one island searches."""

    parsimony: float  # how much a model's own bits count in the choice of parents
    moves: Array  # a repeated one is drawn more often


def make_tactics(parsimony: float, without: Collection[str]) -> Tactics:
    weights = [
        weight * (move.name.lower() not in without)
        for move, weight in zip(Move, WEIGHTS, strict=True)
    ]
    return Tactics(parsimony, np.repeat(np.arange(len(Move)), weights))


class Island(NamedTuple):
    bench: Bench
    pool: Pool
    archive: Array  # (CELLS,) trees
    members: Array  # the filled cells
    child: Array  # one tree
    walker: Array  # one tree: the exact one from which shorter ones are sought


def make_island(bench: Bench, pool: Pool) -> Island:
    child, walker = np.empty((2, 1), TREE)
    return Island(bench, pool, np.empty(CELLS, TREE), np.empty(CELLS, np.int64), child, walker)


@kernel
def cell_of(tree: Tree) -> int:
    functions = 0
    for node in range(tree.size):
        functions += is_sum(tree, node) and tree.symbol[node] != PLAIN
    band = int(BANDS_PER_DOUBLING * math.log2(1 + tree.bits / 16))
    return min(band, SIZE_BANDS - 1) * FUNCTION_COUNTS + min(functions, FUNCTION_COUNTS - 1)


@kernel
def _competes(tree: Tree, cell: int, member: Tree) -> bool:
    """True if only one of the two may stay: they have one shape, or they behave alike."""
    is_alike = abs(member.squares - tree.squares) <= ALIKE * tree.squares
    return member.cell == cell or is_alike or (member.is_exact and tree.is_exact)


@kernel
def _offer(island: Island, count: int, tree: Tree) -> int:
    """Put a tree in its cell if it is the best there; give the new number of members."""
    archive, members, cell = island.archive, island.members, cell_of(tree)
    if not tree.score < math.inf or tree.size == 1:
        return count
    for member in members[:count]:
        if _competes(tree, cell, archive[member]) and archive[member].score <= tree.score:
            return count
    kept = 0
    for member in members[:count]:
        if not _competes(tree, cell, archive[member]):
            members[kept] = member
            kept += 1
    members[kept] = cell
    copy_tree(archive[cell], tree)
    archive[cell]["cell"] = cell
    return kept + 1


@kernel
def _offer_and_snap(island: Island, count: int, tree: Tree) -> int:
    count = _offer(island, count, tree)
    snap(tree, island.bench)
    return _offer(island, count, tree)


@kernel
def _select(island: Island, count: int, entrants: int, parsimony: float) -> Tree:
    winner: Tree = island.archive[island.members[below(island.bench.rng, count)]]
    for _ in range(entrants - 1):
        rival: Tree = island.archive[island.members[below(island.bench.rng, count)]]
        lead = winner.score - rival.score - (1 - parsimony) * (winner.bits - rival.bits)
        winner = rival if lead > 0 else winner
    return winner


@kernel
def _best(island: Island, count: int) -> Tree:
    best = island.archive[island.members[0]]
    for cell in island.members[:count]:
        best = island.archive[cell] if island.archive[cell].score < best.score else best
    return best


@kernel
def _breed(island: Island, count: int, parent: Tree, tactics: Tactics) -> bool:
    """Make and fit a child by one move or a few. False if that fails."""
    bench, child, rng = island.bench, island.child[0], island.bench.rng
    copy_tree(child, parent)
    if not parent.is_exact:
        loosen(child, bench)
    for _ in range(3):
        move = tactics.moves[below(rng, len(tactics.moves))]
        if parent.is_exact and move != Move.DISTIL:
            move = SHORTENING_MOVES[below(rng, len(SHORTENING_MOVES))]
        donor = _select(island, count, TOURNAMENT, 0.0)
        if not apply(move, child, donor, island.pool, bench):
            return False
        tidy(child, bench.spares[0])
        if not quick_fit(child, bench):
            return False
        # A deletion mostly makes room for something else; what is distilled is complete.
        if below(rng, 4) >= (3 if move == Move.DELETE else move != Move.DISTIL):
            break
    return True


@kernel
def _shorten(island: Island, count: int, tactics: Tactics, stop: Array) -> int:
    """Walk among ways of writing the best tree, which is exact. Some pass through longer ones."""
    walker, child = island.walker[0], island.child[0]
    for made in range(CHILDREN_AFTER_EXACT * max(count_free(_best(island, count)), 1)):
        if made % WALK_LENGTH == 0 and _best(island, count).is_exact:
            copy_tree(walker, _best(island, count))
        if not stop[0] and _breed(island, count, walker, tactics):
            count = _offer_and_snap(island, count, child)
            if child.is_exact and child.bits < walker.bits + LONGEST_STEP * uniform(
                island.bench.rng
            ):
                copy_tree(walker, child)
    return count


@entry_point
def evolve(memory: Island, founders: Array, children: int, tactics: Tactics, stop: Array) -> int:
    """Fill the archive from the founders and a constant; give its number of members."""
    island = by_reference(memory)
    bench, child, count = island.bench, island.child[0], 0
    for founder in range(len(founders) + 1):
        if founder < len(founders):
            copy_tree(child, founders[founder])
        else:
            clear(child)
            add_child(child, 0, TERM, bench.target.typical_response, True)
        tidy(child, bench.spares[0])
        if not stop[0] and fit(child, bench, FINAL_STEPS, FINAL_GAIN):
            count = _offer_and_snap(island, count, child)
    if count == 0 or children == 0:
        return count

    if not _best(island, count).is_exact:
        fill_pool(island.pool, bench)
    for _ in range(children):
        if stop[0] or _best(island, count).is_exact:
            break
        parent = _select(island, count, TOURNAMENT, tactics.parsimony)
        if _breed(island, count, parent, tactics):
            count = _offer_and_snap(island, count, child)
    return _shorten(island, count, tactics, stop) if _best(island, count).is_exact else count
