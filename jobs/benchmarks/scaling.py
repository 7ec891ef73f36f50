"""Whole campaigns on two cores: ranks, threads, the sampler's share, memory and overhead."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import psutil

from jobs.benchmarks.common import ALSR, MPIEXEC, show, timed, trials_of

ACTIVE = ["std-mean", "trimstd-trimmean", "std-trimmean", "std", "entropy", "entropy-de"]
TABLE_1 = f"""
problems = ["I.6.2", "I.11.19", "I.40.1", "I.9.18"]
methods = {ACTIVE}
learner = "stackgp"
"""
SHORT = """
problems = ["feynman"]
methods = ["uniform", "normal"]
seeds = {}
learner = "stackgp"
judge = "any"
max_points = 3
settings = {{ population = 8, generations = 0, islands = 1, carried = 1 }}
"""


def watched(command, folder):
    """Wall seconds, the peak memory of a rank with its worker, and the most files in the folder."""
    began, memory, files = time.perf_counter(), 0, 0
    process = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while True:
        with contextlib.suppress(psutil.TimeoutExpired):
            if process.wait(0.5):
                sys.exit(f"{command} failed")
            return time.perf_counter() - began, memory, files
        with contextlib.suppress(psutil.NoSuchProcess):
            for worker in process.children(recursive=True):
                if "alsr.execution.worker" in worker.cmdline():
                    memory = max(
                        memory, worker.memory_info().rss + worker.parent().memory_info().rss
                    )
        files = max(files, sum(len(names) for *_, names in os.walk(folder)))


def speed_up(scratch):
    """Many short trials, so that the last one to end is a small part of the whole."""
    campaign = scratch / "table-1.toml"
    campaign.write_text(TABLE_1 + "max_points = 5\nseeds = 4\n")
    timed(*ALSR, "estimate", campaign, "--seconds", 1)  # compiles
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    launches = {
        "one rank, one core": [*one_core, MPIEXEC, "-n", 1],
        "two ranks": [MPIEXEC, "-n", 2],
        "one rank, two cores": [MPIEXEC, "-n", 1],
    }
    rows, base = [["", "wall s", "speed-up", "rank MB"]], None
    for number, (label, launch) in enumerate(launches.items()):
        folder = scratch / str(number)
        options = ["--workers", 1] * (launch[-1] == 1)
        seconds, memory, _ = watched(
            [*launch, *ALSR, "run", campaign, "--out", folder, *options], folder
        )
        base = base or seconds
        rows.append([label, f"{seconds:.1f}", f"{base / seconds:.2f}x", f"{memory / 1e6:.0f}"])
    show("Whole Table 1 trials, start-up included", rows)


def sampler_share(scratch):
    campaign, folder = scratch / "share.toml", scratch / "share"
    campaign.write_text(TABLE_1 + "max_points = 14\n")
    timed(*ALSR, "run", campaign, "--out", folder)
    with h5py.File(folder / "results.h5") as file:
        trials = {
            name: file["trials"][name][()]
            for name in ("problem", "method", "first_round", "rounds")
        }
        sampler, whole = file["rounds/sampler_seconds"][()], file["rounds/cpu_seconds"][()]
    rounds = [
        slice(first + 1, first + count)
        for first, count in zip(trials["first_round"], trials["rounds"], strict=True)
    ]
    shares = np.array([sampler[each].sum() / max(whole[each].sum(), 1e-9) for each in rounds])
    rows = [
        [m, f"{np.mean(own := shares[trials['method'] == m.encode()]):.1%}", f"{own.max():.1%}"]
        for m in ACTIVE
    ]
    show(
        "The ensemble and the next point, as a share of a round",
        [["", "mean", "worst problem"], *rows],
    )


def short_trials(scratch, count):
    campaign, folder = scratch / "short.toml", scratch / "short"
    campaign.write_text(SHORT.format(count // 200))
    run = [*ALSR, "run", campaign, "--out", folder]
    seconds, _, files = watched([MPIEXEC, "-n", 2, *run], folder)
    working = trials_of(folder).cpu_seconds.sum()
    status, resume = timed(*ALSR, "status", folder)[0], timed(*run)[0]
    rows = [
        ["wall s", f"{seconds:.0f}"],
        ["core ms per trial outside its search", f"{(2 * seconds - working) / count * 1e3:.2f}"],
        ["most files", files],
        ["status s", f"{status:.2f}"],
        ["resume s, to the end", f"{resume:.2f}"],
    ]
    show(f"{count:,} short trials on two ranks", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        speed_up(Path(name))
        sampler_share(Path(name))
        short_trials(Path(name), int(sys.argv[1]) if len(sys.argv) > 1 else 280_000)
