"""Run another program under a time limit. No shell is involved."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from typing import IO, NamedTuple

from alsr.protocols import Array, Interrupted

FIRST_POLL_SECONDS, POLL_SECONDS = 0.0005, 0.05
TAIL_BYTES = 4096  # of a program's output, only the end is read


class Outcome(NamedTuple):
    status: int | None  # None if it ran out of time; negative for a signal
    output: str  # the last line of each stream
    errors: str
    cpu_seconds: float

    @property
    def failure(self) -> str:
        return f"exit status {self.status}: {self.errors}"


def run_program(
    arguments: Sequence[str], folder: str, timeout: float, stop: Array, given: str = ""
) -> Outcome:
    """`given` is its input. If `stop` gets set, this ends it and raises Interrupted."""
    with contextlib.ExitStack() as stack:
        input_, output, errors = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        input_.write(given.encode())
        input_.seek(0)
        process = subprocess.Popen(
            arguments, stdin=input_, stdout=output, stderr=errors, cwd=folder, process_group=0
        )
        deadline, pause, is_killed = time.monotonic() + timeout, FIRST_POLL_SECONDS, False
        # Unlike Popen.wait, wait4 tells the CPU time.
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if stop[0] or time.monotonic() > deadline:
                os.killpg(process.pid, signal.SIGKILL)
                is_killed = True
            time.sleep(pause := min(2 * pause, POLL_SECONDS))
        _, code, usage = ended
        process.returncode = os.waitstatus_to_exitcode(code)
        if is_killed and stop[0]:
            raise Interrupted
        status = None if is_killed else process.returncode
        seconds = usage.ru_utime + usage.ru_stime
        return Outcome(status, _last_line(output), _last_line(errors), seconds)


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
    return file.read().decode(errors="replace").strip().rpartition("\n")[2][-300:]
