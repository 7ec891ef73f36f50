"""Samplers that spread the points out."""

import math
from dataclasses import dataclass

import numpy as np

from alsr.active.proposals import Proposal, Situation
from alsr.active.samplers import CANDIDATES, choose_ensemble
from alsr.active.uncertainty import SMALLEST_ENSEMBLE, entropy, measure
from alsr.protocols import Array
from alsr.space import Space

FEWEST_CORRELATED_INPUTS = 3  # any two points in a plane correlate perfectly
LATEST_POINTS = 2000  # of more, only these keep new points away


def gaps(space: Space, asked: Array, points: Array) -> Array:
    """Each point's distance to the nearest one asked for, with every range scaled to 1."""
    with np.errstate(all="ignore"):  # a row outside a logarithmic range may have no logarithm
        asked = space.to_unit(asked[-LATEST_POINTS:])
    asked, unit = asked[np.isfinite(asked).all(axis=1)], space.to_unit(points)
    squares = np.square(asked).sum(axis=1) - 2 * unit @ asked.T
    nearest = squares.min(axis=1, initial=len(space)) + np.square(unit).sum(axis=1)
    return np.sqrt(np.maximum(nearest, 0))


def distance(rng: np.random.Generator, situation: Situation) -> Proposal:
    """The point farthest from the nearest existing one."""
    points = situation.candidates(rng, CANDIDATES)
    return Proposal(points[gaps(situation.space, situation.asked, points).argmax()], "candidates")


def correlation(rng: np.random.Generator, situation: Situation) -> Proposal:
    """The point whose coordinates correlate least, in the mean, with those of existing points."""

    def standardised(X: Array) -> Array:
        with np.errstate(all="ignore"):
            unit = situation.space.to_unit(X)
            centred = unit - unit.mean(axis=1, keepdims=True)
            return centred / np.linalg.norm(centred, axis=1, keepdims=True)

    points = situation.candidates(rng, CANDIDATES)
    correlations = np.abs(standardised(points) @ standardised(situation.asked[-LATEST_POINTS:]).T)
    return Proposal(points[np.nan_to_num(correlations, nan=1).mean(axis=1).argmin()], "candidates")


def sobol(rng: np.random.Generator, situation: Situation) -> Proposal:
    """The next point of a scrambled Sobol sequence, or the allowed one nearest to it."""
    from scipy.stats import qmc  # noqa: PLC0415 - slow to import

    sequence = qmc.Sobol(len(situation.space), rng=situation.lasting_seed)
    unit = sequence.random_base2(math.ceil(math.log2(len(situation.asked) + 1)))[
        len(situation.asked)
    ]
    if situation.domain.is_box:
        return Proposal(situation.space.from_unit(unit), "sequence")
    points = situation.candidates(rng, CANDIDATES)
    nearest = np.square(situation.space.to_unit(points) - unit).sum(axis=1).argmin()
    return Proposal(points[nearest], "sequence")


@dataclass(frozen=True)
class Pareto:
    """The middle one of the candidates that no other beats in both entropy and distance."""

    ensemble: str = "clusters"

    def __call__(self, rng: np.random.Generator, situation: Situation) -> Proposal:
        members, points = (
            choose_ensemble(rng, situation, self.ensemble),
            situation.candidates(rng, CANDIDATES),
        )
        uncertainty = np.full(len(points), -np.inf)
        if len(members) >= SMALLEST_ENSEMBLE:
            uncertainty = measure(entropy, members.predict(points))
        farthest_first = np.argsort(-gaps(situation.space, situation.asked, points), kind="stable")
        ordered = uncertainty[farthest_first]
        front = farthest_first[ordered > np.maximum.accumulate(np.append(-np.inf, ordered[:-1]))]
        if len(front) == 0:
            return Proposal(points[farthest_first[0]], "fallback")
        chosen = front[len(front) // 2]
        return Proposal(points[chosen], "candidates", uncertainty[chosen])
