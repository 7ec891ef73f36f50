"""An oracle that runs a program for each query: a simulator, or a user's Python function."""

import contextlib
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from alsr.problems.oracle import Answer
from alsr.protocols import Array, Interrupted

POLL_SECONDS = 0.05
TAIL_BYTES = 4096  # of a program's output, only the end is read


def function_command(reference: str) -> list[str]:
    """A process of its own lets a function be timed out, and crash alone."""
    return [sys.executable, "-P", "-m", "alsr.problems.call", reference]


@dataclass(frozen=True)
class CommandOracle:
    """The program gets the point as JSON on its input, and as `{name}` in its arguments.

    The last word that it prints is the response. No shell is involved.
    """

    command: Sequence[str]
    folder: str
    names: Sequence[str]
    timeout: float
    stop: Array

    def __call__(self, point: Array, index: int) -> Answer:
        values = {
            name: int(value) if value.is_integer() and abs(value) < 2**53 else value
            for name, value in zip(self.names, point.tolist(), strict=True)
        }
        arguments = list(self.command)
        for name, value in values.items():
            arguments = [argument.replace(f"{{{name}}}", repr(value)) for argument in arguments]
        with contextlib.ExitStack() as stack:
            given, output, errors = (
                stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)
            )
            given.write(json.dumps(values).encode())
            given.seek(0)
            process = subprocess.Popen(
                arguments,
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=self.folder,
                process_group=0,
            )
            status = self._wait(process)
            if status is None:
                return Answer(math.nan, f"no answer within {self.timeout:g} s")
            if status:
                return Answer(math.nan, f"exit status {status}: {_last_line(errors)}")
            return _read_answer(_last_line(output))

    def _wait(self, process: subprocess.Popen[bytes]) -> int | None:
        deadline = time.monotonic() + self.timeout
        try:
            while time.monotonic() < deadline:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    return process.wait(POLL_SECONDS)
                if self.stop[0]:
                    raise Interrupted
            return None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
    return file.read().decode(errors="replace").strip().rpartition("\n")[2][-300:]


def _read_answer(line: str) -> Answer:
    with contextlib.suppress(ValueError, IndexError):
        if math.isfinite(value := float(line.replace("=", " ").split()[-1])):
            return Answer(value)
    return Answer(math.nan, f"its output does not end in a finite number: {line!r}")
