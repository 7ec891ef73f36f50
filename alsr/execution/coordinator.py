"""Hand out trials on demand, and store what comes back. Every back end runs this loop."""

import dataclasses
import logging
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from alsr.errors import UserError
from alsr.execution.journal import Journal
from alsr.execution.messages import (
    Checkpoint,
    Crew,
    Died,
    Event,
    Finished,
    Pause,
    Ready,
    Signalled,
    Stored,
    Task,
)
from alsr.execution.queue import TrialQueue
from alsr.execution.signals import StopRequest
from alsr.manifest import canonical
from alsr.store.record import Record, Status
from alsr.store.writer import Store

TICK_SECONDS = 0.2
GRACE_SECONDS = 4.0  # for workers to hand back their trials after a signal
MAX_DEATHS = 3
RESCAN_SECONDS = 10.0
RESCAN_COST_SHARE = 0.01

_Key = tuple[str, int]
_log = logging.getLogger(__name__)


@dataclass
class _Worker:
    threads: int = 0
    slots: int = 0  # 0 until it is ready
    running: dict[_Key, Task] = field(default_factory=dict)
    # Trials that were running when it died. Each goes on alone, so that only the guilty is blamed.
    suspects: deque[Task] = field(default_factory=deque)
    is_testing: bool = False
    failed_starts: int = 0


class Coordinator:
    def __init__(
        self, store: Store, queue: TrialQueue, journal: Journal, crew: Crew, stop: StopRequest
    ) -> None:
        self.store, self.queue, self.journal, self.crew, self.stop = (
            store,
            queue,
            journal,
            crew,
            stop,
        )
        self._workers: dict[int, _Worker] = {}
        self._busy: set[_Key] = set()
        self._deaths: Counter[_Key] = Counter()
        self._is_drained = False
        self._rescan_due = time.monotonic() + RESCAN_SECONDS

    @property
    def running(self) -> int:
        return len(self._busy)

    @property
    def cores(self) -> int:
        return sum(worker.threads for worker in self._workers.values())

    def run(self, tick: Callable[[], None]) -> None:
        """Until the queue is empty or a signal comes. `tick` is called a few times a second."""
        next_tick = 0.0
        while not self.stop.number and not (self._is_drained and not self._busy):
            for number in self._receive():
                self._feed(number)
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + TICK_SECONDS
                self._rescan_if_due()
                tick()
        if self.stop.number:
            self._pause()
        self._commit()
        if not self.stop.number:
            self.queue.close()

    def _pause(self) -> None:
        for number, worker in self._workers.items():
            if worker.running:
                self.crew.send(number, Pause())
        deadline = time.monotonic() + GRACE_SECONDS
        while any(w.running for w in self._workers.values()) and time.monotonic() < deadline:
            self._receive()

    def _receive(self) -> set[int]:
        """Deal with the next events; give the workers that they came from."""
        if self.journal.is_due:
            self._commit()
        events = self.crew.poll(TICK_SECONDS)
        for number, event in events:
            self._handle(self._workers.setdefault(number, _Worker()), event)
        urgent = [(n, e.record) for n, e in events if isinstance(e, Checkpoint) and e.is_urgent]
        if urgent:
            self._commit()
        for number, record in urgent:
            if record.key in self._workers[number].running:
                self.crew.send(number, Stored(record.key))
        return {number for number, _ in events}

    def _commit(self) -> None:
        self.journal.commit()
        self.queue.settle()

    def _rescan_if_due(self) -> None:
        if (began := time.monotonic()) >= self._rescan_due:
            self._commit()
            self.queue.refresh(self.store.ledger(self.queue.ledger.manifest))
            cost = time.monotonic() - began
            self._rescan_due = began + max(RESCAN_SECONDS, cost / RESCAN_COST_SHARE)

    def _handle(self, worker: _Worker, event: Event) -> None:
        match event:
            case Ready(threads, slots):
                worker.threads, worker.slots, worker.failed_starts = threads, slots, 0
            case Checkpoint(record):
                task = worker.running[record.key]
                worker.running[record.key] = dataclasses.replace(task, start=record)
                self._deaths.pop(record.key, None)
                self._keep(record)
            case Finished(record):
                start = worker.running.pop(record.key).start
                worker.is_testing = False
                if record.status != Status.PAUSED or len(record.rounds) > len(start.rounds):
                    self._keep(record)
                self._release(record)
            case Died(reason):
                self._bury(worker, reason)
            case Signalled(number):
                self.stop.set(number)

    def _keep(self, record: Record) -> None:
        self.journal.add(record)
        self.queue.update(record)
        if record.status == Status.FAILED:
            trial = f"{record.problem}, {record.method}, seed {record.seed}"
            _log.warning("Failed: %s: %s", trial, record.error)

    def _release(self, record: Record) -> None:
        self._busy.discard(record.key)
        self._deaths.pop(record.key, None)

    def _bury(self, worker: _Worker, reason: str) -> None:
        worker.failed_starts += worker.slots == 0
        if worker.failed_starts >= MAX_DEATHS:
            raise UserError(
                f"a worker process keeps ending at its start, by {reason}. "
                "Check the memory limit and any message above."
            )
        tasks = list(worker.running.values())
        worker.slots, worker.running, worker.is_testing = 0, {}, False
        if len(tasks) == 1:
            record = tasks[0].start
            self._deaths[record.key] += 1
            if self._deaths[record.key] >= MAX_DEATHS:
                error = f"its process ended {MAX_DEATHS} times in a row, last by {reason}"
                self._keep(record.failed("crashed", error))
                self._release(record)
                return
        worker.suspects.extendleft(tasks)

    def _feed(self, number: int) -> None:
        worker = self._workers[number]
        while len(worker.running) < worker.slots and not (worker.is_testing or self.stop.number):
            worker.is_testing = bool(worker.suspects)
            task = worker.suspects.popleft() if worker.suspects else self._next_task()
            if task is None:
                return
            worker.running[task.start.key] = task
            self.crew.send(number, task)

    def _next_task(self) -> Task | None:
        manifest = self.queue.ledger.manifest
        while trial := self.queue.take():
            cell, seed = manifest.cells[trial[0]], manifest.seeds[trial[1]]
            if (cell.setup_id, seed) not in self._busy:
                self._busy.add((cell.setup_id, seed))
                stored = self.store.record(cell.setup_id, seed)
                fresh = Record(
                    cell.setup_id, seed, cell.problem, cell.method, canonical(cell.setup)
                )
                return Task(
                    self.queue.ledger.widest(cell), stored or fresh, self.store.folder.absolute()
                )
        self._is_drained = True
        return None
