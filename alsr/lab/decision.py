"""Turn a formula that ranks two classes into one that decides between them."""

from dataclasses import replace

from alsr.costs import cheapest_threshold
from alsr.lab.model import Model
from alsr.programs.printer import format_program
from alsr.programs.program import Program
from alsr.protocols import Array


def as_decision(scorer: Model, X: Array, is_positive: Array, weight: float | None) -> Model:
    """The formula less its cheapest threshold on these rows, so that above 0 is positive."""
    scorer = _with_program(scorer, scorer.program.without_intercept())
    threshold = cheapest_threshold(scorer.predict(X), is_positive, weight)
    return _with_program(scorer, scorer.program.aligned(1, -threshold))


def _with_program(model: Model, program: Program) -> Model:
    return replace(model, formula=format_program(program, model.symbols))
