"""Bring a tree to its normal form, by rules that keep its value."""

import math

from alsr.gp.hybrid.tree import (
    PLAIN,
    Tree,
    count_children,
    end_of,
    is_sum,
    is_term,
    lift_grandchildren,
    parent_of,
    raise_term,
    remove_subtree,
    swap_with_next,
)
from alsr.programs.jit import kernel
from alsr.programs.operators import OPCODES, VARIABLE

EXP, COS, ABSOLUTE = OPCODES["exp"], OPCODES["cos"], OPCODES["absolute"]
ODD_FUNCTIONS = (PLAIN, *(OPCODES[name] for name in ("sin", "tan", "asin", "atan", "tanh")))
MAX_PASSES = 20


@kernel
def tidy(tree: Tree, spare: Tree) -> None:
    """Overwrites `spare`. Inner nodes come first, since a rule moves no node before its own."""
    for _ in range(MAX_PASSES):
        changed = False
        for node in range(tree.size - 1, 0, -1):
            if node < tree.size:
                changed |= _simplify(tree, node) or _order(tree, node, spare)
        if not changed:
            return


@kernel
def _simplify(tree: Tree, node: int) -> bool:
    if tree.value[node] == 0 and not tree.free[node]:
        remove_subtree(tree, node)
        return True
    if is_term(tree, node):
        return _flatten_term(tree, node)
    return is_sum(tree, node) and (_flatten_sum(tree, node) or _normalise_sum(tree, node))


@kernel
def _scale(tree: Tree, term: int, factor: float, free: bool) -> None:
    tree.value[term] *= factor
    tree.free[term] |= free


@kernel
def _scale_terms(tree: Tree, node: int, factor: float, free: bool) -> None:
    for below in range(node + 1, end_of(tree, node)):
        if tree.depth[below] == tree.depth[node] + 1:
            _scale(tree, below, factor, free)


@kernel
def _flatten_term(tree: Tree, term: int) -> bool:
    """a + c*(x + y) is a + c*x + c*y if c is 1 or -1; exp(x + c) is a multiple of exp(x)."""
    inner, outer = term + 1, parent_of(tree, term)
    if end_of(tree, term) == inner:
        if tree.symbol[outer] != EXP or tree.value[term] == 0:
            return False
        factor = math.exp(tree.value[term] * tree.value[outer])
        _scale(tree, parent_of(tree, outer), factor, True)
        remove_subtree(tree, term)
        return True
    is_bare = tree.symbol[inner] == PLAIN and tree.value[inner] == 1 and not tree.free[inner]
    if not (is_bare and abs(tree.value[term]) == 1 and count_children(tree, term) == 1):
        return False
    _scale_terms(tree, inner, tree.value[term], tree.free[term] != 0)
    lift_grandchildren(tree, term)
    return True


@kernel
def _flatten_sum(tree: Tree, node: int) -> bool:
    """A sum without variables leaves its term, to be fitted anew; (c*x)**k is c**k * x**k."""
    outer, reads_variable = parent_of(tree, node), False
    for below in range(node + 1, end_of(tree, node)):
        reads_variable |= tree.symbol[below] >= VARIABLE
    if tree.symbol[node] == PLAIN and count_children(tree, node) == 1:
        for below in range(node + 2, end_of(tree, node)):
            tree.free[below] |= tree.free[node] and tree.depth[below] == tree.depth[node] + 2
        any_free = tree.free[node] | tree.free[node + 1]
        raise_term(tree, node + 1, tree.value[node])
        _scale(tree, outer, tree.value[node + 1], any_free != 0)
        lift_grandchildren(tree, node)
        return True
    if not reads_variable:
        tree.free[outer] = True
        remove_subtree(tree, node)
    return not reads_variable


@kernel
def _normalise_sum(tree: Tree, node: int) -> bool:
    """Give exp no exponent, a sum a positive first term, and a plain sum one fixed coefficient."""
    symbol, exponent, outer = tree.symbol[node], tree.value[node], parent_of(tree, node)
    if symbol == EXP and (exponent != 1 or tree.free[node]):
        _scale_terms(tree, node, exponent, tree.free[node] != 0)
        tree.value[node], tree.free[node] = 1.0, False
        return True
    all_free = all_negative = True
    largest = node + 1
    for below in range(node + 1, end_of(tree, node)):
        if tree.depth[below] == tree.depth[node] + 1:
            all_free &= tree.free[below] != 0
            all_negative &= tree.value[below] < 0
            largest = below if abs(tree.value[below]) > abs(tree.value[largest]) else largest
    is_even = symbol in (COS, ABSOLUTE)
    if all_negative and (is_even or (symbol in ODD_FUNCTIONS and exponent % 1 == 0)):
        _scale_terms(tree, node, -1.0, False)
        _scale(tree, outer, 1.0 if is_even or exponent % 2 == 0 else -1.0, False)
        return True
    size = abs(tree.value[largest])
    if symbol in (PLAIN, ABSOLUTE) and all_free and size > 0:
        _scale_terms(tree, node, 1 / size, False)
        tree.value[largest], tree.free[largest] = math.copysign(1.0, tree.value[largest]), False
        _scale(tree, outer, size**exponent, True)
        return True
    return False


@kernel
def _are_alike(tree: Tree, first: int, second: int) -> bool:
    """True if two siblings differ at most in their own values."""
    size = end_of(tree, first) - first
    if tree.symbol[first] != tree.symbol[second] or end_of(tree, second) - second != size:
        return False
    for step in range(1, size):
        a, b = first + step, second + step
        same_place = tree.symbol[a] == tree.symbol[b] and tree.depth[a] == tree.depth[b]
        if not (same_place and tree.value[a] == tree.value[b]):
            return False
    return True


@kernel
def _rank(tree: Tree, node: int) -> int:
    """Negative terms and divisors go last; before them, constant terms and sums."""
    is_late = end_of(tree, node) == node + 1 if is_term(tree, node) else is_sum(tree, node)
    return (2 * (tree.value[node] < 0) + is_late) * 2**32 + tree.symbol[node]


@kernel
def _order(tree: Tree, node: int, spare: Tree) -> bool:
    """Merge a node with a later sibling that is like it, or else sort it one step on."""
    following = sibling = end_of(tree, node)
    while sibling < tree.size and tree.depth[sibling] == tree.depth[node]:
        if _are_alike(tree, node, sibling):
            tree.value[node] += tree.value[sibling]
            tree.free[node] |= tree.free[sibling]
            remove_subtree(tree, sibling)
            return True
        sibling = end_of(tree, sibling)
    if sibling > following and _rank(tree, node) > _rank(tree, following):
        swap_with_next(tree, node, spare)
        return True
    return False
