"""Weighted sums of trees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alsr.gp.trees.lasso import Path, lasso_path
from alsr.gp.trees.primitives import Tree, expand
from alsr.gp.trees.sample import Columns, Sample
from alsr.programs.program import Program
from alsr.protocols import Array

NEARLY_EXACT, EXACT_RESIDUAL = 0.99, 1e-11  # R**2 on the path; a share of the response's spread


class Sum(NamedTuple):
    terms: Sequence[Tree]
    weights: Sequence[float]
    intercept: float
    limits: Sequence[float] = ()  # the lowest and highest prediction, if it is clipped

    @property
    def size(self) -> int:
        return sum(map(len, self.terms))

    def predict(self, sample: Sample) -> Array:
        """For all of the sample's rows."""
        outputs = sample.outputs(self.terms or [(0,)])[: len(self.terms)]
        predictions = np.array(self.weights) @ outputs + self.intercept
        return predictions.clip(*self.limits) if self.limits else predictions

    def to_program(self) -> Program:
        if not self.terms:
            return Program.constant(self.intercept)
        total = expand(self.terms[0])[0].aligned(self.weights[0], 0)
        for term, weight in zip(self.terms[1:], self.weights[1:], strict=True):
            scaled = expand(term)[0].aligned(abs(weight), 0)
            total = total.apply("add" if weight > 0 else "subtract", scaled)
        total = total.aligned(1, self.intercept)
        for operator, limit in zip(("maximum", "minimum"), self.limits, strict=False):
            total = total.apply(operator, Program.constant(limit))
        return total


def path_of(unit: Array, sample: Sample) -> Path:
    return lasso_path(unit @ unit.T, unit @ sample.target, sample.rows)


def unstandardised(terms: Sequence[Tree], weights: Array, columns: Columns, sample: Sample) -> Sum:
    """From the weights of the standardised columns, clipped to the training range."""
    weights, y = weights * sample.spread / columns.spreads, sample.training.y
    (used,) = np.nonzero(weights)
    intercept = sample.mean - float(weights @ columns.means)
    limits = [float(y.min()), float(y.max())]
    return Sum([terms[i] for i in used.tolist()], weights[used].tolist(), intercept, limits)


def exact_sum(terms: Sequence[Tree], columns: Columns, sample: Sample) -> Sum | None:
    """A few of the terms that fit every row to rounding error, with a row to spare, unclipped.

    The lasso shrinks its weights, so it would never give such a fit itself.
    """

    def fit(chosen: list[int]) -> Array | None:
        unit, weights = columns.unit[chosen], np.zeros(len(terms))
        weights[chosen] = np.linalg.lstsq(unit.T, sample.target)[0]
        residual = np.linalg.norm(weights[chosen] @ unit - sample.target)
        return weights if residual < EXACT_RESIDUAL else None

    chosen = sorted(np.flatnonzero(columns.is_usable).tolist(), key=lambda i: -len(terms[i]))
    if (weights := fit(chosen)) is None:
        return None
    for dropped in list(chosen):
        if (fewer := fit([i for i in chosen if i != dropped])) is not None:
            weights = fewer
            chosen.remove(dropped)
    if len(chosen) + 1 >= sample.rows:
        return None
    found = unstandardised(terms, weights, columns, sample)
    is_rounding = abs(found.intercept) < EXACT_RESIDUAL * sample.spread
    return found._replace(intercept=0.0 if is_rounding else found.intercept, limits=[])


def regress(terms: Sequence[Tree], sample: Sample) -> Sum:
    """The last solution on the lasso's path, or an exact one."""
    columns = sample.standardise(sample.outputs(terms))
    path = path_of(columns.unit, sample)
    exact = path.r_squared[-1] > NEARLY_EXACT and exact_sum(terms, columns, sample)
    return exact or unstandardised(terms, path.weights[-1], columns, sample)
