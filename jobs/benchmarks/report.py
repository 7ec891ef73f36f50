"""Time loading and reporting made-up campaigns of the paper's shape.

python -m jobs.benchmarks.report DIR [SEEDS ...]
"""

import sys
import time
import tomllib
from pathlib import Path

import numpy as np
from alsr_analysis import load

from jobs.benchmarks.common import ALSR, JOBS, show, timed, use_one_core
from jobs.benchmarks.synthetic import write_folder

MEDIAN_POINTS, SPREAD = 20, 1.0  # of a log-normal distribution


def main(folder, seed_counts):
    use_one_core()
    campaign, rng = (
        tomllib.loads((JOBS / "paper" / "full.toml").read_text()),
        np.random.default_rng(0),
    )
    rows = [["trials", "rounds", "MB", "load, s", "report, s"]]
    for seeds in seed_counts:
        own = folder / str(seeds)
        if not (own / "results.h5").exists():
            write_folder(
                own,
                campaign | {"seeds": seeds},
                lambda *_: max(3, round(rng.lognormal(np.log(MEDIAN_POINTS), SPREAD))),
            )
        began = time.perf_counter()
        trials = load(own).trials
        loading = time.perf_counter() - began
        reporting, _ = timed(*ALSR, "report", own, "--no-symbolic")
        size = (own / "results.h5").stat().st_size / 1e6
        counts = (len(trials), (trials["points"] - 2).sum(), round(size))
        rows.append([*(f"{count:,}" for count in counts), f"{loading:.2f}", f"{reporting:.1f}"])
    show("Loading, and `alsr report --no-symbolic`, on one core", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:])) or [100, 1000])
