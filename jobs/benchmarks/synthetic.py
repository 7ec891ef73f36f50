"""Results folders of made-up trials, for timing and testing the report."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from alsr.campaign.load import resolve_campaign
from alsr.manifest import canonical
from alsr.space import Space
from alsr.store.record import Query, Record, Round, Status
from alsr.store.writer import Store

BATCH = 5000


def made_up(cell, seed, need):
    """A trial that is solved at `need` points, or stops at its cap."""
    points, solved = int(min(need, cell.max_points)), need <= cell.max_points
    X = Space.of(cell.setup["problem"]).uniform(np.random.default_rng(seed), points)
    wrong = f"1.2345678901234567*({cell.setup['problem']['formula']}) + 0.{seed}1234567890123"
    rounds = [
        Round(n, "random", np.nan, wrong, 0.1 / n, 1 / n, False, 1000, 0.0, 0.25)
        for n in range(3, points + 1)
    ]
    if solved:
        exact = {"formula": cell.setup["problem"]["formula"], "validation_error": 0.0}
        rounds[-1] = rounds[-1]._replace(**exact)
    return Record(
        *(cell.setup_id, seed, cell.problem, cell.method, canonical(cell.setup)),
        status=Status.SOLVED if solved else Status.UNSOLVED,
        stop_reason="solved" if solved else "max_points",
        formula=rounds[-1].formula,
        validation_error=rounds[-1].validation_error,
        evaluations=1000 * len(rounds),
        cpu_seconds=0.25 * len(rounds),
        queries=tuple(Query(tuple(point), 1.0, "") for point in X.tolist()),
        rounds=tuple(rounds),
    )


def cut_short(record, reason):
    status = {"error": Status.FAILED, "max_cpu_seconds": Status.UNSOLVED, "": Status.PAUSED}[reason]
    return replace(
        record, status=status, stop_reason=reason, error="it broke" * (reason == "error")
    )


def write_folder(folder, campaign, trial):
    """`trial(cell, seed)` gives a need, a record, or None for a trial that has not begun."""
    manifest, store = resolve_campaign(campaign, Path()), Store(Path(folder))
    store.begin(manifest)
    records = []
    for cell in manifest.cells:
        for seed in manifest.seeds:
            if (outcome := trial(cell, seed)) is not None:
                is_record = isinstance(outcome, Record)
                records.append(outcome if is_record else made_up(cell, seed, outcome))
        if len(records) >= BATCH:
            store.commit(records, "")
            records = []
    store.commit(records, "")
    store.compact(manifest)
    return folder
