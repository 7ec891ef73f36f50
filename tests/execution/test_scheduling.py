from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from alsr.errors import UserError
from alsr.execution import machine
from alsr.execution.cursors import SharedCursors
from alsr.execution.forecast import forecast
from alsr.execution.machine import Seat
from alsr.execution.queue import TrialQueue
from alsr.manifest import Cell, Manifest
from alsr.medians import median_points
from alsr.store.index import Index
from alsr.store.ledger import Ledger
from alsr.store.record import Record, Status

SECONDS = {"short": 0.001, "long": 100.0, "middling": 1.0}
CELLS = [Cell(p, m, {"p": p, "m": m}, 9, None, {}) for p in SECONDS for m in ("a", "b")]
MANIFEST = Manifest(CELLS, list(range(40)))


def finish(queue, trial):
    cell = CELLS[trial[0]]
    queue.update(
        Record(
            cell.setup_id, trial[1], "", "", "", Status.SOLVED, cpu_seconds=SECONDS[cell.problem]
        )
    )


def drain(queue):
    taken = []
    while trial := queue.take():
        taken.append(trial)
        finish(queue, trial)
    return taken


def fresh(**options):
    cursors = [partial(SharedCursors, **options)] if options else []
    return TrialQueue(Ledger(MANIFEST, Index.of({})), *cursors)


def test_each_problem_is_sampled_and_then_the_longest_goes_first_in_whole_seeds():
    taken = drain(fresh())
    assert [CELLS[cell].problem for cell, _ in taken[::2]] == [
        *SECONDS,
        *["long"] * 39,
        *["middling"] * 39,
        *["short"] * 39,
    ]
    assert taken[1::2] == [(cell + 1, seed) for cell, seed in taken[::2]]


def test_array_tasks_share_out_every_trial_once(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(lambda task: drain(fresh(folder=tmp_path, task=task)), "0123"))
    assert sorted(trial for share in shares for trial in share) == sorted(drain(fresh()))


def test_a_requeued_task_comes_back_to_what_it_held_and_hoards_no_long_trials(tmp_path):
    held = fresh(folder=tmp_path, task="0").take()
    others = drain(fresh(folder=tmp_path, task="1"))
    assert held not in others and len(others) == 239
    assert drain(fresh(folder=tmp_path, task="0")) == [held]


def test_the_forecast_prices_each_problem_by_its_own_trials():
    queue = fresh()
    assert forecast(queue.ledger) is None
    for _ in range(6):
        finish(queue, queue.take())
    expected = forecast(queue.ledger)
    assert expected.cpu_seconds == pytest.approx(78 * sum(SECONDS.values()))
    assert expected.wall_seconds(cores=10**6, threads=4) == 25


@pytest.mark.parametrize(
    ("best", "worst", "text"),
    [
        ([3, 5, np.inf], [3, 5, np.inf], "5"),
        ([3, np.inf, np.inf], [3, np.inf, np.inf], "> 9"),
        ([3, np.inf], [3, np.inf], "> 6"),
        ([3, 4, 8], [np.inf, 4, 8], "4 to 8"),
        ([3, 4, np.inf], [np.inf, 4, np.inf], "4 to > 9"),
    ],
)
def test_an_unsolved_trial_is_a_bound_and_never_a_count(best, worst, text):
    assert str(median_points(np.array(best), np.array(worst), cap=9)) == text


def test_ranks_share_unbound_cores_and_keep_bound_ones():
    whole = frozenset(range(40))
    assert (
        machine.rank_layout([Seat("a", whole, 40)] * 10 + [Seat("b", whole, 40)] * 20, None)
        == [4] * 10 + [2] * 20
    )
    assert machine.rank_layout(
        [Seat("a", frozenset(range(n, n + 4)), 40) for n in (0, 4)], None
    ) == [4, 4]


def test_threads_bound_to_one_core_are_explained(monkeypatch, caplog):
    seats = [Seat("a", frozenset([core]), 40) for core in range(2)]
    assert machine.rank_layout(seats, None) == [1, 1]
    assert "--bind-to none" in caplog.text
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    with pytest.raises(UserError, match="4 threads on a are bound to one core"):
        machine.rank_layout(seats, None)
