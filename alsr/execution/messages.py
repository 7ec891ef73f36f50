"""What the coordinator and its workers tell each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from alsr.manifest import Cell
from alsr.store.record import Record


@dataclass(frozen=True)
class Task:
    """Continue this trial."""

    cell: Cell
    start: Record
    folder: Path  # the results folder, which also holds a fusion campaign's tables


@dataclass(frozen=True)
class Pause:
    """Hand back every running trial as of its last whole round."""


@dataclass(frozen=True)
class Stored:
    """This trial's urgent checkpoint is on disk."""

    key: tuple[str, int]


@dataclass(frozen=True)
class Ready:
    """A worker has started, or started again."""

    threads: int
    slots: int  # how many trials it runs at once


@dataclass(frozen=True)
class Checkpoint:
    record: Record
    is_urgent: bool  # the trial waits for `Stored`


@dataclass(frozen=True)
class Finished:
    """The worker no longer runs this trial, which may only be paused."""

    record: Record


@dataclass(frozen=True)
class Died:
    """A worker's process has ended, and another is starting."""

    reason: str


@dataclass(frozen=True)
class Signalled:
    """Another rank was told to stop."""

    number: int


Command = Task | Pause | Stored
Event = Ready | Checkpoint | Finished | Died | Signalled


class Crew(Protocol):
    """A back end's workers, by number."""

    def send(self, worker: int, command: Command) -> None: ...

    def poll(self, timeout: float) -> list[tuple[int, Event]]:
        """Wait, without using a core, for up to `timeout` seconds or the first events."""
