"""The measure of error that learners and judges share."""

import numpy as np

from alsr.protocols import Array

EXACT = 1e-14  # a relative error below this counts as none


def relative_errors(predictions: Array, y: Array) -> Array:
    """Mean squared error over the variance of y, for each row of `predictions`.

    A non-finite prediction gives infinity. For a constant y the divisor is its square.
    """
    scale = np.abs(y).max() or 1.0  # so that no square overflows or underflows
    with np.errstate(all="ignore"):
        errors = np.square((predictions - y) / scale).mean(axis=-1) / (np.var(y / scale) or 1.0)
    return np.where(np.isnan(errors), np.inf, errors)


def is_constant(y: Array) -> bool:
    """True if y varies by no more than rounding would make it."""
    return bool(np.ptp(y / (np.abs(y).max() or 1.0)) <= 2.0**-49)


def root_mean_square(values: Array) -> float:
    """Infinite if any value is not finite. No square overflows."""
    largest = np.abs(values).max()
    if not 0 < largest < np.inf:
        return 0.0 if largest == 0 else np.inf
    return float(largest * np.sqrt(np.square(values / largest).mean()))
