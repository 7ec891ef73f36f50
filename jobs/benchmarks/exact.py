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
PROBLEMS = [*problem_set("feynman")[::2], *problem_set("laws-test")]


class Task:
    def __init__(self, problem):
        self.formula, rng = Formula(problem.definition), np.random.default_rng(1)
        self.X, self.fresh = (self.formula.space.uniform(rng, count) for count in (ROWS, 1000))

    def attempt(self, fit, tolerance):
        """The seconds that `fit` takes, and whether its predictor is right at fresh points."""
        y, began = self.formula(self.X), time.process_time()
        predict = fit(self.X, y)
        seconds = time.process_time() - began
        with np.errstate(all="ignore"):
            return seconds, relative_errors(
                predict(self.fresh), self.formula(self.fresh)
            ) < tolerance


def ours(X, y):
    return SymbolicRegressor(max_seconds=SECONDS, n_jobs=1).fit(X, y).model_.predict


def own_seconds(task):
    """The least of three runs, as a rival's is the least of several."""
    seconds, is_right = task.attempt(ours, ROUNDING)
    return (
        min(seconds, *(task.attempt(ours, ROUNDING)[0] for _ in range(2))) if is_right else math.inf
    )


def least_seconds(task, rival):
    """Neither stops at an exact fit, so this looks for the least budget that gives one."""

    def within(evaluations):
        fit = partial(rival, seconds=SECONDS, evaluations=round(evaluations))
        return task.attempt(fit, rivals.TOLERANCES[rival])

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


def measure():
    warm_up("hybrid")
    tasks = list(map(Task, PROBLEMS))
    own, *others = np.transpose(
        [[own_seconds(t), *(least_seconds(t, rival) for rival in rivals.TOLERANCES)] for t in tasks]
    )
    for rival, seconds in zip(rivals.TOLERANCES, others, strict=True):
        (solved,) = np.nonzero(np.isfinite(seconds))
        ratios = seconds[solved] / own[solved]
        middle = solved[np.argsort(ratios)[(len(solved) - 1) // 2]]
        remark = (
            f"it solves {len(solved)} of {len(tasks)} and alsr {np.isfinite(own).sum()}; "
            f"ratios from {ratios.min():.1f} to {ratios.max():.0f}"
        )
        label = "an exact formula, on the problem of median ratio"
        yield Race(label, own[middle], rival.__name__, seconds[middle], TARGET, remark)
