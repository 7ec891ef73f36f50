"""The mutations of a tree. Each gives False if it does not apply, and may then leave rubbish."""

from enum import IntEnum

from alsr.gp.hybrid.bench import Bench
from alsr.gp.hybrid.moves.altering import alter_factor, delete, jolt_coefficient
from alsr.gp.hybrid.moves.brackets import gather, rearrange
from alsr.gp.hybrid.moves.distilling import distil
from alsr.gp.hybrid.moves.growing import add_factor, add_series, add_term, open_sum
from alsr.gp.hybrid.pool import Pool
from alsr.gp.hybrid.tree import Tree
from alsr.programs.jit import kernel


class Move(IntEnum):
    ADD_TERM = 0
    ADD_FACTOR = 1
    OPEN_SUM = 2
    ADD_SERIES = 3
    DISTIL = 4
    ALTER_FACTOR = 5
    JOLT_COEFFICIENT = 6
    GATHER = 7
    REARRANGE = 8
    DELETE = 9


WEIGHTS = (4, 3, 4, 1, 2, 3, 1, 1, 1, 3)  # how often each is drawn


@kernel
def apply(move: int, tree: Tree, donor: Tree, pool: Pool, bench: Bench) -> bool:
    if move == Move.ADD_TERM:
        return add_term(tree, pool, bench)
    if move == Move.ADD_FACTOR:
        return add_factor(tree, pool, bench)
    if move == Move.OPEN_SUM:
        return open_sum(tree, pool, bench)
    if move == Move.ADD_SERIES:
        return add_series(tree, pool, bench)
    if move == Move.DISTIL:
        return distil(tree, donor, bench)
    if move == Move.ALTER_FACTOR:
        return alter_factor(tree, bench)
    if move == Move.JOLT_COEFFICIENT:
        return jolt_coefficient(tree, bench)
    if move == Move.GATHER:
        return gather(tree, bench)
    if move == Move.REARRANGE:
        return rearrange(tree, bench)
    return delete(tree, bench)
