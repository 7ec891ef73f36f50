"""What learners and samplers know of each other. `X` is always (rows, variables)."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Memory = Any  # what a learner carries from round to round: plain JSON values, None at first
Streams = Callable[[int], np.random.Generator]  # an island's number to its random stream

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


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

    def __len__(self) -> int: ...

    def predict(self, X: Array) -> Array:
        """As (models, rows)."""

    def take(self, indices: Sequence[int]) -> "Models": ...

    def formula(self, index: int, names: Sequence[str]) -> str: ...


class Learner(Protocol):
    """Holds settings only, so that a checkpoint needs nothing but the memory and the data."""

    def search(
        self, memory: Memory, X: Array, y: Array, streams: Streams, threads: Threads
    ) -> tuple[Memory, int]:
        """Run one round. Gives the new memory and the number of candidates scored."""

    def models(self, memory: Memory, X: Array, y: Array) -> Models:
        """The models that `search` left in this memory for this data."""
