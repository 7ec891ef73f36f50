"""The core-hours and disk that a campaign needs, from a pilot or from its results so far."""

import dataclasses
import functools
import json
from dataclasses import dataclass

import numpy as np

from alsr.errors import UserError
from alsr.execution.forecast import mean_seconds
from alsr.gp.islands import IslandThreads
from alsr.learners import make_learner, toy_rows, warm_up
from alsr.manifest import Manifest, canonical
from alsr.protocols import Array
from alsr.store.ledger import Ledger
from alsr.store.reader import Reader
from alsr.store.record import Status

PILOT_TRIALS = 24  # a small campaign's pilot takes further seeds, up to this many trials
# A trial's and a round's fixed-size columns and the headers of their texts, from the layout.
TRIAL_BYTES, ROUND_BYTES = 420, 150
COPIES = 3  # the segments, results.h5, and the next of either while it is written


@dataclass(frozen=True)
class Estimate:
    """Each array holds three cases: low, expected and high.

    Low: every unfinished trial is about to end. High: every one runs to its cap.
    """

    finished: int
    unfinished: int
    cpu_seconds: Array  # still to spend
    longest_trial: Array
    disk_bytes: Array


def pilot_of(manifest: Manifest, cpu_seconds: float) -> Manifest:
    """The first seeds, with a CPU cap that gives every problem and method its share."""
    seeds = manifest.seeds[: max(PILOT_TRIALS // len(manifest.cells), 1)]
    share = cpu_seconds / (len(seeds) * len(manifest.cells))
    cells = [
        dataclasses.replace(cell, max_cpu_seconds=min(share, cell.max_cpu_seconds or share))
        for cell in manifest.cells
    ]
    return Manifest(cells, seeds)


def estimate_cost(manifest: Manifest, reader: Reader, is_pilot: bool) -> Estimate:
    reader.scan()
    sizes = reader.columns(["bytes", "formula"])
    ledger = Ledger(manifest, reader.index)
    pending = ledger.having(Status.PAUSED)
    begun = (ledger.points > 0) & ~ledger.having(Status.FAILED)
    if not begun.any():
        raise UserError(
            "no trial has finished a round yet. Wait, or give the pilot more --seconds."
        )

    def per_cell(values: Array) -> Array:
        """The mean over the trials that have begun; for a cell with none, over all of them."""
        counts = begun.sum(axis=1)
        own = np.where(begun, values, 0).sum(axis=1) / np.maximum(counts, 1)
        return np.where(counts > 0, own, values[begun].mean())

    most_points, most_seconds = _at_the_caps(ledger, begun & pending)
    low, high = per_cell(ledger.cpu_seconds), per_cell(most_seconds)
    means = mean_seconds(ledger)
    seconds = np.array(
        [low, np.sqrt(low * high) if means is None else np.clip(means, low, high), high]
    )
    share = np.divide(seconds - low, high - low, out=np.zeros_like(seconds), where=high > low)
    points = per_cell(ledger.points) + share * (per_cell(most_points) - per_cell(ledger.points))

    rows = ledger.positions[begun]
    formula_bytes = np.mean([len(formula) for formula in sizes["formula"][rows]])
    variables = np.array([len(cell.setup["problem"]["variables"]) for cell in manifest.cells])
    trial_bytes = TRIAL_BYTES + formula_bytes + sizes["bytes"][rows].mean()
    cell_bytes = trial_bytes + points * (ROUND_BYTES + formula_bytes + 8 * (variables + 1))
    left = np.full(len(low), len(manifest.seeds)) if is_pilot else pending.sum(axis=1)
    longest = [ledger.cpu_seconds[left > 0].max(initial=0), most_seconds[left > 0].max(initial=0)]
    return Estimate(
        finished=int((begun & ~pending).sum()),
        unfinished=int((begun & pending).sum()),
        cpu_seconds=seconds @ left,
        longest_trial=np.maximum(np.array(longest)[[0, 0, 1]], (seconds * (left > 0)).max(axis=1)),
        disk_bytes=COPIES * len(manifest.seeds) * cell_bytes.sum(axis=1),
    )


def _at_the_caps(ledger: Ledger, unfinished: Array) -> tuple[Array, Array]:
    """Each trial's points and CPU seconds if the unfinished ones are never solved.

    A round's cost is taken to grow linearly with the rows, up to that of one timed at the cap.
    """
    points, seconds = ledger.points.astype(float), ledger.cpu_seconds.copy()
    for number in np.flatnonzero(unfinished.any(axis=1)):
        cell, seeds = ledger.manifest.cells[number], unfinished[number]
        spent, used = seconds[number, seeds], points[number, seeds]
        so_far = spent / np.maximum(used - 2, 1)
        variables = len(cell.setup["problem"]["variables"])
        at_cap = _time_one_round(canonical(cell.setup["learner"]), cell.max_points, variables)
        per_round = so_far + (used / cell.max_points + 1) / 2 * np.maximum(at_cap - so_far, 0)
        affordable = np.maximum((cell.max_cpu_seconds or np.inf) - spent, 0) / per_round
        rounds = np.clip(cell.max_points - used, 0, affordable)
        points[number, seeds] += rounds
        seconds[number, seeds] += rounds * per_round
    return points, seconds


@functools.cache
def _time_one_round(described: str, rows: int, variables: int) -> float:
    """The CPU seconds of one search. `described` is the learner's part of a setup, as JSON."""
    description = json.loads(described)
    description["settings"]["formulas"] = []
    warm_up(description["name"])
    learner, threads = make_learner(description, []), IslandThreads()
    began = threads.cpu_clock()
    learner.search(None, toy_rows(rows, min(variables, 20)), np.random.default_rng, threads)
    return threads.cpu_clock() - began
