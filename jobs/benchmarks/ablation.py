"""What each ingredient of `hybrid` buys: the same searches on hard problems without it.

Matching settles most problems at once, so the other ingredients are measured without it.
"""

import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from alsr.active.judge import FormulaJudge
from alsr.gp.islands import IslandThreads
from alsr.learners import describe_learner, make_learner, warm_up
from alsr.learners.settings import INGREDIENTS
from alsr.problems.catalogue import catalogue, problem_set
from alsr.problems.oracle import Formula
from alsr.protocols import Rows
from jobs.benchmarks.common import show
from jobs.benchmarks.recovery import ROUNDING

HARD = (
    *("I.6.2b", "I.8.14", "I.12.11", "I.15.3t", "I.18.4", "I.29.16", "I.30.5", "I.41.16", "I.44.4"),
    *("I.50.26", "II.11.17", "II.35.18", "II.35.21", "III.8.54", "test_4", "test_8", "test_12"),
    *("test_13", "test_14", "test_15", "test_19", "test_20", "ergun", "rlc-impedance"),
    *("damped-oscillation", "hill", "nernst", "van-der-waals"),
)
SEEDS = 3
NOISE = 0.01  # of each response, in the trial of scales


def recover(name, seed, without, points, noise):
    """Whether one round finds the formula, or with noise its structure; and its CPU seconds."""
    warm_up("hybrid")
    formula, rng = Formula(catalogue()[name].definition), np.random.default_rng(seed)
    learner = make_learner(describe_learner("hybrid", {"without": without}), [])
    X = formula.space.uniform(rng, points)
    rows, began = Rows(X, formula(X) * (1 + noise * rng.normal(size=points))), time.process_time()
    memory, _ = learner.search(
        None, rows, lambda island: np.random.default_rng([seed, island]), IslandThreads()
    )
    seconds, judge = (
        time.process_time() - began,
        FormulaJudge(rng, "best", formula.space, formula, noise > 0),
    )
    verdict = judge(learner.models(memory, rows))
    return verdict.solved and (noise > 0 or verdict.error < ROUNDING), seconds


def measure(pool, label, names, seeds, without, points, noise=0.0):
    jobs = [
        pool.submit(recover, name, seed, without, points, noise)
        for name in names
        for seed in range(seeds)
    ]
    solved, seconds = np.sum([job.result() for job in jobs], axis=0)
    return [label, f"{solved:.0f} of {len(jobs)}", f"{seconds:.0f}"]


def main(pool):
    header = ["left out", "recovered", "CPU s"]
    for title, name, problems, size in (
        ("Feynman, 3 exact points", "matching", "feynman", {"seeds": 1, "points": 3}),
        (
            "Laws, 25 points with 1% relative noise",
            "scales",
            "laws-tuning",
            {"seeds": SEEDS, "points": 25, "noise": NOISE},
        ),
    ):
        names = [problem.name for problem in problem_set(problems)]
        rows = [
            measure(pool, label, names, without=w, **size)
            for label, w in (("nothing", []), (name, [name]))
        ]
        show(title, [header, *rows])
    rows = [measure(pool, "nothing", HARD, SEEDS, ["matching"], 25)]
    rows += [measure(pool, name, HARD, SEEDS, ["matching", name], 25) for name in INGREDIENTS[2:]]
    show("Hard problems, 25 exact points, no matching", [header, *rows])


if __name__ == "__main__":
    with ProcessPoolExecutor() as executor:
        main(executor)
