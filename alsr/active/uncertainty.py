"""The paper's five measures of an ensemble's disagreement.

Each maps predictions of shape (models, points) to one value for each point. They are written out
because SciPy's general versions cost more per call than evaluating the ensemble does.
"""

import math
from collections.abc import Callable

import numpy as np

from alsr.protocols import Array

Metric = Callable[[Array], Array]

TRIMMED_SHARE = 0.3
SMALLEST_ENSEMBLE = 3  # the entropy estimate needs three values


def _trimmed(values: Array) -> Array:
    cut = int(TRIMMED_SHARE * len(values))
    return np.sort(values, axis=0)[cut : len(values) - cut]


def std_over_mean(predictions: Array) -> Array:
    """Eq. 1."""
    return predictions.std(axis=0) / np.abs(predictions).mean(axis=0)


def trimmed_std_over_trimmed_mean(predictions: Array) -> Array:
    """Eq. 2."""
    return _trimmed(predictions).std(axis=0) / _trimmed(np.abs(predictions)).mean(axis=0)


def std_over_trimmed_mean(predictions: Array) -> Array:
    """Eq. 3."""
    return predictions.std(axis=0) / _trimmed(np.abs(predictions)).mean(axis=0)


def std(predictions: Array) -> Array:
    """Eq. 4."""
    return predictions.std(axis=0)


def entropy(predictions: Array) -> Array:
    """Eq. 5, by Van Es's spacing estimate, which is SciPy's choice for up to ten values."""
    count = len(predictions)
    window = 1 if count <= 4 else math.floor(math.sqrt(count) + 0.5)
    ordered = np.sort(predictions, axis=0)
    spacings = np.log(ordered[window:] - ordered[:-window])
    return spacings.sum(axis=0) / (count - window) + sum(1 / k for k in range(window, count + 1))


def measure(metric: Metric, predictions: Array) -> Array:
    """The metric, with -inf wherever it or any prediction is not finite: such points never win."""
    with np.errstate(all="ignore"):
        values = metric(predictions)
    return np.where(np.isfinite(values) & np.isfinite(predictions).all(axis=0), values, -np.inf)
