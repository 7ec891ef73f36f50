"""A model as nested sums of power products, and the edits that all else is made of.

    sum     a function (or none: PLAIN) of its terms added up, raised to an exponent
    term    a coefficient times its factors
    factor  a variable raised to an exponent, or a sum

Nodes lie in prefix order with their depth. Node 0 is a plain sum, so terms have odd depths and
factors even ones. A node's value is its coefficient or exponent; a free one is fitted.
"""

from typing import Any

import numpy as np

from alsr.programs.jit import inline, kernel
from alsr.programs.operators import VARIABLE

TERM, PLAIN = -2, -1  # other symbols are a function's opcode, or VARIABLE + column
MAX_NODES = 96
CAPACITY = 3 * MAX_NODES  # a tree may be oversized while it is edited

TREE = np.dtype(
    [
        ("size", np.int64),
        ("squares", np.float64),  # the sum of squared residuals
        ("bits", np.float64),  # the model's own description length
        ("score", np.float64),  # those bits, and the bits of the data given the model
        ("cell", np.int64),  # its shape, by which archives keep it
        ("is_exact", np.bool_),
        ("symbol", np.int32, CAPACITY),
        ("depth", np.int32, CAPACITY),
        ("value", np.float64, CAPACITY),
        ("free", np.int8, CAPACITY),
    ],
    align=True,
)
Tree = Any  # one record of a TREE array


@inline
def is_term(tree: Tree, node: int) -> bool:
    return tree.symbol[node] == TERM


@inline
def is_sum(tree: Tree, node: int) -> bool:
    return PLAIN <= tree.symbol[node] < VARIABLE


@kernel
def end_of(tree: Tree, node: int) -> int:
    """The first node after this one's subtree: its next sibling, if it has one."""
    end = node + 1
    while end < tree.size and tree.depth[end] > tree.depth[node]:
        end += 1
    return end


@kernel
def parent_of(tree: Tree, node: int) -> int:
    parent = node - 1
    while tree.depth[parent] >= tree.depth[node]:
        parent -= 1
    return parent


@kernel
def count_children(tree: Tree, node: int) -> int:
    count = 0
    for below in range(node + 1, end_of(tree, node)):
        count += tree.depth[below] == tree.depth[node] + 1
    return count


@kernel
def count_free(tree: Tree) -> int:
    count = 0
    for node in range(tree.size):
        count += tree.free[node]
    return count


@inline
def _copy_node(target: Tree, place: int, source: Tree, node: int, deeper: int) -> None:
    target.symbol[place], target.depth[place] = source.symbol[node], source.depth[node] + deeper
    target.value[place], target.free[place] = source.value[node], source.free[node]


@kernel
def copy_tree(target: Tree, source: Tree) -> None:
    target.size, target.squares, target.is_exact = source.size, source.squares, source.is_exact
    target.bits, target.score = source.bits, source.score
    for node in range(source.size):
        _copy_node(target, node, source, node, 0)


@kernel
def _open_gap(tree: Tree, place: int, count: int) -> None:
    for node in range(tree.size - 1, place - 1, -1):
        _copy_node(tree, node + count, tree, node, 0)
    tree.size += count


@kernel
def remove(tree: Tree, start: int, stop: int) -> None:
    for node in range(stop, tree.size):
        _copy_node(tree, node - (stop - start), tree, node, 0)
    tree.size -= stop - start


@kernel
def remove_subtree(tree: Tree, node: int) -> None:
    remove(tree, node, end_of(tree, node))


@kernel
def add_child(tree: Tree, parent: int, symbol: int, value: float, free: bool) -> int:
    """Add a last child, and give its place. A full tree, too large to keep anyway, gets none."""
    if tree.size == CAPACITY:
        return parent
    place = end_of(tree, parent)
    _open_gap(tree, place, 1)
    tree.symbol[place], tree.depth[place] = symbol, tree.depth[parent] + 1
    tree.value[place], tree.free[place] = value, free
    return place


@kernel
def graft(tree: Tree, parent: int, donor: Tree, start: int, stop: int) -> int:
    """Add another tree's siblings `start` to `stop` as last children; give the first's place."""
    if tree.size + stop - start > CAPACITY:
        return parent
    place = end_of(tree, parent)
    _open_gap(tree, place, stop - start)
    for node in range(start, stop):
        _copy_node(
            tree, place + node - start, donor, node, tree.depth[parent] + 1 - donor.depth[start]
        )
    return place


@kernel
def graft_children(tree: Tree, parent: int, donor: Tree, node: int) -> None:
    graft(tree, parent, donor, node + 1, end_of(donor, node))


@kernel
def clear(tree: Tree) -> None:
    """Leave only the root, with no terms."""
    tree.size, tree.is_exact = 1, False
    tree.symbol[0], tree.depth[0], tree.value[0], tree.free[0] = PLAIN, 0, 1.0, False


@kernel
def lift_grandchildren(tree: Tree, node: int) -> None:
    """Put the children of a node's only child in the node's own place."""
    for below in range(node + 2, end_of(tree, node)):
        tree.depth[below] -= 2
    remove(tree, node, node + 2)


@kernel
def swap_with_next(tree: Tree, node: int, spare: Tree) -> None:
    middle = end_of(tree, node)
    stop = end_of(tree, middle)
    for source in range(node, stop):
        _copy_node(spare, source, tree, source, 0)
    for source in range(node, stop):
        place = source + (stop - middle if source < middle else node - middle)
        _copy_node(tree, place, spare, source, 0)


@kernel
def raise_term(tree: Tree, term: int, exponent: float) -> None:
    """Raise a term to a power. Where its sign would make that undefined, it keeps its sign."""
    value = tree.value[term]
    is_even = exponent % 2 == 0
    tree.value[term] = abs(value) ** exponent * (1.0 if is_even or value >= 0 else -1.0)
    for node in range(term + 1, end_of(tree, term)):
        if tree.depth[node] == tree.depth[term] + 1:
            tree.value[node] *= exponent
