"""Grow, measure and splice trees."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from alsr.gp.trees.primitives import ARITY, Tree


def starts_of(tree: Tree) -> list[int]:
    """Where the subtree of each node begins."""
    starts: list[int] = []
    for node, token in enumerate(tree):
        start = node
        for _ in range(0 if isinstance(token, int) else ARITY[token]):
            start = starts[start - 1]
        starts.append(start)
    return starts


def depths_of(tree: Tree) -> list[int]:
    """The root's is 1."""
    depths, waiting = [], [1]
    for token in reversed(tree):
        depths.append(waiting.pop())
        waiting += [depths[-1] + 1] * (0 if isinstance(token, int) else ARITY[token])
    return depths[::-1]


def subtrees_of(tree: Tree) -> dict[Tree, int]:
    """Each distinct subtree, and a node at which it ends. The whole tree comes last."""
    return {tree[start : node + 1]: node for node, start in enumerate(starts_of(tree))}


def visitation_length(tree: Tree) -> int:
    """The sum of the sizes of all subtrees."""
    return sum(depths_of(tree))


def subtree_at(tree: Tree, node: int) -> Tree:
    return tree[starts_of(tree)[node] : node + 1]


def spliced(tree: Tree, node: int, graft: Tree) -> Tree:
    return tree[: starts_of(tree)[node]] + graft + tree[node + 1 :]


def sum_of(columns: Sequence[int]) -> Tree:
    """A balanced tree that adds these inputs."""
    if len(columns) == 1:
        return (columns[0],)
    half = len(columns) // 2
    return (*sum_of(columns[:half]), *sum_of(columns[half:]), "add")


@dataclass(frozen=True)
class Alphabet:
    operators: Sequence[str]
    variables: int

    @cached_property
    def _leaf_share(self) -> float:
        return self.variables / (self.variables + len(self.operators))

    def random_tree(self, rng: random.Random, depth: int, is_full: bool, room: int) -> Tree:
        """Koza's "full" or "grow" tree, of at most this depth and `room` nodes."""
        name = rng.choice(self.operators)
        if depth <= 1 or room <= ARITY[name] or (not is_full and rng.random() < self._leaf_share):
            return (rng.randrange(self.variables),)
        share = (room - 1) // ARITY[name]
        operands = [self.random_tree(rng, depth - 1, is_full, share) for _ in range(ARITY[name])]
        return (*(token for operand in operands for token in operand), name)
