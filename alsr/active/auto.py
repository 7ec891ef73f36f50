"""The default sampler: ask where the plausible models disagree by more than their error."""

import os

import numpy as np

from alsr.active.diversity import gaps
from alsr.active.proposals import Proposal, Situation
from alsr.active.samplers import CANDIDATES
from alsr.protocols import Array, Models

Q = dict(rivals=10, beta=0.3, gap=1.0, temp=10.0, sat=1.0, sym=0.0)
Q.update(eval(os.environ.get("Q", "{}")))


def on_error_scale(values: Array, knee: float) -> Array:
    """Differences are relative above the knee and absolute below, so no zero inflates them."""
    return values if knee == np.inf else np.arcsinh(values / knee)


def plausible(models: Models) -> tuple[Models, Array]:
    """The best model and its closest rivals, with weights that add up to 1."""
    ranking = [
        models.best,
        *(i for i in np.argsort(models.bits, kind="stable") if i != models.best),
    ]
    members = models.take(ranking[: Q["rivals"]])
    # Flatter than the posterior, which is sure of the best model long before it is right.
    weights = 1 / (1 + np.maximum(members.bits - members.bits[0], 0) / Q["temp"])
    return members, weights / weights.sum()


def disagreement(situation: Situation, points: Array) -> Array:
    """The weighted mean, over pairs of models, of the evidence that an answer would give."""
    members, weights = plausible(situation.models)
    knee = members.knee
    with np.errstate(all="ignore"):
        y = on_error_scale(situation.y, knee)
        fitted = on_error_scale(members.predict(situation.X)[0], knee)
        size = np.abs(y).max() or 1.0
        error = size * max(np.sqrt(np.square((fitted - y) / size).mean()), 1e-9)
        predictions = on_error_scale(members.predict(points), knee) / error
        # It grows slowly, so that one wild model with a pole cannot outbid the rest.
        evidence = np.log1p(np.square(predictions[:, None] - predictions[None]) / Q["sat"])
    evidence = np.nan_to_num(evidence, nan=0.0, posinf=0.0)
    return np.einsum("i,j,ijk->k", weights, weights, evidence)


def auto(rng: np.random.Generator, situation: Situation) -> Proposal:
    # Towards the borders, where models part, but never onto them, where different formulas tie.
    points = situation.candidates(
        rng, CANDIDATES, lambda shape: 0.001 + 0.998 * rng.beta(Q["beta"], Q["beta"], shape)
    )
    if rng.random() < Q["sym"]:
        base = situation.asked[rng.integers(len(situation.asked), size=len(points))]
        points = np.where(
            rng.random(points.shape).argsort(axis=1) < 1 + rng.integers(2), points, base
        )
    scores = disagreement(situation, points)
    # Distance keeps one corner from drawing every query, and leads when all models agree.
    chosen = np.argmax((scores + 0.01) * gaps(situation.space, situation.asked, points) ** Q["gap"])
    return Proposal(points[chosen], "candidates", scores[chosen])
