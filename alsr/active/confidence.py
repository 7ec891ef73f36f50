"""Decide, with no answer key, whether the best model is right: it must predict new points."""

from dataclasses import dataclass

import numpy as np

from alsr.accuracy import relative_errors
from alsr.active.auto import on_error_scale
from alsr.protocols import Array, Models, Rows

EXACT_ERROR = 1e-11  # relative; a close approximation seldom gets so near at a new point
EXACT_STREAK = 2
NOISY_DEVIATIONS = 4.0
UNEXPLAINED = 0.05  # a model that leaves more of the variance is no law


def noisy_streak(rows: int) -> int:
    """How many noisy points one structure must have predicted."""
    return min(max(rows // 3, 12), 60)


@dataclass(frozen=True)
class Streak:
    """How many of the latest points the best model of the time predicted before it saw them."""

    exact: int = 0
    within_noise: int = 0  # while its structure stayed the same

    def after_answer(self, models: Models, known: Rows, point: Array, answer: float) -> "Streak":
        best = models.take([models.best])
        prediction = best.predict(point[None])[0, 0]
        with np.errstate(all="ignore"):
            floor = 1e-3 * np.median(np.abs(known.y))
            is_exact = abs(prediction - answer) <= EXACT_ERROR * (abs(answer) + floor)
            actual = on_error_scale(np.append(known.y, answer), best.knee)
            predicted = on_error_scale(np.append(best.predict(known.X)[0], prediction), best.knee)
            errors = (actual - predicted) / (np.abs(actual).max() or 1.0)
            is_usual = abs(errors[-1]) <= NOISY_DEVIATIONS * np.sqrt(np.square(errors[:-1]).mean())
        return Streak((self.exact + 1) * bool(is_exact), (self.within_noise + 1) * bool(is_usual))

    def after_search(self, before: Models, after: Models) -> "Streak":
        same = before.structure(before.best) == after.structure(after.best)
        return Streak(self.exact, self.within_noise * same)

    def is_convincing(self, models: Models, known: Rows) -> bool:
        if max(models.structure(models.best)) < 0:  # a constant: the box may hold more
            return False
        if self.exact >= EXACT_STREAK:
            return True
        if self.within_noise < noisy_streak(len(known.y)):
            return False
        error = relative_errors(models.predict(known.X)[models.best], known.y)
        # Errors this small are an approximation's: no instrument is so good.
        return bool(1e-9 < error < UNEXPLAINED)
