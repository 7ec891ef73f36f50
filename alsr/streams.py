"""Random streams that depend on what they are for, never on who draws them or when."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from alsr.manifest import digest
from alsr.protocols import Array


class Purpose(IntEnum):
    START = 0
    SEARCH = 1
    SAMPLE = 2
    VALIDATE = 3
    NOISE = 4
    SHARE = 5


@dataclass(frozen=True)
class Seed:
    """The root of a trial's streams. The method is no part of it, so that methods are paired."""

    problem: int  # a hash of the problem's definition
    seed: int

    @staticmethod
    def of_trial(problem: Mapping[str, Any], seed: int) -> "Seed":
        return Seed(int(digest(problem), 16), seed)

    def stream(self, purpose: Purpose, points: int = 0, island: int = 0) -> np.random.Generator:
        """`points`, the number of queries so far, tells the rounds apart."""
        # Two words for each part, so that no two keys run together into one.
        key = np.array([self.problem, self.seed, points, island, purpose], np.uint64)
        return np.random.default_rng(key.view(np.uint32))


def lots(X: Array, salt: int) -> Array:
    """A number in [0, 1) for each row that looks random, and depends on the row's values alone.

    A split by it keeps replicates together, and stays as it is when rows are added or reordered.
    """
    state = np.full(len(X), salt, np.uint64)
    for column in X.T:
        bits = (column + 0.0).view(np.uint64)  # the sum makes -0.0 into 0.0
        for _ in range(2):
            state = (state ^ bits) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(32)
    return (state >> np.uint64(11)) * 2.0**-53
