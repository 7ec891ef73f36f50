"""Which record of each trial counts, and where it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alsr.protocols import Array
from alsr.store.layout import INDEX_COLUMNS, TRIAL_COLUMNS, Table
from alsr.store.record import Status


def status_ranks(statuses: Array) -> Array:
    """Each status's position in `Status`."""
    ranks = np.zeros(len(statuses), np.int8)
    for rank, status in enumerate(Status):
        ranks[statuses == status.encode()] = rank
    return ranks


def concatenate(tables: Sequence[Table], columns: Sequence[str]) -> Table:
    return {
        name: np.concatenate([np.empty(0, TRIAL_COLUMNS[name]), *(table[name] for table in tables)])
        for name in columns
    }


@dataclass(frozen=True)
class Index:
    """A row for each trial."""

    paths: list[Path]
    file: Array  # a position in `paths`
    row: Array  # within that file
    columns: Table

    def __len__(self) -> int:
        return len(self.row)

    @staticmethod
    def of(tables: Mapping[Path, Table]) -> "Index":
        """Keep the record that has come furthest; of equals, the one written first.

        So a finished trial never changes, however often it is run or copied.
        """
        columns = concatenate(list(tables.values()), INDEX_COLUMNS)
        sizes = [len(table["seed"]) for table in tables.values()]
        file = np.repeat(np.arange(len(sizes)), sizes)
        row = np.concatenate([np.empty(0, int), *map(np.arange, sizes)])
        ranks = status_ranks(columns["status"])
        solved = columns["status"] == Status.SOLVED.encode()
        identity = [columns["seed"], *columns["setup_id"].view(">u8").reshape(-1, 2).T[::-1]]
        progress = [ranks, columns["attempt"], columns["rounds"], columns["points"], solved]
        order = np.lexsort((-file, -columns["written"], *progress, *identity))
        is_last = np.ones(len(order), bool)
        is_last[:-1] = np.any([key[order[1:]] != key[order[:-1]] for key in identity], axis=0)
        kept = order[is_last]
        return Index(
            list(tables), file[kept], row[kept], {name: c[kept] for name, c in columns.items()}
        )

    def find(self, setup_id: str, seeds: Array) -> Array:
        """The position of each of a setup's seeds, or -1."""
        ids, key = self.columns["setup_id"], setup_id.encode()
        low, high = ids.searchsorted(key, "left"), ids.searchsorted(key, "right")
        if low == high:
            return np.full(len(seeds), -1)
        stored = self.columns["seed"][low:high]
        places = np.minimum(stored.searchsorted(seeds), len(stored) - 1)
        return np.where(stored[places] == seeds, low + places, -1)
