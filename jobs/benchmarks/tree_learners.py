"""EFS and MRGP against their authors' Java programs: `... tree_learners FOLDER`.

FOLDER holds the files named in uci.py. The originals are not run: their test R2 and CPU seconds
on the same split, at their defaults, were measured once on another core.
"""

import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from alsr import SymbolicRegressor
from alsr.learners import warm_up
from jobs.benchmarks.common import show
from jobs.benchmarks.uci import DATA_SETS, split_of

ORIGINALS = {
    "efs": [(0.970, 6), (0.356, 32), (0.782, 5)],
    "mrgp": [(0.964, 51), (0.392, 54), (0.834, 54)],  # its knee model
}
TIME_SHARE, MOST_SECONDS = 0.45, 10
SEEDS = (10, 11, 12)


def measure(learner, seconds, seed, X, y, train, test):
    began = time.process_time()
    fitted = SymbolicRegressor(learner, max_seconds=seconds, n_jobs=1, random_state=seed)
    fitted.fit(X[train], y[train])
    return fitted.score(X[test], y[test]), time.process_time() - began


def main(folder):
    rows = [["", "", "original R2", "CPU s", "alsr R2", "lowest", "highest", "CPU s"]]
    for learner, originals in ORIGINALS.items():
        warm_up(learner)
        for (label, (name, *rest)), (score, seconds) in zip(
            DATA_SETS.items(), originals, strict=True
        ):
            split, allowed = split_of(folder / name, *rest), min(TIME_SHARE * seconds, MOST_SECONDS)
            scores, times = np.transpose([measure(learner, allowed, s, *split) for s in SEEDS])
            ours = (f"{value:.3f}" for value in np.quantile(scores, [0.5, 0, 1]))
            rows.append([learner, label, f"{score:.3f}", seconds, *ours, f"{times.max():.1f}"])
    show(f"Test R2, median of {len(SEEDS)} seeds, and the longest CPU time", rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(Path(sys.argv[1]))
