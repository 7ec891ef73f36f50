"""Project the cost of jobs/paper/full.toml from a sample of its trials.

    python -m jobs.benchmarks.projection DIR [TRIALS_PER_PROBLEM [WORKERS]]

Every problem is sampled equally often, and the methods take turns in a shuffled order.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import stats

from alsr.campaign.load import load_campaign
from alsr.cli.progress import Progress
from alsr.execution.run import Run, hire_locally
from alsr.execution.signals import catching_stop_signals
from alsr.manifest import Manifest
from alsr.store.record import Status
from alsr.store.writer import Store

FULL = Path(__file__).parent.parent / "paper" / "full.toml"


def sample_of(full, per_problem):
    methods = len(full.methods)
    firsts = np.random.default_rng(0).permutation(len(full.problems))
    cells = [
        full.cells[problem * methods + (first + 3 * turn) % methods]
        for problem, first in enumerate(firsts)
        for turn in range(per_problem)
    ]
    return Manifest(cells, full.seeds[:1])


def main(folder, per_problem=1, workers=None):
    full = load_campaign(FULL)
    sample, store = sample_of(full, per_problem), Store(folder)
    with catching_stop_signals() as stop, Progress() as progress:
        Run(sample, store).execute(hire_locally(workers, 1), stop, progress)
    ledger = store.ledger(sample)
    if ledger.counts.done < ledger.counts.total:
        sys.exit("The sample is unfinished, and its short trials ended first. Run this again.")
    seconds, trials = ledger.cpu_seconds.ravel(), len(full.cells) * len(full.seeds)
    low, high = stats.bootstrap((seconds,), np.mean, rng=0).confidence_interval
    hours = [f"{trials * mean / 3600:.0f}" for mean in (seconds.mean(), low, high)]
    print(
        f"{len(seconds)} trials, {ledger.having(Status.UNSOLVED).sum()} of them capped: "
        f"mean {seconds.mean():.1f} s, median {np.median(seconds):.1f}, most {seconds.max():.0f}"
    )
    print(f"Projection for {trials:,} trials: {hours[0]} core-hours ({hours[1]} to {hours[2]})")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
