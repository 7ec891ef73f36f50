"""Decide whether a problem is solved, on points that the learner and the sampler never see."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from alsr.accuracy import EXACT, is_constant, relative_errors
from alsr.protocols import Array, Models, Rows
from alsr.space import Space

REVISION = 1  # raise it with any change that alters a verdict
VALIDATION_POINTS = 1000
SHARE_OUTSIDE = 0.9
# Mean squares see only the largest responses, so most points must also be right for their size.
POINTWISE_ERROR, SHARE_POINTWISE = 1e-5, 0.98

Truth = Callable[[Array], Array]


@dataclass(frozen=True)
class Verdict:
    solved: bool
    model: int  # the model that solved it, or else the learner's best
    error: float  # that model's relative error on the validation points


Judge = Callable[[Models], Verdict]


def describe_judge(name: str) -> dict[str, Any]:
    return {"name": name, "revision": REVISION}


def no_verdict(models: Models) -> Verdict:
    """For a problem without an answer key."""
    return Verdict(False, models.best, math.nan)


def by_held_out_rows(rows: Rows, tolerance: float) -> Judge:
    def judge(models: Models) -> Verdict:
        error = relative_errors(models.take([models.best]).predict(rows.X), rows.y)[0]
        return Verdict(bool(error < tolerance), models.best, error)

    return judge


def _finite_sample(rng: np.random.Generator, space: Space, truth: Truth) -> Rows:
    X = space.uniform(rng, VALIDATION_POINTS)
    y = truth(X)
    return Rows(X[np.isfinite(y)], y[np.isfinite(y)])


class FormulaJudge:
    """With the rule "any", the paper's, any model may pass inside the box.

    With "best", the one named model must pass there, at small responses too, and hold outside
    the box, because a close approximation can pass inside. Where answers are noisy, no model's
    constants can be exact: the named model's structure is judged instead.
    """

    def __init__(
        self, rng: np.random.Generator, rule: str, space: Space, truth: Truth, is_noisy: bool
    ) -> None:
        self.rule, self.is_noisy, self.names = rule, is_noisy, space.names
        self.inside = _finite_sample(rng, space, truth)
        self.outside = _finite_sample(rng, space.widened(), truth)
        if len(self.inside.y) < 2 or is_constant(self.inside.y):
            raise ValueError("the response is constant or undefined on the validation points")

    def __call__(self, models: Models) -> Verdict:
        X, y, *_ = self.inside
        if self.rule == "any" and not self.is_noisy:
            errors = relative_errors(models.predict(X), y)
            model = (
                int(errors.argmin()) if errors[models.best] >= EXACT > errors.min() else models.best
            )
            return Verdict(bool(errors[model] < EXACT), model, errors[model])
        named: Models | None = models.take([models.best])
        error = relative_errors(models.take([models.best]).predict(X), y)[0]
        if self.is_noisy:
            from alsr.active.structure import refitted  # noqa: PLC0415 - it loads kernels

            named = refitted(
                models.formula(models.best, self.names),
                self.names,
                self.inside,
                models.always_has_intercept,
            )
        return Verdict(named is not None and self._passes(named), models.best, error)

    def _passes(self, model: Models) -> bool:
        X, y, *_ = self.inside
        predictions = model.predict(X)[0]
        if not relative_errors(predictions, y) < EXACT:
            return False
        if self.rule == "any":
            return True
        sizes = np.maximum(np.abs(y), np.abs(y[y != 0]).min())
        if np.mean(np.abs(predictions - y) <= POINTWISE_ERROR * sizes) < SHARE_POINTWISE:
            return False
        deviation = sizes.max() * np.std(y / sizes.max())
        X, y, *_ = self.outside
        # The response can be far larger out there, and its rounding error with it.
        tolerance = math.sqrt(EXACT) * np.hypot(deviation, y)
        with np.errstate(all="ignore"):
            holds = np.abs(model.predict(X)[0] - y) < tolerance
        return bool(holds.sum() >= SHARE_OUTSIDE * len(y))
