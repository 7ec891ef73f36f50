"""The scales on which residuals are measured, from absolute to relative.

Nobody says what the noise is like, so each scale is a hypothesis, and the shortest description
of the data picks among them.
"""

import math
from typing import NamedTuple

import numpy as np

from alsr.gp.hybrid.description import Yardstick
from alsr.programs.residuals import Target, make_target
from alsr.protocols import Array, Rows

# A typical residual below this share of the response is rounding, grown by cancellation.
ROUNDING = 3e-13
SMALLEST_KNEE = 1e-120  # of the largest response, so that no square overflows


class Scale(NamedTuple):
    target: Target
    yardstick: Yardstick


def knees(rows: Rows) -> list[float | None]:
    """For each scale, the size of response above which errors count relative to it, if any."""
    if rows.weights is not None or rows.tolerance:
        return [None]
    sizes = np.abs(rows.y[rows.y != 0])
    return [
        None,
        0.5 * float(np.median(sizes)),
        float(max(0.3 * sizes.min(), SMALLEST_KNEE * sizes.max())),
    ]


def make_scale(rows: Rows, knee: float | None) -> Scale:
    X, y, weights, tolerance = rows
    is_bent = knee is not None
    scales: Array = np.ones(len(y)) if weights is None else weights
    scales = scales / (knee or np.abs(y * scales).max() or 1.0)
    target = make_target(X, y, scales, is_bent)
    response = target.response[: len(y)]
    slopes = scales / np.hypot(1, y * scales) if is_bent else scales
    # What is left by the best constant, which on the linear scale may be a weighted mean.
    unit = np.ones(len(y)) if is_bent else scales / scales.max()
    variance = np.square(response - unit * (unit @ response) / (unit @ unit)).mean()
    floor = np.square(np.maximum(ROUNDING * np.abs(y), tolerance) * slopes).mean()
    variance = max(variance, floor, 1e-300)
    offset = 0.5 * len(y) * math.log2(variance) - np.log2(slopes).sum()
    return Scale(target, Yardstick(len(y), float(variance), float(floor), float(offset)))
