"""A formula over a box, and how users write one down."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from pydantic import Field

from alsr.errors import UserError, located
from alsr.programs.parse import can_name_variable, normal_name, parse
from alsr.programs.printer import format_program
from alsr.space import Space, Variable
from alsr.validation import Schema, validate

MAX_VARIABLES = 1000
LARGEST_BOUND = 1e100  # leaves room to widen the box and to square


class ProblemTable(Schema):
    name: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")
    formula: str
    variables: dict[str, Any] = Field(min_length=1, max_length=MAX_VARIABLES)
    number: int | None = None
    title: str = ""
    credit: str = ""


@dataclass(frozen=True)
class Problem:
    name: str
    formula: str
    space: Space
    number: int | None = None  # in the source that `credit` names
    title: str = ""
    credit: str = ""

    @property
    def definition(self) -> dict[str, Any]:
        """The problem's part of a setup: no name, and no trace of how the formula was spaced."""
        return {
            "formula": format_program(parse(self.formula, self.space.names), self.space.names),
            "variables": [asdict(variable) for variable in self.space.variables],
        }


def space_of(definition: Mapping[str, Any]) -> Space:
    return Space(tuple(Variable(**variable) for variable in definition["variables"]))


def read_problem(table: Mapping[str, Any], misplaced: Mapping[str, str] | None = None) -> Problem:
    written = validate(ProblemTable, table, misplaced)
    variables = []
    for name, bounds in written.variables.items():
        with located(f"variables.{name}"):
            variables.append(read_variable(name, bounds))
    space = Space(tuple(variables))
    if len(set(map(normal_name, space.names))) < len(space):
        raise UserError("two names read as the same letters. Rename one.", ("variables",))
    with located("formula"):
        parse(written.formula, space.names)
    return Problem(space=space, **written.model_dump(exclude={"variables"}))


def read_variable(name: str, bounds: Any) -> Variable:
    if not can_name_variable(name):
        raise UserError(
            "a formula cannot use this name. Use letters, digits and _, and no function's name or "
            "Python keyword (write lambda as lambda_)."
        )
    match bounds:
        case [int() | float() as low, int() | float() as high, *rest] if rest in ([], ["log"]):
            pass
        case _:
            raise UserError(f'write a range as [1, 5] or [1, 1000, "log"], not {bounds!r:.60}.')
    if not (abs(low) <= LARGEST_BOUND and abs(high) <= LARGEST_BOUND):
        raise UserError(f"the ends must be numbers within ±{LARGEST_BOUND:g}. Rescale them.")
    if low > high:
        raise UserError(f"the range is reversed. Write [{high}, {low}].")
    if math.isclose(low, high, rel_tol=1e-12):
        raise UserError("the range is empty. Widen it, or write the value into the formula.")
    if rest and low <= 0:
        raise UserError("a logarithmic range must be positive. Raise its low end above 0.")
    return Variable(name, float(low), float(high), log=bool(rest))
