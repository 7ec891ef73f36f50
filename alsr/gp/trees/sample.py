"""Rows on which trees are evaluated, and their outputs as standardised columns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alsr.accuracy import is_constant
from alsr.gp.trees.primitives import Tree, expand
from alsr.programs.evaluate import Tracer
from alsr.protocols import Array, Rows
from alsr.streams import lots

HELD_OUT_SHARE = 0.2
FEWEST_HELD_OUT = 4
FULL_ROUND_ROWS = 2000
MOST_NODES = 1000  # of a tree's program: nested divisors double it
# A few rows are evaluated again, nudged by this share of each input's spread. An output that then
# moves a million times as much is rounding noise, which no other evaluator would reproduce.
PROBES, NUDGE, LARGEST_RESPONSE = 32, 1e-10, 1e-4
SMALLEST_SPREAD = 1e-9  # of an output's mean; less is a constant
LARGEST_SPREAD = 1e100


class Columns(NamedTuple):
    """Outputs on the training rows. One that is constant, erratic or not finite is all zeros."""

    unit: Array  # (outputs, rows), centred and of length 1
    means: Array
    spreads: Array  # infinite for those left out

    @property
    def is_usable(self) -> Array:
        return self.spreads < np.inf


class Sample:
    """An array of outputs has a column for each training row, held-out row and probe, in turn."""

    def __init__(self, rows: Rows, hold_out: bool) -> None:
        """Too few rows for a split serve as both training and held-out rows."""
        is_held = lots(rows.X, salt=1) < HELD_OUT_SHARE * hold_out
        is_enough = FEWEST_HELD_OUT <= is_held.sum() <= len(is_held) / 2
        if not is_enough or is_constant(rows.y[is_held]) or is_constant(rows.y[~is_held]):
            is_held[:] = False
        self.is_split = bool(is_held.any())
        self.training = rows.take(~is_held)
        self.held_out = rows.take(is_held) if self.is_split else self.training
        X, y, weights, _ = self.training
        self.rows, self.variables = X.shape
        self._probes = min(PROBES, self.rows)
        signs = np.random.default_rng(0).choice([-1, 1], X[: self._probes].shape)
        nudged = X[: self._probes] + NUDGE * X.std(axis=0) * signs * (X[: self._probes] != 0)
        self._tracer = Tracer(np.vstack([X, rows.X[is_held], nudged]), MOST_NODES)
        self._held = slice(self.rows, len(rows.y)) if self.is_split else slice(self.rows)
        scales = np.ones(self.rows) if weights is None else weights / weights.max()
        self._scales = scales / np.linalg.norm(scales)
        self._shares = np.square(self._scales)
        self.mean = float(self._shares @ y)
        size = np.abs(y).max() or 1.0  # so that no square overflows
        self.spread = float(size * np.linalg.norm(self._scales * (y - self.mean) / size)) or 1.0
        self.target = self._scales * (y - self.mean) / self.spread

    def affordable(self, generations: int) -> int:
        """Fewer for many rows, so that a round stays short and a deadline can be kept."""
        return math.ceil(generations * min(FULL_ROUND_ROWS / self.rows, 1))

    def trace(self, tree: Tree, nodes: Sequence[int]) -> Array:
        """The outputs of these nodes. Raises OverflowError if the tree's program is too long."""
        program, places = expand(tree, MOST_NODES)
        return self._tracer(program, [places[node] for node in nodes])

    def outputs(self, trees: Sequence[Tree]) -> Array:
        return np.vstack([self.trace(tree, [len(tree) - 1]) for tree in trees])

    def on_held_out(self, outputs: Array) -> Array:
        return outputs[..., self._held]

    def residuals(self, predictions: Array) -> Array:
        """On the training rows: weighted, and in units of the response's spread."""
        errors = (predictions[: self.rows] - self.training.y) / self.spread
        return errors * self._scales * np.sqrt(self.rows)

    def standardise(self, outputs: Array) -> Columns:
        with np.errstate(all="ignore"):
            means = outputs[:, : self.rows] @ self._shares
            unit = outputs[:, : self.rows] - means[:, None]
            unit *= self._scales
            spreads = np.sqrt(np.einsum("ij,ij->i", unit, unit))
            moves = np.abs(outputs[:, -self._probes :] - outputs[:, : self._probes]).max(axis=1)
            least = np.maximum(SMALLEST_SPREAD * np.abs(means), moves / LARGEST_RESPONSE)
            is_usable = (least < spreads) & (spreads < LARGEST_SPREAD)
            is_usable &= np.isfinite(self.on_held_out(outputs).sum(axis=1))
        unit[~is_usable], means[~is_usable], spreads[~is_usable] = 0, 0, np.inf
        unit *= 1 / spreads[:, None]
        return Columns(unit, means, spreads)
