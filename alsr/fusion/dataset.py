"""A converted table, split into training, fusion and test rows. See docs/results.md."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from alsr.errors import UserError, located
from alsr.manifest import digest, require_version
from alsr.protocols import Array, Rows

FORMAT = "alsr-table"
VERSION = 1
SPLITS = TRAINING, FUSION, TEST = "training", "fusion", "test"
BLOCK_VALUES = 1 << 20
PIECES = 1024  # a share is at least this many runs of rows, so that it spans the file


def dataset_path(folder: Path, problem: Mapping[str, Any]) -> Path:
    return folder / "data" / f"{digest(problem)}.h5"


class Dataset:
    """A split is an array of inputs for each class, or one array that ends in the response."""

    def __init__(self, folder: Path, problem: Mapping[str, Any]) -> None:
        self._path = dataset_path(folder, problem)
        with self._reading():
            self._file = h5py.File(self._path, "r", locking=False, rdcc_nbytes=0)
            require_version(self._file.attrs["version"], VERSION)
            self.classes: tuple[str, ...] = tuple(self._file.attrs["classes"])
            self._strata = {
                split: [self._file[f"{split}/{n}"] for n in range(len(self.classes) or 1)]
                for split in SPLITS
            }

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        """HDF5 checks its own records and each chunk of rows, and has no one error for damage."""
        with located(self._path):
            try:
                yield
            except (OSError, KeyError, RuntimeError):
                raise UserError(
                    "it is missing or damaged. Delete it, and `alsr run` converts the table again."
                ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def _read(self, stratum: h5py.Dataset, rows: slice) -> Array:
        with self._reading():
            return stratum[rows]

    def _rows(self, block: Array, stratum: int) -> Rows:
        if self.classes:
            return Rows(block, np.full(len(block), float(stratum)))
        return Rows(block[:, :-1], block[:, -1])

    def counts(self, split: str) -> Array:
        """The rows of each class."""
        return np.array([len(stratum) for stratum in self._strata[split]])

    def blocks(self, split: str, stride: int = 1) -> Iterator[Rows]:
        """Every `stride`-th row of a split, always in the same order."""
        before = 0
        for number, stratum in enumerate(self._strata[split]):
            step = max(BLOCK_VALUES // stratum.shape[1], 1)
            for start in range(0, len(stratum), step):
                block = self._read(stratum, slice(start, start + step))
                block = block[-(before + start) % stride :: stride]
                if len(block):
                    yield self._rows(block, number)
            before += len(stratum)

    def responses(self, split: str, stride: int = 1) -> Array:
        return np.concatenate([block.y.copy() for block in self.blocks(split, stride)])

    def share(
        self, rng: np.random.Generator, counts: Sequence[int], columns: Sequence[int]
    ) -> Rows:
        """So many training rows of each class, without replacement. No other row is read."""
        X, y = np.empty((sum(counts), len(columns))), np.empty(sum(counts))
        places, filled = rng.permutation(len(y)), 0
        for number, stratum in enumerate(self._strata[TRAINING]):
            for run in _runs(rng, len(stratum), counts[number]):
                block = self._rows(self._read(stratum, run), number)
                own, filled = places[filled : filled + len(block.y)], filled + len(block.y)
                X[own], y[own] = block.X[:, columns], block.y
        return Rows(X, y)


def _runs(rng: np.random.Generator, rows: int, wanted: int) -> Iterator[slice]:
    """Random runs that hold `wanted` rows. Conversion shuffled the rows within each part."""
    length, runs = max(wanted // PIECES, 1), []
    pieces = math.ceil(rows / length)
    for piece in rng.choice(pieces, min(wanted // length + 2, pieces), replace=False).tolist():
        if count := min(length, wanted, rows - piece * length):
            runs.append((piece * length, piece * length + count))
            wanted -= count
    return (slice(*run) for run in sorted(runs))
