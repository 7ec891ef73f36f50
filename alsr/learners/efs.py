"""Evolutionary feature synthesis (Arnaldo, O'Reilly and Veeramachaneni 2015).

The population is the columns of one linear model: p inputs, 3p kept features and p candidates.
"""

import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from alsr.errors import UserError
from alsr.gp.trees.lasso import Path, lasso_path
from alsr.gp.trees.linear import Sum, path_of, unstandardised
from alsr.gp.trees.primitives import ARITY, Tree, expand
from alsr.gp.trees.sample import Columns, Sample
from alsr.learners.trees import Found, TreeLearner, as_trees
from alsr.programs.printer import format_program
from alsr.protocols import Array, Memory, Rows

KEPT_PER_INPUT = 3
LIKE_A_PARENT, LIKE_ANOTHER = 0.95, 0.9999  # correlations that bar a candidate
SMALLEST_GAIN = 1e-4  # of the unexplained variance, for each generation of a round
ANY_INPUT = 0.25  # the share of parents that are drawn from the inputs alone
TRIES_PER_CANDIDATE = 10  # most children of grown features are too large
MOST_INPUTS = 200
CANDIDATE_MODELS = 10  # from each round


def importances(path: Path) -> Array:
    """The summed R**2 of the solutions that use a column; 0 if the best solution does not."""
    is_used = path.weights != 0
    return (path.r_squared @ is_used) * is_used[path.r_squared.argmax()]


class _Synthesis:
    def __init__(self, rng: random.Random, settings: Any, sample: Sample, kept: list[Tree]) -> None:
        self.rng, self.settings, self.sample = rng, settings, sample
        by_arity = ([name for name in settings.operators if ARITY[name] == n] for n in (1, 2))
        self.operators = [names for names in by_arity if names]
        self.features = list(dict.fromkeys([*((i,) for i in range(sample.variables)), *kept]))
        outputs = sample.outputs(self.features)
        self.held_out, self.columns = sample.on_held_out(outputs), sample.standardise(outputs)
        self.gram = self.columns.unit @ self.columns.unit.T
        self.importance = np.zeros(len(self.features))

    def _parent(self) -> int:
        # An input that matters only in a product has no importance, and would win no tournament.
        if self.rng.random() < ANY_INPUT:
            return self.rng.randrange(self.sample.variables)
        entrants = self.rng.choices(range(len(self.features)), k=2)
        return max(entrants, key=self.importance.__getitem__)

    def _compose(self) -> dict[Tree, list[int]]:
        """New features that are small enough, and their parents."""
        composed: dict[Tree, list[int]] = {}
        for _ in range(TRIES_PER_CANDIDATE * self.sample.variables):
            if len(composed) == self.sample.variables:
                break
            name = self.rng.choice(self.rng.choice(self.operators))
            parents = [self._parent() for _ in range(ARITY[name])]
            tree = (*(token for parent in parents for token in self.features[parent]), name)
            if len(tree) <= self.settings.max_size and tree not in self.features:
                composed[tree] = parents
        return composed

    def _add(self, composed: dict[Tree, list[int]]) -> None:
        sample, old = self.sample, self.columns
        outputs = sample.outputs(list(composed))
        new = sample.standardise(outputs)
        across = new.unit @ old.unit.T
        likeness = [
            np.abs(row[own]).max() for row, own in zip(across, composed.values(), strict=True)
        ]
        is_copy = np.abs(across).max(axis=1) > LIKE_ANOTHER
        (fresh,) = np.nonzero(new.is_usable & ~is_copy & (np.array(likeness) < LIKE_A_PARENT))
        trees, unit, across = list(composed), new.unit[fresh], across[fresh]
        self.features += [trees[i] for i in fresh]
        self.columns = Columns(
            *(np.concatenate([a, b[fresh]]) for a, b in zip(old, new, strict=True))
        )
        self.held_out = np.vstack([self.held_out, sample.on_held_out(outputs)[fresh]])
        self.gram = np.block([[self.gram, across.T], [across, unit @ unit.T]])

    def _path(self) -> Path:
        return lasso_path(self.gram, self.columns.unit @ self.sample.target, self.sample.rows)

    def generation(self) -> int:
        """Gives the number of candidates."""
        if composed := self._compose():
            self._add(composed)
        inputs, importance = self.sample.variables, importances(self._path())
        leaders = inputs + np.argsort(-importance[inputs:], kind="stable")
        kept = np.concatenate([np.arange(inputs), leaders[: KEPT_PER_INPUT * inputs]])
        self.features = [self.features[i] for i in kept]
        self.columns = Columns(*(part[kept] for part in self.columns))
        self.held_out, self.importance = self.held_out[kept], importance[kept]
        self.gram = self.gram[np.ix_(kept, kept)]
        return len(composed)

    @property
    def unexplained(self) -> float:
        return 1 - self._path().r_squared[-1]

    def held_out_predictions(self) -> Array:
        weights = self._path().weights[-1]
        model = unstandardised(self.features, weights, self.columns, self.sample)
        predictions = np.array(model.weights) @ self.held_out[weights != 0] + model.intercept
        return predictions.clip(*model.limits)


class EFS(TreeLearner):
    """An island's state is its kept features. After a round without gain, it starts afresh."""

    def evolve(self, rng: random.Random, state: Any, sample: Sample, stop: Array) -> Found:
        if sample.variables > MOST_INPUTS:
            raise UserError(f"efs takes at most {MOST_INPUTS} inputs. Drop some, or use mrgp.")
        synthesis = _Synthesis(rng, self.settings, sample, as_trees(state or self.starts))
        errors: dict[tuple[Tree, ...], float] = {tuple(synthesis.features): math.inf}
        seen, evaluations = {frozenset(synthesis.features)}, 0
        before = synthesis.unexplained
        for _ in range(generations := sample.affordable(self.settings.generations)):
            if stop[0]:
                break
            evaluations += synthesis.generation()
            if (features := frozenset(synthesis.features)) not in seen:
                seen.add(features)
                predictions = synthesis.held_out_predictions()
                error = self.error(predictions, sample.held_out, sample.spread)
                errors[tuple(synthesis.features)] = error
        first, *_ = errors
        candidates = [first, *sorted(errors, key=errors.__getitem__)[:CANDIDATE_MODELS]]
        is_stuck = synthesis.unexplained > (1 - SMALLEST_GAIN) ** generations * before
        kept = [] if is_stuck else synthesis.features[sample.variables :]
        return Found(kept, candidates, evaluations)

    def importance(self, memory: Memory, rows: Rows, names: Sequence[str]) -> dict[str, float]:
        terms = as_trees(Sum(*memory["models"][0]["sum"]).terms) if memory["models"] else []
        if not terms:
            return {}
        sample = Sample(rows, hold_out=False)
        values = importances(path_of(sample.standardise(sample.outputs(terms)).unit, sample))
        return {
            format_program(expand(terms[i])[0], names): float(values[i] / values.sum())
            for i in np.argsort(-values, kind="stable")
        }
