"""Turn a formula that ranks two classes into one that decides between them."""

from dataclasses import replace

from alsr.costs import cheapest_threshold
from alsr.lab.model import Model
from alsr.programs.printer import format_program
from alsr.protocols import Array


def as_decision(scorer: Model, X: Array, is_positive: Array, weight: float | None) -> Model:
    """The formula less its cheapest threshold on these rows, so that above 0 is positive."""
    threshold = cheapest_threshold(scorer.predict(X), is_positive, weight)
    decision = scorer.program.aligned(1, -threshold)
    return replace(scorer, formula=format_program(decision, scorer.symbols))
