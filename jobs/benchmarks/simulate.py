"""A simulation of the paper's campaign on many cores: `... simulate TRIALS.csv`.

Trial lengths are drawn from an export of jobs/lengths.toml. The coordinator's time per trial is
measured here, on the real coordinator, queue and store. The order is the real queue's.
"""

import dataclasses
import heapq
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from alsr.execution.coordinator import Coordinator
from alsr.execution.journal import Journal
from alsr.execution.machine import slots_for
from alsr.execution.messages import Finished, Ready
from alsr.execution.mpi import LONGEST_NAP
from alsr.execution.queue import TrialQueue
from alsr.execution.signals import StopRequest
from alsr.manifest import Cell, Manifest
from alsr.store.index import Index
from alsr.store.ledger import Ledger
from alsr.store.record import Query, Record, Round, Status
from alsr.store.writer import Store
from alsr.threads import ISLANDS
from jobs.benchmarks.common import show

PROBLEMS, METHODS, SEEDS = 35, 8, 100
START_SECONDS = 15  # to launch, and to compile on a node that has not done so before
SERIAL_SHARE = 0.1  # of a trial's time; only a trial that is alone on its rank waits for it


def manifest_of(seeds):
    pairs = [(str(p), str(m)) for p in range(PROBLEMS) for m in range(METHODS)]
    return Manifest(
        [Cell(p, m, {"cell": [p, m]}, 1000, None, {}) for p, m in pairs], list(range(seeds))
    )


class InstantCrew:
    """Workers that answer at once, with a record of the usual size."""

    def __init__(self, points):
        self.events = [(worker, Ready(ISLANDS, 2)) for worker in range(100)]
        played = Round(3, "optimiser", 0.1, "x" * 100, 0.1, 0.1, False, 10**6, 0.01, 0.3)
        self.content = {
            "queries": (Query((1.0,) * 5, 1.0, ""),) * points,
            "rounds": (played,) * points,
        }

    def send(self, worker, task):
        self.events.append(
            (
                worker,
                Finished(dataclasses.replace(task.start, status=Status.SOLVED, **self.content)),
            )
        )

    def poll(self, timeout):
        events, self.events = self.events, []
        return events


def coordinator_seconds(points):
    manifest = manifest_of(20)
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        store.begin(manifest)
        began = time.perf_counter()
        with Journal(store, "job") as journal:
            queue = TrialQueue(store.ledger(manifest))
            Coordinator(store, queue, journal, InstantCrew(points), StopRequest()).run(lambda: None)
        return (time.perf_counter() - began) / (len(manifest.cells) * len(manifest.seeds))


def wall_seconds(lengths, cores, service):
    """Each rank shares its four cores among its trials. The coordinator serves one at a time."""
    manifest = manifest_of(SEEDS)
    queue = TrialQueue(Ledger(manifest, Index.of({})))
    running = [{} for _ in range(cores // ISLANDS)]  # each rank's trials, and their work left
    events = [(START_SECONDS, rank, 0.0) for rank in range(len(running))]  # time, rank, work done
    free_at = end = 0.0
    while events:
        end, rank, done = heapq.heappop(events)
        trials = running[rank] = {trial: left - done for trial, left in running[rank].items()}
        for cell, seed in [trial for trial, left in trials.items() if left < 1e-9]:
            del trials[cell, seed]
            record = Record(manifest.cells[cell].setup_id, seed, "", "", "", Status.SOLVED)
            queue.update(dataclasses.replace(record, cpu_seconds=lengths[cell, seed]))
        now = end
        while len(trials) < slots_for(ISLANDS) and (trial := queue.take()):
            trials[trial] = lengths[trial]
            free_at = max(free_at, end + LONGEST_NAP) + service
            now = free_at + LONGEST_NAP  # the whole rank is taken to wait
        if trials:
            least = min(trials.values())
            alone = SERIAL_SHARE + (1 - SERIAL_SHARE) / ISLANDS
            heapq.heappush(
                events,
                (now + least * (alone if len(trials) == 1 else len(trials) / ISLANDS), rank, least),
            )
    return end


def main(path):
    measured, rng = pd.read_csv(path), np.random.default_rng(0)
    by_problem = [group.cpu_seconds.to_numpy() for _, group in measured.groupby("problem")]
    lengths = np.vstack(
        [rng.choice(by_problem[p % len(by_problem)], (METHODS, SEEDS)) for p in range(PROBLEMS)]
    )
    service = coordinator_seconds(int(measured.points.mean()))
    print(f"Measured: {1 / service:,.0f} trials/s through the coordinator; {len(measured)} lengths")
    print(
        f"from {lengths.min():.1f} to {lengths.max():.0f} s, with a mean of {lengths.mean():.0f} s."
    )
    rows = [["cores", "wall minutes", "efficiency"]]
    for cores in (40, 400, 4000):
        seconds = wall_seconds(lengths, cores, service)
        rows.append([cores, f"{seconds / 60:.1f}", f"{lengths.sum() / cores / seconds:.1%}"])
    show(f"Simulated: {lengths.size:,} trials, counting every allocated core", rows)


if __name__ == "__main__":
    main(sys.argv[1])
