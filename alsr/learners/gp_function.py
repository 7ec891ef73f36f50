"""GP Function, FCUBE's classifier: formulas that rank one class above the other."""

import random
from typing import Any

import numpy as np

from alsr.errors import UserError
from alsr.gp.trees import shapes
from alsr.gp.trees.evolution import Evolution, Objectives
from alsr.gp.trees.linear import Sum, unstandardised
from alsr.gp.trees.primitives import Tree
from alsr.gp.trees.sample import Sample
from alsr.learners.trees import Found, Terms, TreeLearner, as_trees
from alsr.protocols import Array, Rows


def roc_area(scores: Array, is_positive: Array) -> float:
    """The share of pairs of a positive and a negative row that are in order; ties count half."""
    negatives, positives = np.sort(scores[~is_positive]), np.sort(scores[is_positive])
    below = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    pairs = len(negatives) * len(positives)
    return float(below.sum() / (2 * pairs)) if pairs else 0.5


def _is_positive(rows: Rows) -> Array:
    return rows.y > rows.y.mean()


class _Evolution(Evolution):
    def assess(self, tree: Tree) -> Objectives | None:
        sample = self.sample
        outputs = sample.outputs([tree])
        if not sample.standardise(outputs).is_usable[0]:
            return None
        area = roc_area(outputs[0, : sample.rows], _is_positive(sample.training))
        return min(area, 1 - area), shapes.visitation_length(tree)


class GPFunction(TreeLearner):
    """An island's state is its population."""

    def evolve(self, rng: random.Random, state: Any, sample: Sample, stop: Array) -> Found:
        if len(np.unique(sample.training.y)) > 2:
            raise UserError("gp-function needs a response with two values. Choose another learner.")
        evolution = _Evolution(rng, self.settings, sample)
        evolution.run(as_trees(state or self.starts), stop)
        return Found(evolution.population, [[t] for t in evolution.front], evolution.evaluations)

    def fit(self, terms: Terms, sample: Sample) -> Sum:
        """The tree, turned to rank the larger class higher, and scaled to the response."""
        outputs = sample.outputs(terms)
        columns = sample.standardise(outputs)
        area = roc_area(outputs[0, : sample.rows], _is_positive(sample.training))
        weights = np.copysign(columns.unit @ sample.target, area - 0.5)
        return unstandardised(terms, weights, columns, sample)._replace(limits=[])

    def error(self, predictions: Array, rows: Rows, spread: float) -> float:
        if not np.isfinite(predictions).all():
            return np.inf
        return 1 - roc_area(predictions, _is_positive(rows))
