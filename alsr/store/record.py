"""All that is known of one trial. A checkpoint and a result are the same kind of record."""

import json
import math
import zlib
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from alsr.manifest import canonical

# A checkpoint is due once the trial has run a quarter longer than at the last one, within these.
MIN_CHECKPOINT_SECONDS, MAX_CHECKPOINT_SECONDS = 2.0, 60.0


class Status(StrEnum):
    """In rising order of precedence, between records that have come equally far."""

    PAUSED = "paused"
    UNSOLVED = "unsolved"
    FAILED = "failed"
    SOLVED = "solved"


CAPS = ("max_points", "max_cpu_seconds")  # the reasons to stop that a higher cap undoes


class Query(NamedTuple):
    point: tuple[float, ...]
    response: float
    failure: str  # why the response is not finite


class Round(NamedTuple):
    """One query, or the starting ones, and the search that followed."""

    points: int
    origin: str
    uncertainty: float
    formula: str
    training_error: float
    validation_error: float
    confident: bool
    evaluations: int
    sampler_seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class Record:
    setup_id: str
    seed: int
    problem: str
    method: str
    setup: str  # JSON
    status: str = Status.PAUSED
    stop_reason: str = ""
    error: str = ""
    formula: str = ""
    validation_error: float = math.nan
    confident: bool = False  # the learner's own claim, whatever the judge says
    evaluations: int = 0
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    attempt: int = 0  # how often a user has asked for a failure to be tried again
    job: str = ""  # the run of alsr that stored this record
    written: float = 0.0  # when, in seconds since 1970
    environment: str = "{}"  # JSON
    queries: tuple[Query, ...] = ()
    rounds: tuple[Round, ...] = ()
    memory: bytes = b""  # the learner's, as compressed JSON

    @property
    def key(self) -> tuple[str, int]:
        """The trial's identity."""
        return self.setup_id, self.seed

    @property
    def points(self) -> int:
        return len(self.queries)

    @property
    def state(self) -> Any:
        """What `packed` made the memory from."""
        return json.loads(zlib.decompress(self.memory)) if self.memory else None

    def failed(self, reason: str, error: str) -> "Record":
        return replace(self, status=Status.FAILED, stop_reason=reason, error=error)


def packed(state: Any) -> bytes:
    return zlib.compress(canonical(state).encode(), 1) if state else b""


class Checkpoint(Protocol):
    def __call__(self, record: Record, wait: bool) -> None:
        """With `wait`, it returns only when the record is on disk."""


def is_checkpoint_due(seconds: float, saved_at: float) -> bool:
    pause = min(max(saved_at / 4, MIN_CHECKPOINT_SECONDS), MAX_CHECKPOINT_SECONDS)
    return seconds > saved_at + pause
