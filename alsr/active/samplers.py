"""The paper's eight ways to choose the next point."""

from dataclasses import dataclass

import numpy as np

from alsr.active import ensemble
from alsr.active.optimise import Optimiser
from alsr.active.proposals import Proposal, Situation
from alsr.active.uncertainty import SMALLEST_ENSEMBLE, Metric, measure
from alsr.protocols import Array, Models

PROBES = 256
MAX_SUB_BOXES = 10


def uniform(rng: np.random.Generator, situation: Situation) -> Proposal:
    return Proposal(situation.space.uniform(rng, 1)[0], "random")


def normal(rng: np.random.Generator, situation: Situation) -> Proposal:
    """Centred, with a deviation of a sixth of the width, and redrawn where outside."""
    unit = np.full(len(situation.space), np.inf)
    while (outside := (unit < 0) | (unit > 1)).any():
        unit[outside] = rng.normal(0.5, 1 / 6, outside.sum())
    return Proposal(situation.space.from_unit(unit), "random")


@dataclass(frozen=True)
class MostUncertain:
    """The inner steps of Algorithm 2."""

    metric: Metric
    optimiser: Optimiser
    ensemble: str = "clusters"

    def __call__(self, rng: np.random.Generator, situation: Situation) -> Proposal:
        space = situation.space
        members = self._choose_ensemble(rng, situation)

        def score(unit: Array) -> Array:
            return measure(self.metric, members.predict(space.from_unit(unit)))

        probes = rng.random((PROBES, len(space)))
        if len(members) < SMALLEST_ENSEMBLE or (probed := score(probes)).max() == -np.inf:
            return Proposal(space.from_unit(probes[0]), "fallback")
        bounds, origin = np.tile([0.0, 1.0], (len(space), 1)), "optimiser"
        for _ in range(1 + MAX_SUB_BOXES):
            unit = self.optimiser(rng, score, bounds)
            point, value = space.from_unit(unit), score(unit[None])[0]
            if value > -np.inf and situation.is_new(point):
                return Proposal(point, origin, value)
            bounds, origin = np.sort(rng.random((len(space), 2)), axis=1), "sub-box"
        return Proposal(space.from_unit(probes[probed.argmax()]), "sub-box", probed.max())

    def _choose_ensemble(self, rng: np.random.Generator, situation: Situation) -> Models:
        models, X, y = situation.models, situation.X, situation.y
        if self.ensemble == "first-k":
            return models.take(ensemble.first_k(len(models), len(y)))
        labels = ensemble.cluster(rng, situation.space.scaled(X))
        return models.take(ensemble.best_per_cluster(models.predict(X), y, labels))
