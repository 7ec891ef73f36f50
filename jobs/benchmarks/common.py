"""What the benchmarks share."""

import io
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from alsr.cli.text import table

JOBS = Path(__file__).parent.parent
ALSR = [sys.executable, "-m", "alsr"]
MPIEXEC = Path(sys.executable).with_name("mpiexec")


class Race(NamedTuple):
    """A row of the speed table, in seconds. Without a peer, `theirs` is the time allowed."""

    label: str
    ours: float
    peer: str
    theirs: float
    target: float = 1  # the least ratio
    remark: str = ""


def use_one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def show(title, rows):
    print(f"\n{title}\n{table(rows)}", flush=True)


def timed(*command):
    """The wall seconds that a command takes, and what it prints."""
    began = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began, done.stdout


def trials_of(folder):
    return pd.read_csv(io.StringIO(timed(*ALSR, "export", folder, "--csv", "-")[1]))


def run_campaign(campaign, folder):
    """Its trials as a data frame. What the folder already holds is not run again."""
    subprocess.run([*ALSR, "run", campaign, "--out", folder], stdout=subprocess.DEVNULL, check=True)
    return trials_of(folder)


def median_seconds(calls, repeats):
    """The calls take turns, so that the machine's drift touches them alike."""

    def once(call):
        began = time.perf_counter()
        call()
        return time.perf_counter() - began

    return np.median([[once(call) for call in calls] for _ in range(repeats)], axis=0)
