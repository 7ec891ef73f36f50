"""The generation loop against stackgp's, over whole Table 1 rounds."""

import time

import numpy as np
import StackGP as stackgp

from alsr.gp.generation import Tally
from alsr.gp.genome import from_lists
from alsr.gp.islands import IslandThreads
from alsr.learners import describe_learner, make_learner, warm_up
from alsr.problems.catalogue import catalogue
from alsr.problems.oracle import Formula
from jobs.benchmarks.common import Race

PROBLEMS = ("I.6.2", "I.11.19", "I.13.12", "I.40.1")
TARGETS = {10: 1000, 30: 1000, 100: 500, 1000: 100}  # by rows
PEER_GENERATIONS = 25


def run_peer(X, y):
    """The candidates that stackgp scores, and its CPU seconds."""
    scored = 0

    def fitness(*arguments):
        nonlocal scored
        scored += 1
        return stackgp.fitness(*arguments)

    operators = [each for each in stackgp.allOps() if each is not stackgp.neg]  # the paper's 16
    metrics = [fitness, stackgp.stackGPModelComplexity]
    began = time.process_time()
    stackgp.evolve(X.T, y, PEER_GENERATIONS, operators, modelEvaluationMetrics=metrics, align=False)
    return np.array([scored, time.process_time() - began])


def measure():
    learner, rng = make_learner(describe_learner("stackgp", {}), []), np.random.default_rng(0)
    warm_up("stackgp")
    for rows, target in TARGETS.items():
        tally, seconds, peer = 0, 0.0, 0
        for name in PROBLEMS:
            formula = Formula(catalogue()[name].definition)
            X = formula.space.uniform(rng, rows)
            began = time.process_time()
            islands = learner.run_islands(
                from_lists([]), X, formula(X), np.random.default_rng, IslandThreads()
            )
            seconds += time.process_time() - began
            tally += sum(island.tally for island, _ in islands)
            peer += run_peer(X, formula(X))
        proposed, scored, valid, nodes = (tally[each] for each in Tally)
        remark = (
            f"{scored / proposed:.0%} distinct, {valid / scored:.0%} valid, "
            f"{nodes / scored:.1f} nodes, {seconds / len(PROBLEMS):.2f} s a round"
        )
        label = f"a candidate, {rows:,} rows"
        yield Race(label, seconds / scored, "stackgp", peer[1] / peer[0], target, remark)
