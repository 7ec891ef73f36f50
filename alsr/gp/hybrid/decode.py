"""Write a tree as a postfix program, with its free values as the first constants."""

from typing import Any

import numpy as np

from alsr.gp.hybrid.tree import CAPACITY, PLAIN, Tree, end_of, is_term
from alsr.programs.jit import inline, kernel
from alsr.programs.operators import OPCODES, VARIABLE

ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, NEGATE, SQUARE, SQRT = (
    OPCODES[name]
    for name in ("add", "subtract", "multiply", "divide", "power", "negate", "square", "sqrt")
)
TOKENS_PER_NODE = 5

LISTING = np.dtype(
    [
        ("length", np.int64),
        ("free", np.int64),
        ("fixed_end", np.int64),
        ("code", np.int32, TOKENS_PER_NODE * CAPACITY),
        ("constants", np.float64, 2 * CAPACITY),
        ("owners", np.int64, CAPACITY),  # the node of each free constant
        # By depth: the open node, how many values it has on the stack, and whether it divides.
        ("open_node", np.int64, CAPACITY),
        ("pending", np.int64, CAPACITY),
        ("divides", np.int8, CAPACITY),
    ],
    align=True,
)
Listing = Any  # one record of a LISTING array


@inline
def _emit(listing: Listing, token: int) -> None:
    listing.code[listing.length] = token
    listing.length += 1


@kernel
def _emit_fixed(listing: Listing, value: float) -> None:
    listing.constants[listing.fixed_end] = value
    _emit(listing, ~listing.fixed_end)
    listing.fixed_end += 1


@kernel
def _emit_free(listing: Listing, tree: Tree, node: int) -> None:
    listing.constants[listing.free], listing.owners[listing.free] = tree.value[node], node
    _emit(listing, ~listing.free)
    listing.free += 1


@kernel
def _open_term(listing: Listing, tree: Tree, node: int) -> None:
    depth, value = tree.depth[node], tree.value[node]
    has_factors = node + 1 < tree.size and tree.depth[node + 1] > depth
    listing.pending[depth], listing.divides[depth] = 1, False
    if tree.free[node]:
        _emit_free(listing, tree, node)
    elif abs(value) == 1 and has_factors:
        listing.pending[depth] = 0
    else:
        _emit_fixed(listing, abs(value) if listing.pending[depth - 1] else value)


@kernel
def _close_term(listing: Listing, tree: Tree, node: int) -> None:
    depth = tree.depth[node]
    if listing.divides[depth]:
        _emit(listing, DIVIDE)
    is_negative = tree.value[node] < 0 and not tree.free[node]
    if listing.pending[depth - 1]:
        _emit(listing, SUBTRACT if is_negative else ADD)
    elif is_negative and tree.value[node] == -1 and end_of(tree, node) > node + 1:
        _emit(listing, NEGATE)
    listing.pending[depth - 1] = 1


@kernel
def _open_factor(listing: Listing, tree: Tree, node: int) -> None:
    """Divisors in a row are multiplied together, and divide once."""
    depth = tree.depth[node]
    divides = tree.value[node] < 0 and not tree.free[node]
    if depth and divides != listing.divides[depth - 1]:
        if not divides:
            _emit(listing, DIVIDE)
        elif not listing.pending[depth - 1]:
            _emit_fixed(listing, 1.0)
        listing.pending[depth - 1], listing.divides[depth - 1] = not divides, divides
    listing.pending[depth] = 0


@kernel
def _close_factor(listing: Listing, tree: Tree, node: int) -> None:
    depth, symbol, exponent = tree.depth[node], tree.symbol[node], abs(tree.value[node])
    if symbol < VARIABLE and not listing.pending[depth]:
        _emit_fixed(listing, 0.0)
    if symbol != PLAIN:
        _emit(listing, symbol)
    if tree.free[node]:
        _emit_free(listing, tree, node)
        _emit(listing, POWER)
    elif exponent in (2.0, 0.5):
        _emit(listing, SQUARE if exponent == 2 else SQRT)
    elif exponent != 1:
        _emit_fixed(listing, exponent)
        _emit(listing, POWER)
    if depth:
        if listing.pending[depth - 1]:
            _emit(listing, MULTIPLY)
        listing.pending[depth - 1] = 1


@kernel
def decode(tree: Tree, root: int, listing: Listing) -> None:
    """`root` is 0 or a term."""
    stop, top = end_of(tree, root), tree.depth[root]
    listing.length = listing.free = listing.fixed_end = listing.pending[max(top - 1, 0)] = 0
    for node in range(root, stop):
        listing.fixed_end += tree.free[node]
    for node in range(root, stop):
        listing.open_node[tree.depth[node]] = node
        if is_term(tree, node):
            _open_term(listing, tree, node)
        else:
            _open_factor(listing, tree, node)
        for depth in range(
            tree.depth[node], (tree.depth[node + 1] if node + 1 < stop else top) - 1, -1
        ):
            if depth % 2:
                _close_term(listing, tree, listing.open_node[depth])
            else:
                _close_factor(listing, tree, listing.open_node[depth])
