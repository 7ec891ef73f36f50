"""Behavioural GP (Krawiec and O'Reilly 2014).

A regression tree, fitted from a program's subtree outputs to the target, shows which subtrees
are of use. The program alone makes the predictions.
"""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeRegressor

from alsr.gp.trees import shapes
from alsr.gp.trees.evolution import Evolution, Objectives
from alsr.gp.trees.linear import Sum
from alsr.gp.trees.primitives import Tree
from alsr.gp.trees.sample import Sample
from alsr.learners.trees import Found, Terms, TreeLearner, as_trees
from alsr.protocols import Array

TREE_ROWS = 100  # of more, the regression tree sees a sample: it costs far more than the program
SMALLEST_LEAF = 2  # as in the original's REPTree


def squashed(value: float) -> float:
    return 1 - 1 / (1 + value)


class _Evolution(Evolution):
    def __init__(self, rng: random.Random, settings: Any, sample: Sample, archive: Any) -> None:
        super().__init__(rng, settings, sample)
        self._rows = sorted(rng.sample(range(sample.rows), min(sample.rows, TREE_ROWS)))
        self._regressor = DecisionTreeRegressor(
            min_samples_leaf=SMALLEST_LEAF, random_state=np.random.RandomState(rng.getrandbits(32))
        )
        self.archive: dict[bytes, tuple[Tree, float]] = {}  # by output: a subtree and its weight
        self._offered: list[tuple[bytes, Tree, float]] = []
        for tree, weight in archive:
            (output,) = sample.outputs([tuple(tree)])
            self._offered.append((output[self._rows].tobytes(), tuple(tree), weight))

    def assess(self, tree: Tree) -> Objectives | None:
        sample, subtrees = self.sample, shapes.subtrees_of(tree)
        outputs = sample.trace(tree, list(subtrees.values()))
        columns = sample.standardise(outputs)
        if not columns.is_usable[-1]:
            return None
        # In units of the response's spread, or 1 - 1/(1 + D) would round to 1 for large ones.
        error = np.abs(sample.residuals(outputs[-1])).sum()
        own = (squashed(error), 1 - 1 / len(tree))
        if self.settings.objectives == 2 and not self.settings.archive:
            return own
        tree_error, tree_size, used = self._explain(columns.unit)
        parts = list(subtrees)
        for column in used:
            weight = 1 / ((1 + tree_error) * len(used))
            self._offered.append((outputs[column, self._rows].tobytes(), parts[column], weight))
        return (*own, tree_error, tree_size)[: self.settings.objectives]

    def _explain(self, unit: Array) -> tuple[float, float, Array]:
        """The regression tree's error and size objectives, and the columns in its splits."""
        X = np.ascontiguousarray(unit[:, self._rows].T, np.float32)
        y = self.sample.training.y[self._rows] / self.sample.spread
        with sklearn.config_context(skip_parameter_validation=True):
            fitted = self._regressor.fit(X, y, check_input=False).tree_
        error = np.abs(fitted.predict(X).ravel() - y).sum()
        return (
            squashed(error),
            1 - 1 / fitted.node_count,
            np.unique(fitted.feature[fitted.feature >= 0]),
        )

    def admit(self, trees: Sequence[Tree], stop: Array) -> None:
        super().admit(trees, stop)
        for output, tree, weight in self._offered:
            if output not in self.archive or len(tree) < len(self.archive[output][0]):
                self.archive[output] = tree, weight
        self._offered.clear()
        # The smallest exponential draws over their weights are a sample without replacement.
        draws = {key: self.rng.expovariate(weight) for key, (_, weight) in self.archive.items()}
        kept = sorted(draws, key=draws.__getitem__)[: self.settings.archive]
        self.archive = {key: self.archive[key] for key in kept}

    def pick_node(self, tree: Tree) -> int:
        depths = shapes.depths_of(tree)
        depth = self.rng.randint(1, max(depths))
        return self.rng.choice([node for node, own in enumerate(depths) if own == depth])

    def donation(self) -> Tree:
        if not self.archive:
            return super().donation()
        trees, weights = zip(*self.archive.values(), strict=True)
        return self.rng.choices(trees, weights)[0]


class BGP(TreeLearner):
    """An island's state is its population and its archive."""

    def evolve(self, rng: random.Random, state: Any, sample: Sample, stop: Array) -> Found:
        population, archive = state or (self.starts, [])
        evolution = _Evolution(rng, self.settings, sample, archive)
        evolution.run(as_trees(population), stop)
        state = [evolution.population, list(evolution.archive.values())]
        return Found(state, [[tree] for tree in evolution.front], evolution.evaluations)

    def fit(self, terms: Terms, sample: Sample) -> Sum:
        return Sum(terms, [1.0], 0.0)
