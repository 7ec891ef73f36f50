"""What learners and samplers know of each other. `X` is always (rows, variables)."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Memory = Any  # what a learner carries from round to round: plain JSON values, None at first
Streams = Callable[[int], np.random.Generator]  # an island's number to its random stream

STARTING_POINTS = 3  # drawn at random, before any search

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


class Rows(NamedTuple):
    """What a learner learns from. All values are finite."""

    X: Array
    y: Array
    weights: Array | None = None  # the inverse of each response's standard error
    tolerance: float = 0.0  # a root mean square error that no model should try to get below

    def take(self, rows: Array) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        return Rows(self.X[rows], self.y[rows], weights, self.tolerance)


class Interrupted(Exception):
    """A search was told to stop before it was done."""


class Threads(Protocol):
    """Where islands run."""

    @property
    def stop(self) -> Array:
        """One uint8 that kernels watch. Another thread sets it to end their work early."""

    def map(self, function: Callable[[_Job], _Result], jobs: Iterable[_Job]) -> list[_Result]:
        """The results in the jobs' order. Raises Interrupted if `stop` is set."""


class Models(Protocol):
    """A learner's current candidates, of which there is at least one."""

    @property
    def best(self) -> int:
        """The index of the one model that the learner names."""

    @property
    def bits(self) -> Array:
        """Each model's description length. One more bit makes a model half as plausible."""

    @property
    def knee(self) -> float:
        """Errors count in proportion to the response where that is larger than this."""

    @property
    def always_has_intercept(self) -> bool:
        """True if each formula ends in a constant term that the learner cannot leave out."""

    def __len__(self) -> int: ...

    def predict(self, X: Array) -> Array:
        """As (models, rows)."""

    def take(self, indices: Sequence[int]) -> "Models": ...

    def structure(self, index: int) -> Sequence[int]:
        """The same for two models that differ only in their constants."""

    def formula(self, index: int, names: Sequence[str]) -> str: ...


class Learner(Protocol):
    """Holds settings only, so that a checkpoint needs nothing but the memory and the data."""

    def search(
        self, memory: Memory, rows: Rows, streams: Streams, threads: Threads
    ) -> tuple[Memory, int]:
        """Run one round. Gives the new memory and the number of candidates scored."""

    def models(self, memory: Memory, rows: Rows) -> Models:
        """The models that `search` left in this memory for this data."""


@runtime_checkable
class RanksFeatures(Protocol):
    """A learner whose model is a weighted sum, and which can tell what matters in it."""

    def importance(self, memory: Memory, rows: Rows, names: Sequence[str]) -> dict[str, float]:
        """Of the best model's features, by formula: shares that add up to 1, largest first."""
