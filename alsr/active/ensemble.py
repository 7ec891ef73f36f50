"""Algorithm 1: choose the models whose disagreement is measured."""

import contextlib

import numpy as np

from alsr.protocols import Array

MAX_CLUSTERS = 10


def cluster(rng: np.random.Generator, points: Array) -> Array:
    """Each row's k-means cluster, for k = min(rows, 10)."""
    from scipy.cluster.vq import ClusterError, kmeans2  # noqa: PLC0415 - slow to import

    distinct, labels = np.unique(points, axis=0, return_inverse=True)
    if len(distinct) <= MAX_CLUSTERS:
        return labels
    scaled = points / np.abs(points).max()
    for _ in range(10):  # a cluster seldom runs empty; another start then mends it
        with contextlib.suppress(ClusterError):
            return kmeans2(scaled, MAX_CLUSTERS, iter=20, minit="++", missing="raise", rng=rng)[1]
    return labels % MAX_CLUSTERS


def best_per_cluster(predictions: Array, y: Array, labels: Array) -> list[int]:
    """For each cluster in turn, the unchosen model with the least squared error on it."""
    with np.errstate(all="ignore"):
        squares = np.square((predictions - y) / (np.abs(y).max() or 1.0))
    chosen: list[int] = []
    for label in np.unique(labels)[: len(predictions)]:
        ranking = np.argsort(squares[:, labels == label].sum(axis=1), kind="stable").tolist()
        chosen.append(next(model for model in ranking if model not in chosen))
    return chosen


def first_k(models: int, rows: int) -> list[int]:
    """What the authors' code does in effect: it takes the first models, whatever the clusters."""
    return list(range(min(models, rows, MAX_CLUSTERS)))
