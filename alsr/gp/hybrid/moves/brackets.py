"""Mutations that write the same function another way, which may be shorter."""

from alsr.gp.hybrid.bench import Bench
from alsr.gp.hybrid.moves.common import (
    INNER_SUMS,
    ROOT,
    pick,
    pick_child,
)
from alsr.gp.hybrid.tree import (
    MAX_NODES,
    PLAIN,
    TERM,
    Tree,
    add_child,
    copy_tree,
    count_children,
    end_of,
    graft,
    parent_of,
    remove,
    remove_subtree,
)
from alsr.gp.rng import below, uniform
from alsr.programs.jit import kernel


@kernel
def _take_out(tree: Tree, bracket: int, donor: Tree, factor: int, sign: float) -> None:
    """Divide a bracket's terms by a factor to the power `sign`, and multiply the whole by it."""
    stop, term = end_of(donor, factor), bracket + 1
    while term < end_of(tree, bracket):
        tree.value[graft(tree, term, donor, factor, stop)] *= -sign
        term = end_of(tree, term)
    outside = graft(tree, parent_of(tree, bracket), donor, factor, stop)
    tree.value[outside] *= sign * tree.value[bracket]


@kernel
def _move_across(tree: Tree, bracket: int, bench: Bench) -> bool:
    """Take a factor or coefficient out of a bracket, or bring a factor in."""
    old = bench.spares[0]
    copy_tree(old, tree)
    outer, term = parent_of(tree, bracket), pick_child(tree, bracket, bench)
    if below(bench.rng, 4) == 0:
        factor = pick_child(old, outer, bench)
        old.value[factor] /= tree.value[bracket]
        _take_out(tree, bracket, old, factor, -1.0)
        return factor != bracket
    if count_children(tree, term) and below(bench.rng, 5):
        _take_out(tree, bracket, old, pick_child(old, term, bench), 1.0)
        return True
    size = abs(tree.value[term])
    for node in range(bracket + 1, end_of(tree, bracket)):
        if tree.depth[node] == tree.depth[term]:
            tree.value[node] /= size
            tree.free[node] = node != term
    tree.value[outer] *= size ** tree.value[bracket]
    tree.free[outer] = True
    return True


@kernel
def gather(tree: Tree, bench: Bench) -> bool:
    """Bracket some of a sum's terms, and take a factor out of them."""
    owner, share = pick(tree, INNER_SUMS | ROOT, bench), 0.7 + 0.3 * below(bench.rng, 2)
    old = bench.spares[0]
    copy_tree(old, tree)
    remove(tree, owner + 1, end_of(tree, owner))
    gathered = add_child(tree, owner, TERM, 1.0, False)
    bracket = add_child(tree, gathered, PLAIN, 1.0, False)
    term = owner + 1
    while term < end_of(old, owner):
        graft(tree, bracket if uniform(bench.rng) < share else owner, old, term, end_of(old, term))
        term = end_of(old, term)
    return count_children(tree, bracket) > 1 and _move_across(tree, bracket, bench)


@kernel
def rearrange(tree: Tree, bench: Bench) -> bool:
    """Move a factor across a bracket, or multiply the bracket out. The value stays the same."""
    bracket = pick(tree, INNER_SUMS, bench)
    if bracket < 0 or tree.symbol[bracket] != PLAIN:
        return False
    if tree.value[bracket] != 1 or below(bench.rng, 2):
        return _move_across(tree, bracket, bench)
    old = bench.spares[0]
    copy_tree(old, tree)
    outer = parent_of(old, bracket)
    remove_subtree(tree, outer)
    term = bracket + 1
    while term < end_of(old, bracket) and tree.size <= MAX_NODES:
        product = graft(tree, parent_of(old, outer), old, term, end_of(old, term))
        tree.value[product] *= old.value[outer]
        tree.free[product] |= old.free[outer]
        graft(tree, product, old, outer + 1, bracket)
        graft(tree, product, old, end_of(old, bracket), end_of(old, outer))
        term = end_of(old, term)
    return tree.size <= MAX_NODES
