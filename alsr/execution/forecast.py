"""What a campaign will cost, judged from the trials so far."""

from dataclasses import dataclass

import numpy as np

from alsr.protocols import Array
from alsr.store.ledger import Ledger
from alsr.store.record import Status


def mean_seconds(ledger: Ledger) -> Array | None:
    """Each cell's expected CPU seconds for a whole trial; None before any trial has ended.

    Short trials end first, so the time of unfinished ones counts too: the estimate is all time
    spent over the trials finished. A cell with none finished takes its problem's, or all cells'.
    """
    finished = (ledger.having(Status.SOLVED) | ledger.having(Status.UNSOLVED)).sum(axis=1)
    if not finished.any():
        return None
    spent = np.where(ledger.having(Status.FAILED), 0, ledger.cpu_seconds).sum(axis=1)
    _, problem = np.unique([cell.problem for cell in ledger.manifest.cells], return_inverse=True)
    means = np.full(len(spent), spent.sum() / finished.sum())
    for seconds, count in (
        (np.bincount(problem, spent)[problem], np.bincount(problem, finished)[problem]),
        (spent, finished),
    ):
        means = np.where(count > 0, seconds / np.maximum(count, 1), means)
    caps = [cell.max_cpu_seconds or np.inf for cell in ledger.manifest.cells]
    return np.where(
        finished > 0, means, np.minimum(np.maximum(means, ledger.cpu_seconds.max(axis=1)), caps)
    )


@dataclass(frozen=True)
class Forecast:
    cpu_seconds: float  # still to spend
    longest_trial: float  # the CPU seconds of the longest one so far, where trials are left

    def wall_seconds(self, cores: int, threads: int = 1) -> float:
        """No number of cores ends a trial faster than its own threads do."""
        return max(self.cpu_seconds / cores, min(self.longest_trial, self.cpu_seconds) / threads)


def forecast(ledger: Ledger) -> Forecast | None:
    if (means := mean_seconds(ledger)) is None:
        return None
    left = ledger.having(Status.PAUSED).sum(axis=1)
    longest = np.maximum(ledger.cpu_seconds.max(axis=1), means)[left > 0].max(initial=0)
    return Forecast(float(means @ left), float(longest))
