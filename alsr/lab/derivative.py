"""Smooth a sampled trajectory and differentiate it, by local polynomials."""

from typing import NamedTuple

import numpy as np

from alsr.protocols import Array

# (degree, samples): high degrees for clean data, wide windows for noisy data
WINDOWS = ((10, 13), (8, 11), (6, 9), (6, 15), (6, 25), (6, 41), (6, 71), (6, 121), (6, 201))
FEWEST_SAMPLES = 15


class Slopes(NamedTuple):
    """At the chosen samples, as (samples, variables)."""

    states: Array
    slopes: Array
    doubts: Array  # the difference that a polynomial of lower degree makes to the slopes


def _weights(t: Array, centres: Array, degree: int, width: int) -> tuple[Array, Array]:
    """Each window's samples, and their weights in the value and the slope at its centre."""
    window = np.clip(centres - width // 2, 0, len(t) - width)[:, None] + np.arange(width)
    offsets = t[window] - t[centres, None]
    span = np.abs(offsets).max(axis=1, keepdims=True)
    inverse = np.linalg.pinv((offsets / span)[..., None] ** np.arange(degree + 1))
    return window, np.stack([inverse[:, 0], inverse[:, 1] / span])


def differentiate(t: Array, states: Array, most: int) -> Slopes:
    """At up to `most` samples, away from the ends, where a window is lopsided.

    Each variable takes the window that best predicts a sample from its neighbours.
    """
    margin = min(max(len(t) // 50, 5), 100)
    centres = np.unique(np.linspace(margin, len(t) - 1 - margin, most).round().astype(int))
    best = np.full(states.shape[1], np.inf)
    result = np.empty((3, len(centres), states.shape[1]))
    for degree, width in (each for each in WINDOWS if each[1] <= len(t)):
        window, weights = _weights(t, centres, degree, width)
        smooth, slopes = np.einsum("kcw,cwv->kcv", weights, states[window])
        own_weight = weights[0][window == centres[:, None]][:, None]
        misses = np.abs((states[centres] - smooth) / np.maximum(1 - own_weight, 1e-9)).mean(axis=0)
        _, lower = _weights(t, centres, degree - 2, width)
        doubts = slopes - np.einsum("cw,cwv->cv", lower[1], states[window])
        better = misses < best
        best[better], result[:, :, better] = (
            misses[better],
            np.stack([smooth, slopes, doubts])[:, :, better],
        )
    return Slopes(*result)
