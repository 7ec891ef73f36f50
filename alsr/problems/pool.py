"""A file of measurements as a problem: some rows can be asked for, and the rest judge."""

import functools
import math
from pathlib import Path

import numpy as np

from alsr.errors import UserError
from alsr.plugins import file_digest
from alsr.problems.oracle import Answer
from alsr.protocols import Array, Rows
from alsr.tables.measurements import Measurements, read_measurements

FEWEST_ROWS = 8


@functools.lru_cache(maxsize=4)
def read_pool(path: str, target: str, expected_digest: str | None = None) -> Measurements:
    measurements = read_measurements(Path(path), target)
    if expected_digest and file_digest(Path(path)) != expected_digest:
        raise UserError(f"{path} has changed since the campaign began. Run it again.")
    if len(np.unique(measurements.rows.X, axis=0)) < FEWEST_ROWS:
        raise UserError(f"a pool needs {FEWEST_ROWS} or more different complete rows. Add some.")
    return measurements


class PoolOracle:
    """Replicates stay on one side of the split, and a query gets the first of them."""

    def __init__(self, rng: np.random.Generator, rows: Rows, held_out: float) -> None:
        points, first, group = np.unique(rows.X, axis=0, return_index=True, return_inverse=True)
        count = int(np.clip(round(held_out * len(points)), 2, len(points) - 3))
        is_held_out = rng.permutation(len(points)) < count
        self.held_out = rows.take(is_held_out[group])
        self.pool, self._answers = points[~is_held_out], rows.y[first[~is_held_out]]

    def __call__(self, point: Array, index: int) -> Answer:
        (matches,) = np.nonzero((self.pool == point).all(axis=1))
        if len(matches) == 0:
            return Answer(math.nan, "the point is not in the pool")
        return Answer(float(self._answers[matches[0]]))
