"""The settings that all learners share, and those of `stackgp` and `hybrid`."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from alsr.errors import nearest
from alsr.programs.operators import OPERATORS
from alsr.threads import ISLANDS
from alsr.validation import Schema

_SPELLINGS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power"}
_SPELLINGS |= {"^": "power"} | {word: each.name for each in OPERATORS for word in each.spellings}
ARITHMETIC = ["add", "subtract", "multiply", "divide"]


def canonical_operators(known: Sequence[str], spellings: list[str]) -> list[str]:
    """Their names, in the order of `known`."""
    names = {word: name for word, name in _SPELLINGS.items() if name in known}
    names |= {name: name for name in known}
    for spelling in spellings:
        if spelling.casefold() not in names:
            raise ValueError(f"unknown operator {spelling!r}. {nearest(spelling, names)}")
    chosen = {names[spelling.casefold()] for spelling in spellings}
    return [name for name in known if name in chosen]


_SMOOTH = [each.name for each in OPERATORS if each.name not in ("maximum", "minimum")]
Operators = Annotated[
    list[str],
    Field(min_length=1, validate_default=True),
    AfterValidator(partial(canonical_operators, _SMOOTH)),
]


INGREDIENTS = (
    *("matching", "scales", "restarts", "add_term", "add_factor", "open_sum", "add_series"),
    *("distil", "alter_factor", "jolt_coefficient", "gather", "rearrange"),
)


def _known_ingredients(names: list[str]) -> list[str]:
    for name in set(names) - set(INGREDIENTS):
        raise ValueError(f"unknown ingredient {name!r}. {nearest(name, INGREDIENTS)}")
    return sorted(set(names))


class SharedSettings(Schema):
    islands: int = Field(ISLANDS, ge=1, le=256)
    formulas: list[str] = Field([], max_length=100)  # to start from


class StackGPSettings(SharedSettings):
    """The paper's Table 1. Rates are percentages of the population."""

    operators: Operators = [
        *ARITHMETIC,
        *("square", "sqrt", "inverse", "exp", "log"),
        *("sin", "cos", "tan", "asin", "acos", "atan", "tanh"),
    ]
    max_size: int = Field(100, ge=1, le=100)
    population: int = Field(300, ge=2, le=100_000)
    generations: int = Field(1000, ge=0, le=10**9)
    mutation_rate: float = Field(79.0, ge=0, le=100)
    crossover_rate: float = Field(11.0, ge=0, le=100)
    spawn_rate: float = Field(10.0, ge=0, le=100)
    elitism_rate: float = Field(10.0, ge=0, le=100)
    tournament_size: int = Field(5, ge=1, le=1000)
    carried: int = Field(20, ge=1, le=10_000)


class HybridSettings(SharedSettings):
    operators: Operators = [
        *ARITHMETIC,
        *("power", "sqrt", "exp", "log", "sin", "cos", "tan"),
        *("asin", "acos", "atan", "tanh", "sinh", "cosh"),
    ]
    max_size: int = Field(60, ge=1, le=250)
    generations: int = Field(120, ge=0, le=10**9)
    without: Annotated[list[str], AfterValidator(_known_ingredients)] = []  # for ablations

    @model_validator(mode="after")
    def _has_its_skeleton(self) -> Self:
        if not {"add", "multiply"} <= set(self.operators):
            raise ValueError("hybrid builds sums of products, so `operators` needs + and *.")
        return self
