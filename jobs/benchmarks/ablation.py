"""What each ingredient of `hybrid` buys: the same searches on hard problems without it.

Matching settles most problems at once, so the other ingredients are measured without it.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from alsr.accuracy import relative_errors
from alsr.gp.islands import IslandThreads
from alsr.learners import describe_learner, make_learner, warm_up
from alsr.learners.settings import INGREDIENTS
from alsr.problems.catalogue import catalogue, problem_set
from alsr.problems.oracle import Formula
from alsr.protocols import Rows
from jobs.benchmarks.common import show

HARD = (
    *("I.6.2b", "I.8.14", "I.12.11", "I.15.3t", "I.18.4", "I.29.16", "I.30.5", "I.41.16", "I.44.4"),
    *("I.50.26", "II.11.17", "II.35.18", "II.35.21", "III.8.54", "test_4", "test_8", "test_12"),
    *("test_13", "test_14", "test_15", "test_19", "test_20", "ergun", "rlc-impedance"),
    *("damped-oscillation", "hill", "nernst", "van-der-waals"),
)
SEEDS = 6


def recover(name, seed, without, points):
    """Whether one round finds the formula to rounding, and its CPU seconds."""
    warm_up("hybrid")
    formula, rng = Formula(catalogue()[name].definition), np.random.default_rng(seed)
    learner = make_learner(describe_learner("hybrid", {"without": without}), [])
    X, fresh = formula.space.uniform(rng, points), formula.space.uniform(rng, 200)
    rows, began = Rows(X, formula(X)), time.process_time()
    memory, _ = learner.search(
        None, rows, lambda island: np.random.default_rng([seed, island]), IslandThreads()
    )
    predictions = learner.models(memory, rows).predict(fresh)[0]
    return relative_errors(predictions, formula(fresh)) < 1e-24, time.process_time() - began


def measure(pool, label, names, seeds, without, points):
    jobs = [
        pool.submit(recover, name, seed, without, points) for name in names for seed in range(seeds)
    ]
    solved, seconds = np.sum([job.result() for job in jobs], axis=0)
    return [label, f"{solved:.0f} of {len(jobs)}", f"{seconds:.0f}"]


if __name__ == "__main__":
    header, feynman = ["left out", "recovered", "CPU s"], [p.name for p in problem_set("feynman")]
    with ProcessPoolExecutor() as pool:
        if not sys.argv[1:]:
            rows = [
                measure(pool, " ".join(w) or "nothing", feynman, 1, w, 3)
                for w in ([], ["matching"])
            ]
            show("The Feynman equations, one round on 3 points", [header, *rows])
        rows = [
            measure(
                pool,
                name or "nothing",
                HARD,
                SEEDS,
                ["matching", *filter(None, name.split(","))],
                25,
            )
            for name in ["", *(sys.argv[1:] or INGREDIENTS[1:])]
        ]
        show("Hard problems, one round on 25 points", [header, *rows])
