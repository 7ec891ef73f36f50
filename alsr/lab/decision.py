"""Turn a formula that ranks two classes into one that decides between them."""

from alsr.costs import cheapest_threshold
from alsr.lab.model import Model
from alsr.protocols import Array


def as_decision(scorer: Model, X: Array, is_positive: Array, weight: float | None) -> Model:
    """The formula less its cheapest threshold on these rows, so that above 0 is positive."""
    scorer = scorer.with_program(scorer.program.without_intercept())
    threshold = cheapest_threshold(scorer.predict(X), is_positive, weight)
    return scorer.with_program(scorer.program.aligned(1, -threshold))
