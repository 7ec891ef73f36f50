"""Values that each member draws for itself.

{ choose = [a, b], weights = [3, 1] }     one of these; equally likely without weights
{ low = 10, high = 50, step = 10 }        a stepped range; whole ends imply a step of 1
{ low = 0.001, high = 1.0, log = true }   uniform, or uniform in the logarithm
"""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from alsr.errors import UserError
from alsr.problems.problem import read_variable
from alsr.space import Space
from alsr.validation import Schema, validate


class _Choice(Schema):
    choose: list[Any] = Field(min_length=1)
    weights: list[Annotated[float, Field(gt=0)]] | None = None


class _Range(Schema):
    low: int | float
    high: int | float
    step: int | float | None = None
    log: bool = False

    @property
    def is_whole(self) -> bool:
        return all(type(value) is int for value in (self.low, self.high, self.step or 1))

    @property
    def space(self) -> Space:
        step = self.step if self.step is not None else 1 if self.is_whole else None
        options = [*["log"] * self.log, *[step] * (step is not None)]
        return Space((read_variable("value", [self.low, self.high, *options]),))


def _read(value: Any) -> _Choice | _Range:
    if not (isinstance(value, dict) and value.keys() & {"choose", "low", "high"}):
        return _Choice(choose=[value])
    if "choose" not in value:
        return validate(_Range, value)
    choice = validate(_Choice, value)
    if choice.weights and len(choice.weights) != len(choice.choose):
        raise UserError("give as many `weights` as there are values to choose from.")
    return choice


def _at(factor: _Range, unit: float) -> float:
    value = factor.space.from_unit(np.array([unit], float)).item()
    return round(value) if factor.is_whole else value


def extremes(value: Any) -> list[Any]:
    """The values to check: every choice, or both ends of a range."""
    factor = _read(value)
    return factor.choose if isinstance(factor, _Choice) else [_at(factor, 0), _at(factor, 1)]


def draw(rng: np.random.Generator, values: Mapping[str, Any]) -> dict[str, Any]:
    drawn = {}
    for key in sorted(values):
        factor = _read(values[key])
        if isinstance(factor, _Range):
            drawn[key] = _at(factor, rng.random())
        else:
            weights = np.array(factor.weights or [1.0] * len(factor.choose))
            drawn[key] = factor.choose[rng.choice(len(weights), p=weights / weights.sum())]
    return drawn
