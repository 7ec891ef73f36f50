"""What a sampler is given, and what it gives back."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from alsr.active.domain import Domain, Draw
from alsr.protocols import Array, Models
from alsr.space import Space


@dataclass(frozen=True)
class Situation:
    domain: Domain
    asked: Array  # every point so far, those without an answer included
    X: Array  # the answered ones
    y: Array
    models: Models
    lasting_seed: int  # the same in every round

    @property
    def space(self) -> Space:
        return self.domain.space

    def is_new(self, point: Array) -> bool:
        """False only for a point that repeats an earlier one in all coordinates."""
        return not (self.asked == point).all(axis=1).any()

    def candidates(self, rng: np.random.Generator, count: int, draw: Draw | None = None) -> Array:
        """New, allowed points in random order, as (rows, variables)."""
        return self.domain.candidates(rng, self.asked, count, draw)


@dataclass(frozen=True)
class Proposal:
    point: Array
    origin: str  # how it was found; docs/results.md lists the values
    uncertainty: float = math.nan


Sampler = Callable[[np.random.Generator, Situation], Proposal]
