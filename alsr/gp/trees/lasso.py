"""The lasso's path by coordinate descent (Friedman, Hastie and Tibshirani 2010).

Columns and target are standardised, so the data enters through their correlations alone. A
learner fits thousands of small paths a second, where a library's call for each penalty would
cost more than the arithmetic.
"""

from typing import NamedTuple

import numpy as np

from alsr.programs.interpreter import aligned_empty, padded
from alsr.programs.jit import entry_point, inline
from alsr.programs.lanes import BYTES, address_of, fma, load, store
from alsr.protocols import Array

PENALTIES = 100
FEWEST_PENALTIES = 5
SMALLEST_GAIN = 1e-5  # of R**2, from one penalty to the next
FULL_FIT = 0.99999
TOLERANCE = 1e-3  # on a sweep's largest change of a weight
MOST_SWEEPS = 50


class Path(NamedTuple):
    weights: Array  # (solutions, columns), by falling penalty
    r_squared: Array


@inline
def _sweep(gram: Array, slopes: Array, weights: Array, penalty: float) -> float:
    """Move each weight to its optimum in turn; give the largest move.

    `slopes`, each column's correlation with the residuals, are kept up to date. They and the
    rows of `gram` are padded to whole vectors.
    """
    largest = 0.0
    for j in range(len(weights)):
        free = slopes[j] + weights[j]
        change = max(free - penalty, 0.0) + min(free + penalty, 0.0) - weights[j]
        if change != 0.0:
            weights[j] += change
            largest = max(largest, abs(change))
            row, target = address_of(gram) + 8 * j * len(slopes), address_of(slopes)
            for offset in range(0, 8 * len(slopes), BYTES):
                store(target + offset, fma(load(row + offset), -change, load(target + offset)))
    return largest


@entry_point
def _descend(
    gram: Array, correlations: Array, penalties: Array, tolerance: float, slopes: Array, path: Path
) -> int:
    """Fill `path`, which starts as zeros, until it stops gaining; give the number of solutions."""
    for step in range(1, len(penalties)):
        weights = path.weights[step]
        for j in range(len(weights)):
            weights[j] = path.weights[step - 1, j]
        for _ in range(MOST_SWEEPS):
            if _sweep(gram, slopes, weights, penalties[step]) < tolerance:
                break
        explained = 0.0
        for j in range(len(weights)):
            explained += weights[j] * (correlations[j] + slopes[j])
        path.r_squared[step] = explained
        is_flat = explained - path.r_squared[step - 1] < SMALLEST_GAIN * explained
        if step + 1 >= FEWEST_PENALTIES and (is_flat or explained > FULL_FIT):
            return step + 1
    return len(penalties)


_SHARES = {is_wide: np.geomspace(1, 0.05 if is_wide else 1e-4, PENALTIES) for is_wide in (0, 1)}


def lasso_path(gram: Array, correlations: Array, rows: int, tolerance: float = TOLERANCE) -> Path:
    """`gram` has a diagonal of 1, but for a column of zeros, which never enters."""
    columns = len(correlations)
    penalties = np.abs(correlations).max(initial=0) * _SHARES[columns > rows]
    path = Path(np.zeros((PENALTIES, columns)), np.zeros(PENALTIES))
    table = aligned_empty(columns + 1, padded(columns))
    table[:-1, :columns], table[-1, :columns], table[:, columns:] = gram, correlations, 0
    count = _descend(table, correlations, penalties, tolerance, table[-1], path)
    return Path(path.weights[:count], path.r_squared[:count])
