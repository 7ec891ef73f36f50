"""The default sampler: ask where the plausible models disagree by more than their error."""

import numpy as np

from alsr.accuracy import root_mean_square
from alsr.active.diversity import gaps
from alsr.active.proposals import Proposal, Situation
from alsr.active.samplers import CANDIDATES
from alsr.protocols import Array, Models

RIVALS = 10
HALVING_BITS = 10.0  # a rival this far behind the best has half its weight
TELLING_ERRORS = 3.0  # a difference of this many errors tells two models apart
BORDER_PULL = 0.3  # of the beta distribution that candidates come from; 1 would be uniform
DISTANCE_POWER = 0.5


def on_error_scale(values: Array, knee: float) -> Array:
    """Differences are relative above the knee and absolute below, so no zero inflates them."""
    return values if knee == np.inf else np.arcsinh(values / knee)


def plausible(models: Models) -> tuple[Models, Array]:
    """The best model and its closest rivals, with weights that add up to 1."""
    ranking = [
        models.best,
        *(i for i in np.argsort(models.bits, kind="stable") if i != models.best),
    ]
    members = models.take(ranking[:RIVALS])
    # Flatter than the posterior, which is sure of the best model long before it is right.
    weights = 1 / (1 + np.maximum(members.bits - members.bits[0], 0) / HALVING_BITS)
    return members, weights / weights.sum()


def disagreement(situation: Situation, points: Array) -> Array:
    """The weighted mean, over pairs of models, of the evidence that an answer would give."""
    members, weights = plausible(situation.models)
    knee = members.knee
    with np.errstate(all="ignore"):
        y = on_error_scale(situation.y, knee)
        fitted = on_error_scale(members.predict(situation.X)[0], knee)
        error = max(root_mean_square(fitted - y), 1e-9 * np.abs(y).max())
        predictions = on_error_scale(members.predict(points), knee) / (TELLING_ERRORS * error)
        # It grows slowly, so that one wild model with a pole cannot outbid the rest.
        evidence = np.log1p(np.square(predictions[:, None] - predictions[None]))
    evidence = np.nan_to_num(evidence, nan=0.0, posinf=0.0)
    return np.einsum("i,j,ijk->k", weights, weights, evidence)


def auto(rng: np.random.Generator, situation: Situation) -> Proposal:
    # Towards the borders, where models part, but never onto them, where different formulas tie.
    points = situation.candidates(
        rng, CANDIDATES, lambda shape: 0.001 + 0.998 * rng.beta(BORDER_PULL, BORDER_PULL, shape)
    )
    scores = disagreement(situation, points)
    # Distance keeps one corner from drawing every query, and leads when all models agree.
    chosen = np.argmax(
        (scores + 0.01) * gaps(situation.space, situation.asked, points) ** DISTANCE_POWER
    )
    return Proposal(points[chosen], "candidates", scores[chosen])
