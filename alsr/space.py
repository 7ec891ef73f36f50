"""The box in which points are chosen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alsr.protocols import Array


@dataclass(frozen=True)
class Variable:
    name: str
    low: float
    high: float
    log: bool = False  # uniform in the logarithm; `low` is then positive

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
        return np.minimum(np.maximum(X, self._ends[0]), self._ends[1])

    def to_unit(self, X: Array) -> Array:
        low, high = self._scaled_ends
        return (self.scaled(X) - low) / (high - low)

    def uniform(self, rng: np.random.Generator, rows: int) -> Array:
        return self.from_unit(rng.random((rows, len(self))))

    def widened(self) -> "Space":
        return Space(tuple(variable.widened() for variable in self.variables))
