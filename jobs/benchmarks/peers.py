"""pyoperon and rils-rols on the points and the CPU time that `hybrid` needed: `... peers DIR`.

DIR holds the results of jobs/recovery.toml; seed 0 of every second Feynman equation is used.
"""

import contextlib
import io
import math
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from pyoperon.sklearn import SymbolicRegressor as Operon
from rils_rols.rils_rols import RILSROLSRegressor

from alsr.accuracy import EXACT, relative_errors
from alsr.problems.catalogue import catalogue, problem_set
from alsr.problems.oracle import Formula
from alsr.store.reader import Reader
from jobs.benchmarks.common import show

SYMBOLS = "add,sub,mul,div,constant,variable,square,sqrt,exp,log,sin,cos,tanh,asin"
FLOAT32 = 1e-10  # the most that Operon's precision can be held to


def operon(X, y, seconds):
    model = Operon(
        allowed_symbols=SYMBOLS,
        optimizer_iterations=5,
        max_time=seconds,
        max_evaluations=10**9,
        generations=10**6,
        random_state=0,
    )
    model.fit(np.asfortranarray(X), y)
    return lambda X: model.predict(np.asfortranarray(X))


def rils_rols(X, y, seconds):
    model = RILSROLSRegressor(max_fit_calls=10**9, max_time=seconds, sample_size=1, random_state=0)
    model.fit(X, y)
    return model.predict


def attempt(peer, name, X, y, seconds):
    """Its relative error inside the box, and its CPU seconds. Both take whole seconds only."""
    formula, began = Formula(catalogue()[name].definition), time.process_time()
    fresh = formula.space.uniform(np.random.default_rng(0), 1000)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        predict = peer(X, y, math.ceil(seconds))
        return relative_errors(
            np.asarray(predict(fresh), float), formula(fresh)
        ), time.process_time() - began


def main(folder):
    reader, names = Reader(folder), {problem.name for problem in problem_set("feynman")[::2]}
    reader.scan()
    records = [
        reader.record(cell.setup_id, 0) for cell in reader.manifest().cells if cell.problem in names
    ]
    results = {"hybrid": [(r.validation_error, r.cpu_seconds) for r in records]}
    with ProcessPoolExecutor() as pool:
        for peer in (operon, rils_rols):
            jobs = [
                pool.submit(
                    attempt,
                    peer,
                    r.problem,
                    np.array([q.point for q in r.queries]),
                    np.array([q.response for q in r.queries]),
                    r.cpu_seconds,
                )
                for r in records
            ]
            results[peer.__name__] = [job.result() for job in jobs]
    rows = [["", f"error < {EXACT:g}", f"error < {FLOAT32:g}", "CPU s"]]
    for label, result in results.items():
        errors, seconds = np.array(result).T
        rows.append(
            [label, (errors < EXACT).sum(), (errors < FLOAT32).sum(), f"{seconds.sum():.0f}"]
        )
    show(f"{len(records)} Feynman equations, on the same points", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
