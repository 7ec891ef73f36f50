"""The generational loop that MRGP, BGP and GP Function share."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from alsr.gp.trees import ranking, shapes
from alsr.gp.trees.primitives import Tree
from alsr.gp.trees.sample import Sample
from alsr.protocols import Array

Objectives = tuple[float, ...]


class Evolution:
    """Parents and children are pooled, and the best survive. Subclasses say what is best."""

    def __init__(self, rng: random.Random, settings: Any, sample: Sample) -> None:
        self.rng, self.settings, self.sample = rng, settings, sample
        self.alphabet = shapes.Alphabet(settings.operators, sample.variables)
        self.population: list[Tree] = []  # best first
        self.front: list[Tree] = []
        self.evaluations = 0
        self._objectives: dict[Tree, Objectives | None] = {}

    def assess(self, tree: Tree) -> Objectives | None:
        """None for a tree that cannot be a model."""
        raise NotImplementedError

    def ranks(self, objectives: Array) -> Array:
        return ranking.front_numbers(objectives)

    def pick_node(self, tree: Tree) -> int:
        return self.rng.randrange(len(tree))

    def donation(self) -> Tree:
        """The subtree that a crossover brings in."""
        donor = self.parent()
        return shapes.subtree_at(donor, self.pick_node(donor))

    def parent(self) -> Tree:
        entrants = self.rng.choices(range(len(self.population)), k=self.settings.tournament_size)
        return self.population[min(entrants)]

    def run(self, founders: Sequence[Tree], stop: Array) -> None:
        size = self.settings.population
        self.admit([*founders, *(self._newcomer() for _ in range(size - len(founders)))], stop)
        for _ in range(self.sample.affordable(self.settings.generations)):
            if stop[0]:
                return
            self.admit([self._child() for _ in range(size)], stop)

    def _newcomer(self) -> Tree:
        """Ramped half-and-half."""
        settings, rng = self.settings, self.rng
        depth = rng.randint(1, min(settings.initial_depth, settings.max_depth))
        return self.alphabet.random_tree(rng, depth, rng.random() < 0.5, settings.max_size)

    def _child(self) -> Tree:
        if not self.population:
            return self._newcomer()
        settings, parent = self.settings, self.parent()
        is_mutant = 100 * self.rng.random() < settings.mutation_rate
        graft = self._newcomer() if is_mutant else self.donation()
        child = shapes.spliced(parent, self.pick_node(parent), graft)
        fits = (
            len(child) <= settings.max_size and max(shapes.depths_of(child)) <= settings.max_depth
        )
        return child if fits else parent

    def admit(self, trees: Sequence[Tree], stop: Array) -> None:
        """A tree that is in the population already is not added again."""
        known = self._objectives
        for tree in trees:
            if tree not in known and not stop[0]:
                self.evaluations += 1
                try:
                    known[tree] = self.assess(tree)
                except OverflowError:
                    known[tree] = None
        pool = [tree for tree, objectives in known.items() if objectives]
        if pool:
            objectives = np.array([known[tree] for tree in pool])
            ranks = self.ranks(objectives)
            kept = ranking.best_first(objectives, ranks)[: self.settings.population]
            self.population = [pool[i] for i in kept]
            self.front = [pool[i] for i in kept if ranks[i] == 0]
        self._objectives = {tree: known[tree] for tree in self.population}
