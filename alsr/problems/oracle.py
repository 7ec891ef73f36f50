"""Answer queries from a problem's formula."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from alsr.accuracy import is_constant
from alsr.errors import UserError
from alsr.problems.problem import space_of
from alsr.programs.evaluate import Batch
from alsr.programs.parse import parse
from alsr.protocols import Array

CHECKED_POINTS = 1000
FEWEST_FINITE = 50


class FormulaOracle:
    def __init__(self, definition: Mapping[str, Any]) -> None:
        self.space = space_of(definition)
        self._formula = Batch([parse(definition["formula"], self.space.names)])

    def __call__(self, X: Array) -> Array:
        """The response at each row: not finite where the formula is undefined."""
        return self._formula(X)[0]

    def check(self) -> None:
        """Refuse a response from which nothing can be learnt."""
        y = self(self.space.uniform(np.random.default_rng(0), CHECKED_POINTS))
        y = y[np.isfinite(y)]
        if len(y) < FEWEST_FINITE:
            raise UserError(
                "the response is undefined nearly everywhere in these ranges. Change the ranges."
            )
        if is_constant(y):
            raise UserError(
                "the response is constant in these ranges. Change the formula or the ranges."
            )
