"""Whatever answers a trial's queries."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from alsr.accuracy import is_constant, root_mean_square
from alsr.errors import UserError
from alsr.programs.evaluate import Batch
from alsr.programs.parse import parse
from alsr.protocols import Array
from alsr.space import Space
from alsr.streams import Purpose, Seed

CHECKED_POINTS = 1000
FEWEST_FINITE = 50
NOISE_POINTS = 10_000


class Answer(NamedTuple):
    value: float  # not finite if the query failed
    failure: str = ""


class Oracle(Protocol):
    def __call__(self, point: Array, index: int) -> Answer:
        """`index` counts the trial's queries from 0."""


class Formula:
    """A problem's true response."""

    def __init__(self, definition: Mapping[str, Any]) -> None:
        self.space = Space.of(definition)
        self._batch = Batch([parse(definition["formula"], self.space.names)])

    def __call__(self, X: Array) -> Array:
        """Not finite where the formula is undefined."""
        return self._batch(X)[0]

    def _sample(self, count: int) -> Array:
        y = self(self.space.uniform(np.random.default_rng(0), count))
        return y[np.isfinite(y)]

    def root_mean_square(self) -> float:
        """Over the box, on points that no seed changes."""
        return root_mean_square(self._sample(NOISE_POINTS))

    def _is_rounding(self) -> bool:
        """True for (a + b) - a - b, whose value is tiny and unrelated at points very close by."""
        X = self.space.uniform(np.random.default_rng(0), CHECKED_POINTS)
        with np.errstate(all="ignore"):
            outputs = np.abs(self._batch.node_outputs(X))
            y, nearby = self(X), self(X * (1 + 1e-13))
            is_tiny = ~(outputs[-1] > 1e-14 * outputs.max(axis=0))
            return bool(
                is_tiny.all() and np.nansum(np.abs(y - nearby)) > 0.1 * np.nansum(np.abs(y))
            )

    def check(self) -> None:
        """Refuse a response from which nothing can be learnt."""
        y = self._sample(CHECKED_POINTS)
        if len(y) < FEWEST_FINITE:
            raise UserError(
                "the response is undefined nearly everywhere in these ranges. Change the ranges."
            )
        if is_constant(y) or self._is_rounding():
            raise UserError(
                "the response is constant in these ranges. Change the formula or the ranges."
            )


@dataclass(frozen=True)
class FormulaOracle:
    formula: Formula
    seed: Seed
    deviation: float  # of the noise

    def __call__(self, point: Array, index: int) -> Answer:
        value = float(self.formula(point[None])[0])
        if self.deviation:
            value += self.deviation * self.seed.stream(Purpose.NOISE, index).normal()
        return Answer(value, "" if np.isfinite(value) else "the formula is undefined here")
