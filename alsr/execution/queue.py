"""The order in which trials are handed out.

Each problem is a lane, in which all methods of one seed come before the next seed, so that an
unfinished campaign still compares methods on the same seeds. The next trial comes from the lane
with the longest expected trials. A lane in which none has finished counts as longest.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from alsr.execution.cursors import Cursors, Trial
from alsr.store.ledger import Ledger
from alsr.store.record import Record, Status

MAX_LANES = 500  # each is a file in a job array; further problems share lanes
MAX_BATCH = 64


class TrialQueue:
    def __init__(self, ledger: Ledger, make_cursors: Callable[[int], Cursors] = Cursors) -> None:
        manifest = ledger.manifest
        numbers = {name: number % MAX_LANES for number, name in enumerate(manifest.problems)}
        self._lane_of = np.array([numbers[cell.problem] for cell in manifest.cells])
        self._lanes = [np.flatnonzero(self._lane_of == n) for n in range(self._lane_of.max() + 1)]
        self._widths = np.array([len(cells) for cells in self._lanes])
        self._cursors = make_cursors(len(self._lanes))
        self._backlog = deque(self._cursors.held())
        self._owed = set(self._backlog)  # taken from a lane, and not yet finished on disk
        self.refresh(ledger)

    def refresh(self, ledger: Ledger) -> None:
        """Take up what other jobs have done."""
        self.ledger = ledger
        pending = ledger.having(Status.PAUSED)
        self._pending = [np.flatnonzero(pending[cells].T) for cells in self._lanes]
        self._ends = np.array([places[-1] + 1 if len(places) else 0 for places in self._pending])
        self._seconds = np.bincount(self._lane_of, ledger.cpu_seconds.sum(axis=1))
        self._finished = np.bincount(self._lane_of, (~pending).sum(axis=1))

    def update(self, record: Record) -> None:
        ledger = self.ledger
        cells, seed = ledger.place_of(record)
        before = [(ledger.cpu_seconds[cell, seed], ledger.is_pending(cell, seed)) for cell in cells]
        ledger.update(record)
        for cell, (seconds, was_pending) in zip(cells, before, strict=True):
            self._seconds[self._lane_of[cell]] += record.cpu_seconds - seconds
            self._finished[self._lane_of[cell]] += was_pending - ledger.is_pending(cell, seed)

    def settle(self) -> None:
        """Call this when every update so far is on disk."""
        self._owed = {trial for trial in self._owed if self.ledger.is_pending(*trial)}

    def close(self) -> None:
        """Call this when the queue is empty and every trial taken from it is on disk."""
        self._cursors.release()

    def take(self) -> Trial | None:
        while self._backlog or self._draw():
            if self.ledger.is_pending(*(trial := self._backlog.popleft())):
                return trial
        return None

    def _draw(self) -> bool:
        """Move trials from the best lane to the backlog. False if every lane is empty."""
        while True:
            positions = self._cursors.positions()
            (unfinished,) = np.nonzero(positions < self._ends)
            if len(unfinished) == 0:
                return False
            # Unfinished trials' time counts too, or short trials would set the estimate.
            expected = np.where(
                self._finished, self._seconds / np.maximum(self._finished, 1), np.inf
            )
            seeds, within_seed = np.divmod(positions, self._widths)
            keys = (seeds[unfinished], -expected[unfinished], within_seed[unfinished] == 0)
            lane = unfinished[np.lexsort(keys)[0]]
            count = int(
                np.clip(self._cursors.batch_seconds / (expected[lane] + 1e-9), 1, MAX_BATCH)
            )
            first = self._pending[lane].searchsorted(positions[lane])
            places = self._pending[lane][first : first + count].tolist()
            cells, width = self._lanes[lane], int(self._widths[lane])
            trials = [(int(cells[place % width]), place // width) for place in places]
            if self._cursors.advance(lane, positions[lane], places[-1] + 1, [*self._owed, *trials]):
                self._owed.update(trials)
                self._backlog.extend(trials)
                return True
