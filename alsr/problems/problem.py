"""A system to be measured, and how users write one down."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from pydantic import Field

from alsr.errors import UserError, located
from alsr.programs.parse import can_name_variable, normal_name, parse
from alsr.programs.printer import format_program
from alsr.space import Space, Variable
from alsr.validation import Name, Schema, validate

MAX_VARIABLES = 1000
LARGEST_BOUND = 1e100  # leaves room to widen the box and to square


class ProblemTable(Schema):
    name: Name
    formula: str
    variables: dict[str, Any] = Field(min_length=1, max_length=MAX_VARIABLES)
    number: int | None = None
    title: str = ""
    credit: str = ""


@dataclass(frozen=True)
class Problem:
    name: str
    formula: str | None  # None if nobody knows it
    space: Space
    number: int | None = None  # in the source that `credit` names
    title: str = ""
    credit: str = ""
    oracle: dict[str, Any] | None = None  # what answers, if not the formula
    sources: dict[str, Any] = field(default_factory=dict)  # where its files are

    @cached_property
    def definition(self) -> dict[str, Any]:
        """The problem's part of a setup: no name, no path, none of the formula's spacing."""
        names = self.space.names
        return {
            "formula": self.formula and format_program(parse(self.formula, names), names),
            "variables": [asdict(variable) for variable in self.space.variables],
            "oracle": self.oracle,
        }


def read_problem(table: Mapping[str, Any], misplaced: Mapping[str, str] | None = None) -> Problem:
    written = validate(ProblemTable, table, misplaced)
    space = read_space(written.variables, written.formula)
    return Problem(space=space, **written.model_dump(exclude={"variables"}))


def read_space(ranges: Mapping[str, Any], formula: str | None = None) -> Space:
    """Also checks that `formula` is one over these variables."""
    variables = []
    for name, bounds in ranges.items():
        with located(f"variables.{name}"):
            if not can_name_variable(name):
                raise UserError(
                    "a formula cannot use this name. Use letters, digits and _, and no function's "
                    "name or Python keyword (write lambda as lambda_)."
                )
            variables.append(read_variable(name, bounds))
    space = Space(tuple(variables))
    if len(set(map(normal_name, space.names))) < len(space):
        raise UserError("two names read as the same letters. Rename one.", ("variables",))
    if formula is not None:
        with located("formula"):
            parse(formula, space.names)
    return space


def read_variable(name: str, bounds: Any) -> Variable:
    """From [low, high], followed by "log", by "int" or a step, or by both."""
    parts: list[Any] = bounds if isinstance(bounds, list) and len(bounds) > 1 else [None] * 2
    low, high, *options = parts
    log = "log" in options
    steps = [1 if option == "int" else option for option in options if option != "log"]
    are_numbers = all(type(value) in (int, float) for value in (low, high, *steps))
    if not are_numbers or len(steps) > 1 or not all(step > 0 for step in steps):
        raise UserError(
            f'give a low and a high end, then perhaps "log", "int" or a step; not {bounds!r:.60}.'
        )
    if not (abs(low) <= LARGEST_BOUND and abs(high) <= LARGEST_BOUND):
        raise UserError(f"the ends must be numbers within ±{LARGEST_BOUND:g}. Rescale them.")
    if low > high:
        raise UserError(f"the range is reversed. Write {high} first, then {low}.")
    if "int" in options:
        low, high = math.ceil(low), math.floor(high)
    if low > high or math.isclose(low, high, rel_tol=1e-12) or (steps and steps[0] > high - low):
        raise UserError("the range holds one value at most. Widen it, or drop the variable.")
    if log and low <= 0:
        raise UserError("a logarithmic range must be positive. Raise its low end above 0.")
    return Variable(name, float(low), float(high), log, float(steps[0]) if steps else None)
