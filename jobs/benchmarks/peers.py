"""pyoperon and rils-rols on the points and the CPU time that `hybrid` needed: `... peers DIR`.

DIR holds the results of jobs/recovery.toml; seed 0 of every second Feynman equation is used.
"""

import math
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from alsr.accuracy import EXACT, relative_errors
from alsr.problems.catalogue import catalogue, problem_set
from alsr.problems.oracle import Formula
from alsr.store.reader import Reader
from jobs.benchmarks.common import show
from jobs.benchmarks.rivals import FLOAT32, TOLERANCES, fresh_processes


def attempt(peer, name, X, y, seconds):
    """Its relative error inside the box, and its CPU seconds. Both take whole seconds only."""
    formula, began = Formula(catalogue()[name].definition), time.process_time()
    fresh = formula.space.uniform(np.random.default_rng(0), 1000)
    with np.errstate(all="ignore"):
        predict = peer(X, y, math.ceil(seconds))
        return relative_errors(predict(fresh), formula(fresh)), time.process_time() - began


def main(folder):
    reader, names = Reader(folder), {problem.name for problem in problem_set("feynman")[::2]}
    reader.scan()
    records = [
        reader.record(cell.setup_id, 0) for cell in reader.manifest().cells if cell.problem in names
    ]
    results = {"hybrid": [(r.validation_error, r.cpu_seconds) for r in records]}
    tasks = [
        (
            r.problem,
            np.array([q.point for q in r.queries]),
            np.array([q.response for q in r.queries]),
            r.cpu_seconds,
        )
        for r in records
    ]
    with fresh_processes() as pool:
        for peer in TOLERANCES:
            results[peer.__name__] = pool.starmap(partial(attempt, peer), tasks, chunksize=1)
    rows = [["", f"error < {EXACT:g}", f"error < {FLOAT32:g}", "CPU s"]]
    for label, result in results.items():
        errors, seconds = np.array(result).T
        rows.append(
            [label, (errors < EXACT).sum(), (errors < FLOAT32).sum(), f"{seconds.sum():.0f}"]
        )
    show(f"{len(records)} Feynman equations, on the same points", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
