"""Maximise a score over a box inside the unit cube, with the paper's two optimisers.

A score maps points (rows, variables) to values, and is -inf where it is undefined.
"""

from collections.abc import Callable

import numpy as np

from alsr.protocols import Array

Score = Callable[[Array], Array]
Optimiser = Callable[[np.random.Generator, Score, Array], Array]  # takes bounds (variables, 2)

DIFFERENCE_STEP = 1e-8  # SciPy's own
# Under SciPy's own limits, 15,000 calls and 1,000 generations, choosing a point could cost more
# than the search that it serves.
MAX_GRADIENT_CALLS = 150
MAX_GENERATIONS = 40


def from_centre(rng: np.random.Generator, score: Score, bounds: Array) -> Array:
    """`scipy.optimize.minimize`, bounded, from the centre of the box."""
    return _climb(score, bounds.mean(axis=1), bounds)


def by_evolution(rng: np.random.Generator, score: Score, bounds: Array) -> Array:
    """`scipy.optimize.differential_evolution`, vectorised, then polished as SciPy does."""
    from scipy.optimize import differential_evolution  # noqa: PLC0415 - slow to import

    with np.errstate(all="ignore"):
        result = differential_evolution(
            lambda columns: -score(columns.T),
            bounds,
            maxiter=MAX_GENERATIONS,
            rng=rng,
            polish=False,
            updating="deferred",
            vectorized=True,
        )
    return _climb(score, result.x, bounds)


def _climb(score: Score, start: Array, bounds: Array) -> Array:
    """L-BFGS-B, with each finite-difference gradient taken in one call of the score."""
    from scipy.optimize import minimize  # noqa: PLC0415 - slow to import

    start_value = score(start[None])[0]
    if start_value == -np.inf:
        return start
    # A finite stand-in that is worse than the start makes the line search step back.
    undefined = -start_value + abs(start_value) + 1
    directions = np.eye(len(start) + 1, len(start), k=-1)

    def loss_and_gradient(point: Array) -> tuple[float, Array]:
        steps = np.where(point + DIFFERENCE_STEP > bounds[:, 1], -DIFFERENCE_STEP, DIFFERENCE_STEP)
        losses = -score(point + directions * steps)
        if losses[0] == np.inf:
            return undefined, np.zeros(len(point))
        gradient = (losses[1:] - losses[0]) / steps
        return losses[0], np.where(np.isfinite(gradient), gradient, 0.0)

    with np.errstate(all="ignore"):
        options = {"maxfun": MAX_GRADIENT_CALLS}
        end = minimize(loss_and_gradient, start, jac=True, bounds=bounds, options=options).x
    return end if score(end[None])[0] > start_value else start
