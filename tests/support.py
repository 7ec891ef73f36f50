"""Run alsr as users do, and read its results with plain h5py."""

import contextlib
import csv
import io
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import sympy

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"
BIN = Path(sys.executable).parent
QUICK = {"learner": "stackgp", "settings": {"population": 60, "generations": 15}}


def toml_value(value):
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{json.dumps(k)} = {toml_value(v)}" for k, v in value.items()) + " }"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return json.dumps(value)


def wait_until(condition, seconds=60, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{what} did not come about in {seconds} s"
        time.sleep(0.05)
    return result


def by_sympy(formula, names, X):
    """A formula's values, by a reader that is not ours."""
    symbols = sympy.symbols(list(names))
    expression = sympy.parse_expr(formula, dict(zip(names, symbols, strict=True)))
    with np.errstate(all="ignore"):
        return np.broadcast_to(sympy.lambdify(symbols, expression, "scipy")(*X.T), len(X))


class Workspace:
    def __init__(self, folder, prefix=()):
        self.folder, self.prefix = folder, list(prefix)
        self.environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, text):
        (self / name).write_text(text, encoding="utf-8")
        return self / name

    def table(self, name, header, *columns):
        np.savetxt(self / name, np.column_stack(columns), delimiter=",", header=header, comments="")

    def campaign(self, name="campaign.toml", **keys):
        document = {**QUICK, "methods": ["uniform"], **keys}
        return self.write(name, "".join(f"{k} = {toml_value(v)}\n" for k, v in document.items()))

    def call(self, *command, status=0, **options):
        done = subprocess.run(
            [*self.prefix, *map(str, command)],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=400,
            check=False,
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def alsr(self, *arguments, **options):
        return self.call(BIN / "alsr", *arguments, **options)

    def json(self, *arguments):
        return json.loads(self.alsr(*arguments, "--json").stdout)

    @contextlib.contextmanager
    def started(self, *command):
        """In a process group of its own, which is gone when the block ends."""
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, 9)
            process.communicate()

    def export(self, out="out", *options):
        return list(
            csv.DictReader(io.StringIO(self.alsr("export", out, "--csv", "-", *options).stdout))
        )

    def stored_points(self, out="out"):
        """Of all trials, finished or not."""
        from alsr.store.reader import Reader  # noqa: PLC0415

        return int(Reader(self / out).scan().columns["points"].sum())

    def courses(self, out="out"):
        """All that a seed decides of each current trial in results.h5."""
        with h5py.File(self / out / "results.h5") as file:
            trials = {name: column[()] for name, column in file["trials"].items()}

            def part(column, start, length, row):
                return file[column][trials[start][row] :][: trials[length][row]].tolist()

            return {
                (
                    trials["problem"][row].decode(),
                    trials["method"][row].decode(),
                    trials["seed"][row],
                ): (
                    trials["status"][row],
                    trials["evaluations"][row],
                    part("inputs/value", "first_input", "inputs", row),
                    list(map(repr, part("queries/response", "first_query", "points", row))),
                    part("rounds/formula", "first_round", "rounds", row),
                )
                for row in np.flatnonzero(trials["current"])
            }
