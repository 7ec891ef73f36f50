"""Run a campaign's missing trials on whatever this process was launched with."""

import contextlib
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from alsr.execution import machine
from alsr.execution.coordinator import Coordinator
from alsr.execution.cursors import Cursors, SharedCursors
from alsr.execution.journal import Journal
from alsr.execution.local import LocalCrew
from alsr.execution.messages import Crew
from alsr.execution.queue import TrialQueue
from alsr.execution.signals import StopRequest
from alsr.execution.slurm import registry
from alsr.execution.slurm.job import array_folder, array_task
from alsr.manifest import Manifest
from alsr.store import heartbeat
from alsr.store.ledger import Ledger
from alsr.store.writer import Store

Hire = Callable[[int], contextlib.AbstractContextManager[Crew]]  # given the number of trials left
Watcher = Callable[[Ledger, int, int], None]  # given the running trials and the cores


@dataclass(frozen=True)
class Run:
    manifest: Manifest
    store: Store
    batch: str | None = None  # "mpi" or "array", inside one of our batch scripts

    def execute(self, hire: Hire, stop: StopRequest, watch: Watcher) -> None:
        """Until nothing is left for this job or a signal comes."""
        store, folder = self.store, self.store.folder
        job = uuid.uuid4().hex[:16]
        store.begin(self.manifest)
        if self.batch:
            registry.register_self(folder)
        make_cursors: Callable[[int], Cursors] = Cursors
        if self.batch == "array":
            shared = array_folder(folder, self.manifest)
            make_cursors = partial(SharedCursors, folder=shared, task=array_task())
        else:  # a thousand tasks should not each read every file
            heartbeat.clear_dead(folder)
            store.verify()
        queue = TrialQueue(store.ledger(self.manifest), make_cursors)
        if (left := queue.ledger.counts.left) == 0:
            queue.close()
            return

        with contextlib.ExitStack() as stack:
            stack.callback(heartbeat.sign_off, folder, job)
            journal = stack.enter_context(Journal(store, job))
            coordinator = Coordinator(store, queue, journal, stack.enter_context(hire(left)), stop)
            last_beat, last_state = 0.0, (-1, -1)

            def tick() -> None:
                nonlocal last_beat, last_state
                state, age = (coordinator.running, coordinator.cores), time.monotonic() - last_beat
                if age > (heartbeat.BEAT_SECONDS if state == last_state else 0.5):
                    heartbeat.beat(folder, job, *state)
                    last_beat, last_state = time.monotonic(), state
                watch(queue.ledger, *state)

            coordinator.run(tick)


def hire_locally(workers: int | None, threads: int | None) -> Hire:
    return lambda trials: LocalCrew(machine.local_layout(workers, threads, trials))


def prepare(manifest: Manifest, folder: Path) -> None:
    """Put into the results folder what the campaign's workers will read there."""
    if manifest.is_fusion:
        from alsr.fusion.convert import convert_tables  # noqa: PLC0415 - it loads pandas

        convert_tables(manifest, folder)
