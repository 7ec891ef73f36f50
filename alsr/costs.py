"""The cost of a binary classifier: w times its false-negative rate, plus 1 - w times the other.

With w the share of positive rows, that is the share of errors.
"""

import numpy as np

from alsr.protocols import Array


def row_costs(is_positive: Array, weight: float | None) -> Array:
    """What an error on each row adds to the cost."""
    positives = is_positive.sum()
    weight = positives / len(is_positive) if weight is None else weight
    negatives = len(is_positive) - positives
    return np.where(is_positive, weight / max(positives, 1), (1 - weight) / max(negatives, 1))


def cost_of(labels: Array, is_positive: Array, weight: float | None) -> float:
    return float(row_costs(is_positive, weight)[labels != is_positive].sum())


def cheapest_threshold(scores: Array, is_positive: Array, weight: float | None) -> float:
    """Scores above it are called positive. An undefined score is negative at any threshold."""
    is_defined = np.isfinite(scores)
    values, groups = np.unique(scores[is_defined], return_inverse=True)
    if not len(values):
        return 0.0
    changes = (row_costs(is_positive, weight) * np.where(is_positive, 1, -1))[is_defined]
    costs = np.append(0, np.cumsum(np.bincount(groups, changes)))
    margin = 1 + np.abs(values).max()
    cuts = np.concatenate(
        [values[:1] - margin, (values[:-1] + values[1:]) / 2, values[-1:] + margin]
    )
    return float(cuts[costs.argmin()])
