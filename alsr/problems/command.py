"""An oracle that runs a program for each query: a simulator, or a user's Python function."""

import contextlib
import json
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from alsr.problems.oracle import Answer
from alsr.processes import run_program
from alsr.protocols import Array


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
        outcome = run_program(arguments, self.folder, self.timeout, self.stop, json.dumps(values))
        if outcome.status is None:
            return Answer(math.nan, f"no answer within {self.timeout:g} s")
        return Answer(math.nan, outcome.failure) if outcome.status else _read_answer(outcome.output)


def _read_answer(line: str) -> Answer:
    with contextlib.suppress(ValueError, IndexError):
        if math.isfinite(value := float(line.replace("=", " ").split()[-1])):
            return Answer(value)
    return Answer(math.nan, f"its output does not end in a finite number: {line!r}")
