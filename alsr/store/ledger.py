"""How far each of a campaign's trials has come, under its present caps."""

from dataclasses import dataclass, replace

import numpy as np

from alsr.manifest import Cell, Manifest
from alsr.protocols import STARTING_POINTS, Array
from alsr.store.index import Index, status_ranks
from alsr.store.record import CAPS, Record, Status

_RANK = {status: rank for rank, status in enumerate(Status)}


@dataclass(frozen=True)
class Counts:
    solved: int
    unsolved: int
    failed: int
    left: int

    @property
    def done(self) -> int:
        return self.solved + self.unsolved

    @property
    def total(self) -> int:
        return self.done + self.failed + self.left


class Ledger:
    """Its arrays have the shape (cells, seeds)."""

    def __init__(self, manifest: Manifest, index: Index) -> None:
        self.manifest = manifest
        cells, seeds = manifest.cells, np.array(manifest.seeds)
        self.positions = np.array([index.find(cell.setup_id, seeds) for cell in cells])

        def gather(values: Array) -> Array:
            return np.append(values, values.dtype.type(0))[self.positions]

        self.points = gather(index.columns["points"])
        self.cpu_seconds = gather(index.columns["cpu_seconds"])
        self._max_points = np.array([cell.max_points for cell in cells])
        self._max_seconds = np.array([cell.max_cpu_seconds or np.inf for cell in cells])
        self._ranks = gather(status_ranks(index.columns["status"]))
        self._hit_a_cap = gather(np.isin(index.columns["stop_reason"], np.array(CAPS, "S")))
        self._reopen(np.arange(len(cells))[:, None], np.arange(len(seeds)))
        self._seed_numbers = {seed: number for number, seed in enumerate(manifest.seeds)}
        self._cells_of: dict[str, list[int]] = {}  # cells that differ in name alone share trials
        for number, cell in enumerate(cells):
            self._cells_of.setdefault(cell.setup_id, []).append(number)

    def _reopen(self, cells: Array, seeds: Array | int) -> None:
        """A trial that stopped at a cap, and is now under both, has further to go."""
        ranks = self._ranks[cells, seeds]
        is_open = (self.points[cells, seeds] < self._max_points[cells]) & (
            self.cpu_seconds[cells, seeds] < self._max_seconds[cells]
        )
        reopened = is_open & self._hit_a_cap[cells, seeds]
        self._ranks[cells, seeds] = np.where(reopened, _RANK[Status.PAUSED], ranks)

    def place_of(self, record: Record) -> tuple[list[int], int]:
        """The cells and the seed that a record belongs to, by number."""
        return self._cells_of[record.setup_id], self._seed_numbers[record.seed]

    def widest(self, cell: Cell) -> Cell:
        """The cell with the highest caps of those that share its trials."""
        twins = self._cells_of[cell.setup_id]
        if len(twins) == 1:
            return cell
        points, seconds = self._max_points[twins].max(), self._max_seconds[twins].max()
        return replace(cell, max_points=int(points), max_cpu_seconds=float(seconds))

    def update(self, record: Record) -> None:
        cells, seed = self.place_of(record)
        self.points[cells, seed] = record.points
        self.cpu_seconds[cells, seed] = record.cpu_seconds
        self._ranks[cells, seed] = _RANK[Status(record.status)]
        self._hit_a_cap[cells, seed] = record.stop_reason in CAPS
        self._reopen(np.array(cells), seed)

    def having(self, status: Status) -> Array:
        """Trials that have not begun count as paused."""
        return self._ranks == _RANK[status]

    def needs(self) -> tuple[Array, Array]:
        """The points that each trial needs at best and at worst; see `alsr.medians`.

        At best, one that was cut short would have been solved with its next point.
        """
        solved, caps = self.having(Status.SOLVED), self._max_points[:, None]
        has_ended = self.having(Status.UNSOLVED) & ~self._hit_a_cap
        soonest = np.where(solved, self.points, np.maximum(self.points + 1, STARTING_POINTS))
        best = np.where(has_ended | (soonest > caps), np.inf, soonest)
        return best, np.where(solved, best, np.inf)

    def is_pending(self, cell: int, seed: int) -> bool:
        return bool(self._ranks[cell, seed] == _RANK[Status.PAUSED])

    @property
    def counts(self) -> Counts:
        statuses = (Status.SOLVED, Status.UNSOLVED, Status.FAILED, Status.PAUSED)
        return Counts(*(int(self.having(status).sum()) for status in statuses))
