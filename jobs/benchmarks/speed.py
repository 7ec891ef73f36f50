"""The speed table, on one core and with peers side by side: `... speed [PART ...]`.

The parts are generations, evaluator, exact, commands, predict and growth; by default all of them.
"""

import importlib
import os
import sys

from alsr.threads import SINGLE_THREADED

os.environ.update(SINGLE_THREADED)  # before NumPy loads

from jobs.benchmarks.common import show, use_one_core

RACES = ("generations", "evaluator", "exact", "commands", "predict")
PARTS = (*RACES, "growth")


def duration(seconds):
    units = (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))
    unit, size = next((each for each in units if seconds >= each[1]), units[-1])
    return f"{seconds / size:.3g} {unit}"


def row_of(race):
    ratio = race.theirs / race.ours
    return [
        race.label,
        duration(race.ours),
        f"{race.peer or 'allowed'} {duration(race.theirs)}",
        f"{ratio:,.{0 if ratio >= 100 else 1}f}x",
        f"{race.target:,g}x",
        "met" if ratio >= race.target else "MISSED",
        race.remark,
    ]


def main(parts):
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()!r}. Choose from: {', '.join(PARTS)}.")
    use_one_core()
    for part in parts:
        module = importlib.import_module(f"jobs.benchmarks.{part}")
        rows = list(module.measure())
        if part in RACES:
            rows = [["", "alsr", "against", "ratio", "target", "", ""], *map(row_of, rows)]
        show(module.__doc__.strip(), rows)


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
