"""A generated table of Higgs's shape through two MPI ranks: `... large_table DIR [ROWS ...]`.

The splits are those of the Higgs study: nine members, each with a ninth of the training rows.
"""

import contextlib
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from alsr_analysis import leaderboard

from alsr.learners import warm_up
from jobs.benchmarks.common import ALSR, MPIEXEC, show

INPUTS, BLOCK = 28, 100_000
CAMPAIGN = """
[fusion]

[[problem]]
name = "generated"
data = "table.csv"
target = 1
task = "classification"
fusion_share = 0.0955
test_share = 0.0455

[[method]]
name = "gp-function"
members = 6
rows = 0.111
rounds = 1
settings = { generations = 5 }

[[method]]
name = "LogisticRegression"
members = 3
rows = 0.111
"""


def write_table(path, rows):
    """A label, then inputs with three decimals."""
    rng = np.random.default_rng(0)
    cells = np.array([f",{value / 1000:+.3f}" for value in range(-9999, 10000)], "S7")
    with path.open("wb") as file:
        for _ in range(rows // BLOCK):
            X = rng.standard_normal((BLOCK, INPUTS), np.float32)
            score = X[:, 0] * X[:, 1] + X[:, 2] - X[:, 3] + rng.normal(0.15, 1, BLOCK)
            text = cells[(1000 * X).round().astype(int) + 9999].view(np.uint8)
            labels = (ord("0") + (score > 0)).astype(np.uint8)
            file.write(np.column_stack([labels, text, np.full(BLOCK, ord("\n"), np.uint8)]).data)


def watch(process):
    """Each rank's peak memory in bytes, with that of every process under it."""
    peaks = {}
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            for child in process.children(recursive=True):
                if child.cmdline()[1:4] == ["-m", "alsr", "run"]:
                    family = [child, *child.children(recursive=True)]
                    used = sum(each.memory_info().rss for each in family)
                    peaks[child.pid] = max(peaks.get(child.pid, 0), used)
        time.sleep(0.05)
    if process.returncode:
        sys.exit("The run failed.")
    return sorted(peaks.values(), reverse=True)[:2]


def main(folder, sizes):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "campaign.toml").write_text(CAMPAIGN)
    warm_up("gp-function")
    table = [
        ["rows", "CSV, GB", "wall s", "CPU s", "peak GB", "other rank", "fused", "mean member"]
    ]
    for rows in sizes:
        write_table(folder / "table.csv", rows)
        shutil.rmtree(out := folder / "out", ignore_errors=True)
        began, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [MPIEXEC, "-n", "2", *ALSR, "run", folder / "campaign.toml", "--out", out]
        peaks = watch(psutil.Popen(command, stdout=subprocess.DEVNULL))
        wall = time.perf_counter() - began
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        errors = leaderboard(out).scores.query("method == 'all'").set_index("rule")["test_error"]
        figures = [(folder / "table.csv").stat().st_size / 1e9, wall, cpu, *np.divide(peaks, 1e9)]
        table.append([f"{rows:,}", *(f"{x:.3g}" for x in [*figures, *errors[["logistic", "AMP"]]])])
    show("From the CSV file to the leaderboard, on two ranks", table)


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:])) or [1_100_000, 11_000_000])
