"""Median points, when some trials never found the solution."""

import math
from typing import NamedTuple

import numpy as np

from alsr.protocols import Array


class Median(NamedTuple):
    """An unsolved trial needs more points than it used: it is a bound, never a count."""

    low: float  # if every unsolved trial needed no more points
    high: float  # if none would ever be solved

    def __str__(self) -> str:
        if self.low == self.high:
            return f"{self.low:g}"
        return f"> {self.low:g}" if math.isinf(self.high) else f"{self.low:g} to {self.high:g}"


def median_points(points: Array, solved: Array) -> Median:
    return Median(float(np.median(points)), float(np.median(np.where(solved, points, np.inf))))
