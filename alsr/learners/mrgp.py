"""Multiple regression GP (Arnaldo, Krawiec and O'Reilly 2014): every subtree is a regressor."""

import random
from typing import Any

import numpy as np

from alsr.gp.trees import ranking, shapes
from alsr.gp.trees.evolution import Evolution, Objectives
from alsr.gp.trees.linear import path_of
from alsr.gp.trees.primitives import Tree
from alsr.gp.trees.sample import Sample
from alsr.learners.trees import Found, TreeLearner, as_trees
from alsr.protocols import Array


class _Evolution(Evolution):
    def assess(self, tree: Tree) -> Objectives | None:
        sample = self.sample
        columns = sample.standardise(sample.trace(tree, list(shapes.subtrees_of(tree).values())))
        if not columns.is_usable[-1]:
            return None
        weights = path_of(columns.unit, sample).weights
        fullest = weights[np.count_nonzero(weights, axis=1).argmax()]
        order = np.inf if self.settings.norm == "max" else self.settings.norm
        error = np.linalg.norm(fullest @ columns.unit - sample.target, order)
        return round(float(error), 12), shapes.visitation_length(tree)

    def ranks(self, objectives: Array) -> Array:
        return ranking.domination_counts(objectives)


class MRGP(TreeLearner):
    """An island's state is its population."""

    def evolve(self, rng: random.Random, state: Any, sample: Sample, stop: Array) -> Found:
        evolution = _Evolution(rng, self.settings, sample)
        evolution.run(as_trees(state or [*self.starts, *self._linear_model(sample)]), stop)
        candidates = [list(shapes.subtrees_of(tree)) for tree in evolution.front]
        return Found(evolution.population, candidates, evolution.evaluations)

    def _linear_model(self, sample: Sample) -> list[Tree]:
        """The sum of all inputs, or of as many of the most telling ones as fit in a tree."""
        if "add" not in self.settings.operators:
            return []
        inputs = sample.standardise(sample.outputs([(i,) for i in range(sample.variables)]))
        telling = np.argsort(-np.abs(inputs.unit @ sample.target), kind="stable")
        return [shapes.sum_of(sorted(telling[: (self.settings.max_size + 1) // 2].tolist()))]
