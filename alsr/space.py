"""The box in which points are chosen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from alsr.protocols import Array


@dataclass(frozen=True)
class Variable:
    name: str
    low: float
    high: float
    log: bool = False  # uniform in the logarithm; `low` is then positive
    step: float | None = None  # only low, low + step and so on are allowed

    def on_grid(self, values: Array, unit: Array) -> Array:
        """Allowed values for these, which lie at `unit` of the range. All are equally likely."""
        step = self.step or 1.0
        last = math.floor((self.high - self.low) / step + 1e-9)
        steps = np.round((values - self.low) / step) if self.log else np.floor(unit * (last + 1))
        # Rounded, so that three steps of 0.1 are 0.3.
        digits = 12 - math.floor(math.log10(max(abs(self.low), abs(self.high))))
        return np.round(self.low + step * np.clip(steps, 0, last), max(digits, 0))

    def widened(self) -> "Variable":
        """About twice as wide, without crossing zero: an end stops halfway there."""
        if self.log:
            factor = (self.high / self.low) ** 0.5
            return Variable(self.name, self.low / factor, self.high * factor, log=True)
        margin = (self.high - self.low) / 2
        low, high = self.low - margin, self.high + margin
        if self.low >= 0:
            low = max(low, self.low / 2)
        if self.high <= 0:
            high = min(high, self.high / 2)
        return Variable(self.name, low, high)


@dataclass(frozen=True)
class Space:
    """Samplers work in the unit cube, which this maps to the variables' ranges."""

    variables: tuple[Variable, ...]

    @staticmethod
    def of(problem: Mapping[str, Any]) -> "Space":
        """From the problem's part of a setup."""
        return Space(tuple(Variable(**variable) for variable in problem["variables"]))

    @staticmethod
    def around(names: Sequence[str], X: Array) -> "Space":
        """The smallest box that holds these rows, with some width even where they have none."""
        ends = zip(names, X.min(axis=0).tolist(), X.max(axis=0).tolist(), strict=True)
        return Space(
            tuple(
                Variable(name, low, high if high > low else low + abs(low) + 1)
                for name, low, high in ends
            )
        )

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    def __len__(self) -> int:
        return len(self.variables)

    @cached_property
    def _log(self) -> Array:
        return np.array([variable.log for variable in self.variables])

    @cached_property
    def _ends(self) -> Array:
        """The lowest and the highest corner, as (2, variables)."""
        return np.array([(variable.low, variable.high) for variable in self.variables], float).T

    @cached_property
    def _scaled_ends(self) -> Array:
        return self.scaled(self._ends)

    def scaled(self, X: Array) -> Array:
        """X with its logarithmic columns replaced by their logarithms."""
        return np.log(X, out=np.array(X, float), where=self._log)

    def from_unit(self, unit: Array) -> Array:
        low, high = self._scaled_ends
        X = low * (1 - unit) + high * unit
        np.exp(X, out=X, where=self._log)
        X = np.minimum(np.maximum(X, self._ends[0]), self._ends[1])
        for column, variable in enumerate(self.variables):
            if variable.step:
                X[..., column] = variable.on_grid(X[..., column], unit[..., column])
        return X

    def to_unit(self, X: Array) -> Array:
        low, high = self._scaled_ends
        return (self.scaled(X) - low) / (high - low)

    def plain(self, point: Array) -> list[float]:
        """As Python numbers: integers where a variable takes only whole values."""
        pairs = zip(self.variables, point.tolist(), strict=True)
        return [int(x) if v.step and v.step % 1 == x % 1 == 0 else x for v, x in pairs]

    def uniform(self, rng: np.random.Generator, rows: int) -> Array:
        return self.from_unit(rng.random((rows, len(self))))

    def widened(self) -> "Space":
        return Space(tuple(variable.widened() for variable in self.variables))
