"""Median points, when some trials never found the solution.

A trial's **need** is the number of points at which it is solved, and infinity if that is beyond
the cap. One that failed or ran out of time has a best-case and a worst-case need.
"""

import math
from typing import NamedTuple

import numpy as np

from alsr.protocols import Array


class Bound(NamedTuple):
    """A number of points that was reached, or else is known only to be exceeded."""

    points: float
    is_reached: bool

    def __str__(self) -> str:
        return f"{self.points:g}" if self.is_reached else f"> {self.points:g}"


class Median(NamedTuple):
    best: Bound
    worst: Bound

    def __str__(self) -> str:
        return str(self.best) if self.best == self.worst else f"{self.best} to {self.worst}"


def median_bound(needs: Array, cap: int) -> Bound:
    return Bound(float(np.median(np.minimum(needs, cap))), math.isfinite(np.median(needs)))


def median_points(best: Array, worst: Array, cap: int) -> Median:
    return Median(median_bound(best, cap), median_bound(worst, cap))
