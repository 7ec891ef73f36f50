"""The default learner against pyoperon on three public data sets: `... data_sets FOLDER`.

FOLDER holds the files named in uci.py. Each learner has one core, and alsr half of pyoperon's time.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from pyoperon.sklearn import SymbolicRegressor as Operon

from alsr import SymbolicRegressor
from alsr.learners import warm_up
from jobs.benchmarks.common import show
from jobs.benchmarks.uci import DATA_SETS, split_of

SYMBOLS = "add,sub,mul,div,constant,variable,square,sqrt,exp,log,sin,cos"
OPERON_LENGTH = 50
SEEDS = 3


def compare(path, target, ignored, seed):
    """Test R2, CPU seconds and size: pyoperon's, then ours."""
    X, y, train, test = split_of(path, target, ignored)
    warm_up("hybrid")

    def measure(estimator):
        began = time.process_time()
        estimator.fit(np.asfortranarray(X[train]), y[train])
        return estimator.score(np.asfortranarray(X[test]), y[test]), time.process_time() - began

    peer = Operon(allowed_symbols=SYMBOLS, max_length=OPERON_LENGTH, n_threads=1, random_state=seed)
    score, seconds = measure(peer)
    size = peer.stats_[
        "model_length"
    ]  # a weighted variable counts as one node here, and three in ours
    ours = SymbolicRegressor(max_seconds=seconds / 2, max_size=size, n_jobs=1, random_state=seed)
    return score, seconds, size, *measure(ours), ours.model_.size


if __name__ == "__main__":
    rows = [["", "pyoperon R2", "CPU s", "size", "alsr R2", "CPU s", "size"]]
    with ProcessPoolExecutor() as pool:
        jobs = {
            label: [
                pool.submit(compare, Path(sys.argv[1]) / name, *rest, seed) for seed in range(SEEDS)
            ]
            for label, (name, *rest) in DATA_SETS.items()
        }
        for label, own in jobs.items():
            medians = np.median([job.result() for job in own], axis=0)
            rows.append([label, *map(format, medians, [".3f", ".1f", ".0f"] * 2)])
    show(f"Test R2 on a quarter of the rows, medians of {SEEDS} seeds", rows)
