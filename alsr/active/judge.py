"""Decide whether a problem is solved, on points that the learner and the sampler never see."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from alsr.accuracy import EXACT, is_constant, relative_errors
from alsr.protocols import Array, Models
from alsr.space import Space

REVISION = 1  # raise it with any change that alters a verdict
VALIDATION_POINTS = 1000
SHARE_OUTSIDE = 0.9

Truth = Callable[[Array], Array]


@dataclass(frozen=True)
class Verdict:
    solved: bool
    model: int  # the model that solved it, or else the learner's best
    error: float  # that model's relative error inside the box


def describe_judge(name: str) -> dict[str, Any]:
    return {"name": name, "revision": REVISION}


def finite_sample(rng: np.random.Generator, space: Space, truth: Truth) -> tuple[Array, Array]:
    """Those of VALIDATION_POINTS uniform points at which the truth is finite, and its values."""
    X = space.uniform(rng, VALIDATION_POINTS)
    y = truth(X)
    return X[np.isfinite(y)], y[np.isfinite(y)]


class Judge:
    """With the rule "any", the paper's, any model may pass inside the box.

    With "best", the one named model must pass there and hold outside the box too, because a
    close approximation can pass inside.
    """

    def __init__(self, rng: np.random.Generator, rule: str, space: Space, truth: Truth) -> None:
        self.rule = rule
        self.inside = finite_sample(rng, space, truth)
        self.outside = finite_sample(rng, space.widened(), truth)
        if len(self.inside[1]) < 2 or is_constant(self.inside[1]):
            raise ValueError("the response is constant or undefined on the validation points")

    def __call__(self, models: Models) -> Verdict:
        X, y = self.inside
        if self.rule == "any":
            errors = relative_errors(models.predict(X), y)
            passed = errors.min() < EXACT <= errors[models.best]
            model = int(errors.argmin()) if passed else models.best
            return Verdict(bool(errors[model] < EXACT), model, errors[model])
        named = models.take([models.best])
        error = relative_errors(named.predict(X), y)[0]
        return Verdict(bool(error < EXACT) and self._holds_outside(named), models.best, error)

    def _holds_outside(self, model: Models) -> bool:
        X, y = self.outside
        scale = np.abs(self.inside[1]).max()
        # The response can be far larger out there, and its rounding error with it.
        tolerance = np.sqrt(EXACT) * np.hypot(scale * np.std(self.inside[1] / scale), y)
        with np.errstate(all="ignore"):
            holds = np.abs(model.predict(X)[0] - y) < tolerance
        return bool(holds.sum() >= SHARE_OUTSIDE * len(y))
