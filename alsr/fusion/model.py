"""Several formulas and a rule that combines them, which predicts, saves and loads as one."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

import alsr
from alsr.active.proposals import Situation
from alsr.active.samplers import CANDIDATES
from alsr.atomic import write_text
from alsr.errors import UserError
from alsr.fusion.rules import CLASSIFICATION_RULES, REGRESSION_RULES, Combination
from alsr.lab.model import Model, checked_models
from alsr.manifest import require_version
from alsr.protocols import Array
from alsr.validation import Schema, validate

FORMAT = "alsr-fused-model"
VERSION = 1


@dataclass(frozen=True, eq=False)
class FusedModel:
    members: tuple[Model, ...]  # over the same symbols; for classes, above 0 is the second
    combination: Combination
    target: str
    classes: tuple[str, ...] = ()  # the negative and the positive one; none for regression

    @property
    def symbols(self) -> tuple[str, ...]:
        return self.members[0].symbols

    @property
    def columns(self) -> tuple[str, ...]:
        return self.members[0].columns

    @property
    def used(self) -> list[int]:
        return sorted({place for member in self.members for place in member.used})

    def predict(self, X: Any) -> Array:
        """X is as for `Model.predict`. Classes come as text."""
        return self.predict_with_spread(X)[0]

    def spread(self, X: Any) -> Array:
        """The members' standard deviation; for classes, that of their labels as 0 and 1."""
        return self.predict_with_spread(X)[1]

    def predict_with_spread(self, X: Any) -> tuple[Array, Array]:
        predictions = np.array([member.predict(X) for member in self.members])
        shape, predictions = predictions.shape[1:], predictions.reshape(len(predictions), -1)
        if self.classes:
            predictions = predictions > 0
            fused = np.array(self.classes)[self.combination.labels(predictions).astype(int)]
        else:
            fused = self.combination.values(predictions)
        spread = np.ma.masked_invalid(predictions).std(axis=0).filled(np.nan)
        return fused.reshape(shape), spread.reshape(shape)

    def sampler(self, rng: np.random.Generator, situation: Situation) -> Array:
        """The candidate with the widest spread: a `method` for `ActiveLearner`."""
        points = situation.candidates(rng, CANDIDATES)
        spread = self.spread(dict(zip(situation.space.names, points.T, strict=True)))
        return points[np.nan_to_num(spread, nan=-1).argmax()]

    def __str__(self) -> str:
        """The rule, over the members m1, m2 and so on."""
        rule, weights, intercept = self.combination
        if rule == "MAD":
            return f"the mean of the middle ones of m1 to m{len(weights)}"
        term = "{!r}*(m{} > 0)" if self.classes else "{!r}*m{}"
        total = " + ".join(term.format(w, n) for n, w in enumerate(weights.tolist(), start=1) if w)
        if not self.classes:
            return total
        return f"{self.classes[1]!r} if {total or 0} >= {-intercept!r} else {self.classes[0]!r}"

    def save(self, path: str | os.PathLike[str]) -> None:
        rule, weights, intercept = self.combination
        file = _File(
            format="alsr-fused-model",
            version=VERSION,
            alsr=alsr.__version__,
            inputs=dict(zip(self.symbols, self.columns, strict=True)),
            target=self.target,
            classes=list(self.classes),
            rule=rule,
            weights=weights.tolist(),
            intercept=intercept,
            members=[member.formula for member in self.members],
        )
        write_text(Path(path), json.dumps(file.model_dump(), indent=2, ensure_ascii=False) + "\n")


class _File(Schema):
    format: Literal["alsr-fused-model"]
    version: int
    alsr: str
    inputs: dict[str, str]  # symbol: column
    target: str
    classes: list[str] = Field(max_length=2)
    rule: str
    weights: list[float]
    intercept: float
    members: list[str]


def model_of(document: Mapping[str, Any]) -> FusedModel:
    """From a file's content."""
    require_version(document.get("version"), VERSION)
    file = validate(_File, document)
    rules = CLASSIFICATION_RULES if file.classes else REGRESSION_RULES
    if file.rule not in rules or len(file.weights) != len(file.members) or len(file.classes) == 1:
        raise UserError("its rule, weights and classes do not fit its members. Save it again.")
    formulas = {f"m{number}": text for number, text in enumerate(file.members, start=1)}
    combination = Combination(file.rule, np.array(file.weights), file.intercept)
    members = tuple(checked_models(file.inputs, formulas))
    return FusedModel(members, combination, file.target, tuple(file.classes))
