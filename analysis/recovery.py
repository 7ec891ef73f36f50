"""Beside the judge's numeric verdict, whether each formula is symbolically the true one."""

import logging
import signal
from collections.abc import Mapping
from typing import Any

import joblib
import numpy as np
import pandas as pd
from alsr_analysis.results import Results

from alsr.protocols import Rows
from alsr.space import Space
from alsr.store.record import Status

SECONDS = 5.0
REMINDER_SECONDS = 0.1  # a library's bare `except` may swallow the first call to stop
CLEARLY_WRONG = 1e-10  # a validation error that no rounding explains
REFIT_POINTS = 1000
_log = logging.getLogger("alsr.analysis")


class _OutOfTime(BaseException):
    """Not an Exception, which SymPy would catch."""


def check_recovery(results: Results, seconds: float = SECONDS) -> pd.DataFrame:
    """The ended trials of problems with a known formula, and a column `symbolic`.

    It is "same", "different", or "undecided" if `seconds` of CPU time bring no proof of either.
    """
    trials = results.trials
    known = results.problems["problem"][results.problems["formula"] != ""]
    trials = trials[
        trials["status"].isin([Status.SOLVED, Status.UNSOLVED])
        & trials["problem"].isin(known)
        & (trials["formula"] != "")
    ]
    is_wrong = (trials["status"] == Status.UNSOLVED) & (trials["validation_error"] > CLEARLY_WRONG)
    keys = ["problem", "method", "formula"]
    open_cases = trials.loc[~is_wrong, keys].drop_duplicates()
    if len(open_cases) > 200:
        _log.info("Checking %d formulas symbolically. --no-symbolic skips this.", len(open_cases))
    # Always in other processes, since only a main thread can be timed out.
    verdicts = joblib.Parallel(max(joblib.cpu_count(), 2))(
        joblib.delayed(_check)(formula, results.cells[problem, method].setup, seconds)
        for problem, method, formula in open_cases.to_numpy()
    )
    table = trials[["problem", "method", "seed", "status", "formula"]]
    table = table.merge(open_cases.assign(symbolic=verdicts), "left", keys)
    return table.assign(symbolic=table["symbolic"].astype(object).fillna("different"))


def _check(formula: str, setup: Mapping[str, Any], seconds: float) -> str:
    from alsr_analysis.equivalence import UNDECIDED, compare  # noqa: PLC0415 - SymPy is slow

    def give_up(*_: object) -> None:
        raise _OutOfTime

    problem = setup["problem"]
    if setup["noise"] or problem["oracle"]:
        formula = _without_noise(formula, problem)
    signal.signal(signal.SIGPROF, give_up)
    try:
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds, REMINDER_SECONDS)
            return compare(formula, problem["formula"], Space.of(problem))
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except (_OutOfTime, Exception):  # noqa: BLE001 - SymPy fails in many ways on odd formulas
        signal.setitimer(signal.ITIMER_PROF, 0)  # a reminder may have cut the `finally` short
        return UNDECIDED


def _without_noise(formula: str, problem: Mapping[str, Any]) -> str:
    """Noisy answers give no exact constants, so like the judge, this fits them to clean ones."""
    from alsr.active.structure import refitted  # noqa: PLC0415 - these load kernels
    from alsr.problems.oracle import Formula  # noqa: PLC0415

    space = Space.of(problem)
    X = space.uniform(np.random.default_rng(0), REFIT_POINTS)
    y = Formula(problem)(X)
    clean = Rows(X, y).take(np.isfinite(y))
    models = refitted(formula, space.names, clean, excuse_intercept=True)
    return models.formula(0, space.names) if models else formula
