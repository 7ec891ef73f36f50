"""The ways to combine members' predictions, which are (members, rows) throughout."""

from typing import NamedTuple

import numpy as np

from alsr.costs import row_costs
from alsr.protocols import Array

REGRESSION_RULES = ("AVE", "MAD", "ARM", "BAM")
CLASSIFICATION_RULES = ("logistic", "vote", "BAM")
SHUFFLES = 100
SMALLEST_DEVIATION = 1e-12  # of the response's size


class Combination(NamedTuple):
    """For classes, a row is positive where the weighted labels and the intercept reach 0."""

    rule: str
    weights: Array
    intercept: float = 0.0

    def values(self, predictions: Array) -> Array:
        """A member that is undefined in a row is left out of it."""
        is_defined = np.isfinite(predictions)
        if self.rule == "MAD":
            return median_average(predictions)
        if is_defined.all():
            return self.weights @ predictions
        # The smallest of weights, so that others step in where all that have one are undefined.
        weights = np.maximum(self.weights, 1e-200)[:, None] * is_defined
        with np.errstate(invalid="ignore"):
            return (weights * np.where(is_defined, predictions, 0)).sum(axis=0) / weights.sum(
                axis=0
            )

    def labels(self, labels: Array) -> Array:
        total = np.full(labels.shape[1], self.intercept)
        for weight, own in zip(self.weights, labels, strict=True):
            total += weight * own
        return total >= 0


def median_average(predictions: Array) -> Array:
    """The mean of the middle three, or of the middle four of an even number."""
    is_defined = np.isfinite(predictions)
    ordered, counts = np.sort(np.where(is_defined, predictions, np.nan), axis=0), is_defined.sum(0)
    places = np.arange(len(predictions))[:, None]
    is_middle = (np.abs(places - (counts - 1) / 2) <= 1.5) & (places < counts)
    with np.errstate(invalid="ignore"):
        return np.where(is_middle, ordered, 0).sum(axis=0) / is_middle.sum(axis=0)


def mixing_weights(rng: np.random.Generator, predictions: Array, y: Array) -> Array:
    """Adaptive regression by mixing (Yang 2001), averaged over random halvings of the rows.

    One half gives each member's deviation, and the other its Gaussian likelihood. That underflows
    from a few hundred rows on, so it is kept as a logarithm.
    """
    with np.errstate(all="ignore"):
        squares = np.square((predictions - y) / (np.abs(y).max() or 1.0))
        is_usable = np.isfinite(squares.sum(axis=1))
    weights, squares = np.zeros(len(predictions)), squares[is_usable]
    first_rows = max(len(y) // 2, 1)
    for _ in range(SHUFFLES if is_usable.any() else 0):
        halves = np.zeros((2, len(y)))
        halves[0, rng.choice(len(y), first_rows, replace=False, shuffle=False)] = 1
        halves[1] = 1 - halves[0]
        first, second = halves @ squares.T
        variances = np.maximum(first / first_rows, SMALLEST_DEVIATION**2)
        logs = -(len(y) - first_rows) / 2 * np.log(variances) - second / (2 * variances)
        likelihoods = np.exp(logs - logs.max())
        weights[is_usable] += likelihoods / likelihoods.sum() / SHUFFLES
    return weights


def for_regression(rng: np.random.Generator, predictions: Array, y: Array) -> list[Combination]:
    """From the fusion rows, for members that come best first."""
    count = len(predictions)
    equal = np.full(count, 1 / count)
    weights = (equal, equal, mixing_weights(rng, predictions, y), np.eye(count)[0])
    return list(map(Combination, REGRESSION_RULES, weights))


def for_classes(labels: Array, is_positive: Array, weight: float | None) -> list[Combination]:
    """As `for_regression`. A tied vote is positive."""
    from sklearn.linear_model import LogisticRegression  # noqa: PLC0415 - slow to import

    count, costs = len(labels), row_costs(is_positive, weight)
    fitted = LogisticRegression(max_iter=1000).fit(
        labels.T.astype(np.float32), is_positive, costs / costs.mean()
    )
    weights = (fitted.coef_[0].astype(float), np.ones(count), np.eye(count)[0])
    intercepts = (float(fitted.intercept_[0]), -count / 2, -0.5)
    return list(map(Combination, CLASSIFICATION_RULES, weights, intercepts))
