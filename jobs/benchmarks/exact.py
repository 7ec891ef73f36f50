"""CPU time to an exact formula, against pyoperon and rils-rols on the same rows."""

import math
import time
from functools import partial

import numpy as np

from alsr import SymbolicRegressor
from alsr.accuracy import relative_errors
from alsr.learners import warm_up
from alsr.problems.catalogue import problem_set
from alsr.problems.oracle import Formula
from jobs.benchmarks import rivals
from jobs.benchmarks.common import Race
from jobs.benchmarks.recovery import ROUNDING

ROWS, SECONDS, TARGET = 200, 10, 10
BUDGETS = [125 * 8**step for step in range(7)]  # in evaluations
HALVINGS = 4  # of the last step
BRIEF = 1  # in seconds: a shorter fit counts with the least of three repeats
PROBLEMS = [*problem_set("feynman")[::2], *problem_set("laws-test")]


def attempt(problem, fit, tolerance):
    """The seconds that `fit` takes, and whether its predictor is right at fresh points."""
    formula, rng = Formula(problem.definition), np.random.default_rng(1)
    X, fresh = (formula.space.uniform(rng, count) for count in (ROWS, 1000))

    def once():
        y, began = formula(X), time.process_time()
        predict = fit(X, y)
        return time.process_time() - began, predict

    seconds, predict = once()
    with np.errstate(all="ignore"):
        is_right = relative_errors(predict(fresh), formula(fresh)) < tolerance
    if is_right and seconds < BRIEF:
        seconds = min(once()[0] for _ in range(3))
    return seconds, is_right


def ours(X, y):
    return SymbolicRegressor(max_seconds=SECONDS, n_jobs=1).fit(X, y).model_.predict


def own_seconds(pool, problem):
    seconds, is_right = pool.apply(attempt, (problem, ours, ROUNDING))
    return seconds if is_right else math.inf


def least_seconds(pool, problem, rival):
    """Neither stops at an exact fit, so this looks for the least budget that gives one."""

    def within(evaluations):
        fit = partial(rival, seconds=SECONDS, evaluations=round(evaluations))
        return pool.apply(attempt, (problem, fit, rivals.TOLERANCES[rival]))

    for enough in BUDGETS:
        least, is_right = within(enough)
        if is_right or least > 0.9 * SECONDS:
            break
    if not is_right:
        return math.inf
    for halving in range(1, HALVINGS + 1):
        seconds, is_right = within(fewer := enough / 8 ** (0.5**halving))
        if is_right:
            least, enough = min(least, seconds), fewer
    return least


def race(problems):
    """For each problem, the seconds of alsr and of each rival; infinite where it fails."""
    warm_up("hybrid")
    with rivals.fresh_processes(1) as pool:
        for problem in problems:
            theirs = [least_seconds(pool, problem, rival) for rival in rivals.TOLERANCES]
            yield own_seconds(pool, problem), *theirs


def measure():
    own, *others = np.transpose(list(race(PROBLEMS)))
    for rival, seconds in zip(rivals.TOLERANCES, others, strict=True):
        (solved,) = np.nonzero(np.isfinite(seconds))
        ratios = seconds[solved] / own[solved]
        middle = solved[np.argsort(ratios)[(len(solved) - 1) // 2]]
        remark = (
            f"it solves {len(solved)} of {len(PROBLEMS)} and alsr {np.isfinite(own).sum()}; "
            f"ratios from {ratios.min():.1f} to {ratios.max():.0f}"
        )
        label = "an exact formula, on the problem of median ratio"
        yield Race(label, own[middle], rival.__name__, seconds[middle], TARGET, remark)
