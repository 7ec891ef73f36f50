"""Read constraints such as `a + b <= 1`."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from alsr.active.domain import Constraint
from alsr.errors import UserError, located
from alsr.programs.evaluate import Batch
from alsr.programs.parse import parse
from alsr.protocols import Array

ROUNDING = 1e-12  # so that 0.7 + 0.3 counts as 1


def parse_constraint(text: str, symbols: Sequence[str]) -> Constraint:
    with located(f"constraint {text!r}"):
        plain = text.replace("\N{LESS-THAN OR EQUAL TO}", "<=").replace(
            "\N{GREATER-THAN OR EQUAL TO}", ">="
        )
        parts = re.split(r"(<=|>=|<|>)", plain)
        if len(parts) < 3:
            raise UserError("write it with <, <=, > or >=. For an equality, drop one variable.")
        sides = Batch([parse(side, symbols) for side in parts[::2]])

    def is_met(X: Array) -> Array:
        met = np.ones(len(X), bool)
        with np.errstate(all="ignore"):
            for sign, (left, right) in zip(parts[1::2], itertools.pairwise(sides(X)), strict=True):
                slack = right - left if sign.startswith("<") else left - right
                margin = ROUNDING * (np.abs(left) + np.abs(right))
                met &= slack >= -margin if sign.endswith("=") else slack > margin
        return met

    return is_met
