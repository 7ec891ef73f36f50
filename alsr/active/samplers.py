"""The paper's eight ways to choose the next point."""

from dataclasses import dataclass

import numpy as np

from alsr.active import ensemble
from alsr.active.optimise import Optimiser, Score
from alsr.active.proposals import Proposal, Situation
from alsr.active.uncertainty import SMALLEST_ENSEMBLE, Metric, measure
from alsr.protocols import Array, Models

PROBES = 256
CANDIDATES = 2000  # where there is no box for an optimiser
MAX_SUB_BOXES = 10
NORMAL_DEVIATION = 1 / 6  # of the width


def uniform(rng: np.random.Generator, situation: Situation) -> Proposal:
    return Proposal(situation.candidates(rng, 1)[0], "random")


def normal(rng: np.random.Generator, situation: Situation) -> Proposal:
    """Centred, and redrawn where outside."""
    if not situation.domain.is_box:
        points = situation.candidates(rng, CANDIDATES)
        distances = np.square((situation.space.to_unit(points) - 0.5) / NORMAL_DEVIATION).sum(
            axis=1
        )
        # The largest of log weight plus Gumbel noise is a draw by weight.
        return Proposal(points[np.argmax(rng.gumbel(size=len(points)) - distances / 2)], "random")
    unit = np.full(len(situation.space), np.inf)
    while (outside := (unit < 0) | (unit > 1)).any():
        unit[outside] = rng.normal(0.5, NORMAL_DEVIATION, outside.sum())
    return Proposal(situation.space.from_unit(unit), "random")


def choose_ensemble(rng: np.random.Generator, situation: Situation, rule: str) -> Models:
    models, X, y = situation.models, situation.X, situation.y
    if rule == "first-k":
        return models.take(ensemble.first_k(len(models), len(y)))
    with np.errstate(all="ignore"):  # a row outside a logarithmic range may have no logarithm
        labels = ensemble.cluster(rng, np.nan_to_num(situation.space.scaled(X), neginf=0))
    return models.take(ensemble.best_per_cluster(models.predict(X), y, labels))


@dataclass(frozen=True)
class MostUncertain:
    """The inner steps of Algorithm 2."""

    metric: Metric
    optimiser: Optimiser
    ensemble: str = "clusters"

    def __call__(self, rng: np.random.Generator, situation: Situation) -> Proposal:
        members, is_box = choose_ensemble(rng, situation, self.ensemble), situation.domain.is_box

        def score(X: Array) -> Array:
            return measure(self.metric, members.predict(X))

        probes = situation.candidates(rng, PROBES if is_box else CANDIDATES)
        if len(members) < SMALLEST_ENSEMBLE or (probed := score(probes)).max() == -np.inf:
            return Proposal(probes[0], "fallback")
        found = self._optimise(rng, situation, score) if is_box else None
        return found or Proposal(probes[probed.argmax()], "candidates", probed.max())

    def _optimise(
        self, rng: np.random.Generator, situation: Situation, score: Score
    ) -> Proposal | None:
        space = situation.space
        bounds, origin = np.tile([0.0, 1.0], (len(space), 1)), "optimiser"
        for _ in range(1 + MAX_SUB_BOXES):
            point = space.from_unit(
                self.optimiser(rng, lambda u: score(space.from_unit(u)), bounds)
            )
            value = score(point[None])[0]
            if value > -np.inf and situation.is_new(point):
                return Proposal(point, origin, value)
            bounds, origin = np.sort(rng.random((len(space), 2)), axis=1), "sub-box"
        return None
