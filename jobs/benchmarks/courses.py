"""Print a digest of each of a few trials' points and formulas, to compare between processors."""

import numpy as np

from alsr import ActiveLearner
from alsr.manifest import digest
from alsr.problems.catalogue import catalogue
from alsr.problems.oracle import Formula

PROBLEMS = ("I.6.2", "I.13.12", "I.29.16", "I.40.1", "III.9.52")
METHODS = (  # learner, generations, sampler, noise
    ("stackgp", 100, "uniform", 0),
    ("stackgp", 100, "entropy-de", 0),
    ("hybrid", 24, "auto", 0),
    ("hybrid", 24, "auto", 0.01),
)
POINTS = 12


def course(name, learner, generations, sampler, noise):
    truth, rng = Formula(catalogue()[name].definition), np.random.default_rng(0)
    bounds = {each.name: (each.low, each.high) for each in truth.space.variables}
    settings = {"generations": generations}
    asker = ActiveLearner(bounds, learner=learner, method=sampler, settings=settings)
    for _ in range(POINTS):
        X = np.array([list(asker.ask().values())])
        asker.tell(X, truth(X) * rng.normal(1, noise))
    return digest(asker.X.tolist())[:4], digest(asker.formula)[:4]


if __name__ == "__main__":
    for method in METHODS:
        print(*method, *("/".join(course(name, *method)) for name in PROBLEMS), flush=True)
