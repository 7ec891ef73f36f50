"""Worker processes on this machine."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from multiprocessing.connection import Pipe, wait
from pathlib import Path
from typing import Self

import alsr
from alsr.execution.messages import Command, Died, Event
from alsr.execution.signals import blocking_stop_signals
from alsr.threads import SINGLE_THREADED

_OF_LAUNCHERS = ("PMI_", "PMIX_", "OMPI_")


class _Process:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.connection, other_end = Pipe()
        descriptor = other_end.fileno()
        # -P keeps the user's own files from shadowing libraries.
        command = [sys.executable, "-P", "-m", "alsr.execution.worker", descriptor, threads]
        # With a launcher's variables, a simulator that uses MPI would try to join our job.
        environment = {n: v for n, v in os.environ.items() if not n.startswith(_OF_LAUNCHERS)}
        environment |= SINGLE_THREADED
        if (home := str(Path(alsr.__file__).parent.parent)) == sys.path[0]:  # not installed
            environment["PYTHONPATH"] = os.pathsep.join([home, *sys.path[1:]])
        # Only its parent stops a worker, so that it can checkpoint first.
        with other_end, blocking_stop_signals():
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                pass_fds=[descriptor],
                env=environment,
            )

    def end(self) -> str:
        """Make sure that it has ended, and say how it did."""
        self.connection.close()
        self.process.kill()
        code = self.process.wait()
        return f"exit status {code}" if code >= 0 else f"signal {-code} ({signal.strsignal(-code)})"


class LocalCrew:
    """Replaces a worker that dies."""

    def __init__(self, layout: Sequence[int]) -> None:
        self._workers = [_Process(threads) for threads in layout]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._workers:
            self._workers.pop().end()

    def send(self, worker: int, command: Command) -> None:
        with contextlib.suppress(OSError):  # `poll` will report the death
            self._workers[worker].connection.send(command)

    def poll(self, timeout: float) -> list[tuple[int, Event]]:
        readable = wait([worker.connection for worker in self._workers], timeout)
        events: list[tuple[int, Event]] = []
        for number, worker in enumerate(self._workers):
            if worker.connection in readable:
                try:
                    events.append((number, worker.connection.recv()))
                except (EOFError, OSError):
                    events.append((number, Died(worker.end())))
                    self._workers[number] = _Process(worker.threads)
        return events
