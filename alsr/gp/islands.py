"""Run islands on threads, and account for their CPU time."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from alsr.protocols import Array, Interrupted

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def make_stop_flag() -> Array:
    return np.zeros(1, np.uint8)


@dataclass
class IslandThreads:
    """One trial's use of a pool that other trials may share. With no pool, islands take turns."""

    pool: Executor | None = None
    stop: Array = field(default_factory=make_stop_flag)
    _pool_seconds: float = 0.0

    def map(self, function: Callable[[_Job], _Result], jobs: Iterable[_Job]) -> list[_Result]:
        def timed(job: _Job) -> tuple[_Result, float]:
            start = time.thread_time()
            return function(job), time.thread_time() - start

        if self.pool is None:
            results = [function(job) for job in jobs]
        else:
            outcomes = list(self.pool.map(timed, jobs))
            results = [result for result, _ in outcomes]
            self._pool_seconds += sum(seconds for _, seconds in outcomes)
        if self.stop[0]:
            raise Interrupted
        return results

    def cpu_clock(self) -> float:
        """The CPU seconds of the calling thread and of the islands that it has run."""
        return time.thread_time() + self._pool_seconds


class Stopwatch:
    """A trial's seconds, counted on from those of its earlier runs."""

    def __init__(self, threads: IslandThreads, cpu_seconds: float, wall_seconds: float) -> None:
        self._threads = threads
        self._cpu_origin = threads.cpu_clock() - cpu_seconds
        self._wall_origin = time.monotonic() - wall_seconds

    def add_cpu(self, seconds: float) -> None:
        """Those of another process."""
        self._cpu_origin -= seconds

    def read(self) -> tuple[float, float]:
        """CPU and wall seconds."""
        return self._threads.cpu_clock() - self._cpu_origin, time.monotonic() - self._wall_origin
