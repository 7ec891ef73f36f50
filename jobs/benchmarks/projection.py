"""Project the cost of jobs/paper/full.toml from a sample: `... projection DIR [SECONDS [WORKERS]]`.

The sample is one trial of each problem, with the methods in turn and in a shuffled order. A trial
that is still unsolved after SECONDS of CPU time is stopped, and gives the projection two cases.
"""

import sys
from dataclasses import replace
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
from jobs.benchmarks.common import JOBS, show

CAPS = (100, 200, 400, 1000)


def sample_of(full, seconds):
    methods = len(full.methods)
    turns = np.random.default_rng(0).permutation(len(full.problems))
    cells = [full.cells[problem * methods + turn % methods] for problem, turn in enumerate(turns)]
    return Manifest([replace(cell, max_cpu_seconds=seconds) for cell in cells], full.seeds[:1])


def seconds_under(cap, record):
    """If a stopped trial is solved at once, and if it runs to the cap with its rounds' trend."""
    points, seconds = np.transpose([(each.points, each.cpu_seconds) for each in record.rounds])
    spent = seconds[points <= cap].sum()
    if record.status == Status.SOLVED or record.points >= cap:
        return spent, spent
    trend = np.polynomial.Polynomial.fit(points, seconds, 1)
    return spent, spent + trend(np.arange(record.points, cap) + 1).sum()


def main(folder, seconds=900, workers=None):
    full = load_campaign(JOBS / "paper" / "full.toml")
    sample, store = sample_of(full, seconds), Store(folder)
    with catching_stop_signals() as stop, Progress() as progress:
        Run(sample, store).execute(hire_locally(workers, 1), stop, progress)
    if (counts := store.ledger(sample).counts).done < counts.total:
        sys.exit("The sample is unfinished, and its short trials ended first. Run this again.")
    records = [store.record(cell.setup_id, sample.seeds[0]) for cell in sample.cells]
    to_hours = len(full.cells) * len(full.seeds) / 3600
    rows = [["cap", "at it or stopped", "median s", "best case", "worst case", "95% interval"]]
    for cap in CAPS:
        best, worst = np.transpose([seconds_under(cap, record) for record in records])
        low, high = (
            stats.bootstrap((to_hours * case,), np.mean, rng=0).confidence_interval[end]
            for end, case in enumerate((best, worst))
        )
        capped = sum(each.status != Status.SOLVED or each.points > cap for each in records)
        means = (f"{to_hours * case.mean():.0f}" for case in (best, worst))
        rows.append([cap, capped, f"{np.median(best):.1f}", *means, f"{low:.0f} to {high:.0f}"])
    show(f"Projected core-hours, from the mean of {len(records)} trials", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
