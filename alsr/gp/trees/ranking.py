"""Order a population on several objectives, all minimised and given as (models, objectives)."""

import numpy as np

from alsr.protocols import Array


def _dominates(objectives: Array) -> Array:
    """[i, j] is true if model i is nowhere worse than model j, and somewhere better."""
    no_worse = np.logical_and.reduce([values[:, None] <= values for values in objectives.T])
    return no_worse & ~no_worse.T


def domination_counts(objectives: Array) -> Array:
    return _dominates(objectives).sum(axis=0)


def front_numbers(objectives: Array) -> Array:
    """NSGA-II's non-dominated sorting."""
    dominates, fronts = _dominates(objectives), np.zeros(len(objectives), int)
    counts = dominates.sum(axis=0)
    while (is_left := counts > 0).any():
        fronts += is_left
        is_front = counts == 0
        counts -= dominates[is_front].sum(axis=0) + is_front
    return fronts


def crowding_distances(objectives: Array, ranks: Array) -> Array:
    """Among models of one rank: the gap between a model's neighbours, summed over objectives."""
    distances = np.zeros(len(ranks))
    for values in objectives.T:
        order = np.lexsort((values, ranks))
        ordered, groups = values[order], ranks[order]
        low = ordered[groups.searchsorted(groups)]
        span = ordered[groups.searchsorted(groups, "right") - 1] - low
        gaps = np.full(len(ranks), np.inf)
        (inner,) = np.nonzero(groups[2:] == groups[:-2])
        gaps[inner + 1] = (ordered[inner + 2] - ordered[inner]) / np.maximum(span[inner], 1e-300)
        distances[order] += gaps
    return distances


def best_first(objectives: Array, ranks: Array) -> Array:
    return np.lexsort((-crowding_distances(objectives, ranks), ranks))


def knee(objectives: Array) -> int:
    """The model nearest the ideal point, with each objective scaled to [0, 1]."""
    scaled = (objectives - objectives.min(axis=0)) / np.maximum(np.ptp(objectives, axis=0), 1e-300)
    return int(np.square(scaled).sum(axis=1).argmin())
