"""Algorithm 2 as ask and tell: whoever calls it supplies the answers and decides when to stop."""

from functools import partial

import numpy as np

from alsr.active.proposals import Proposal, Sampler, Situation
from alsr.protocols import Array, Learner, Memory, Models, Threads
from alsr.space import Space
from alsr.streams import Purpose, Seed

STARTING_POINTS = 3


class Loop:
    """Its whole state is `asked`, `answers` and `memory`."""

    def __init__(self, space: Space, learner: Learner, sampler: Sampler, seed: Seed) -> None:
        self.space, self.learner, self.sampler, self.seed = space, learner, sampler, seed
        self.asked = np.empty((0, len(space)))
        self.answers = np.empty(0)  # not finite where a query failed
        self.memory: Memory = None
        self.models: Models | None = None  # None until a query has been answered

    @property
    def training_set(self) -> tuple[Array, Array]:
        answered = np.isfinite(self.answers)
        return self.asked[answered], self.answers[answered]

    def ask(self) -> Proposal:
        points = len(self.asked)
        if points < STARTING_POINTS or self.models is None:
            rng = self.seed.stream(Purpose.START, points)
            return Proposal(self.space.uniform(rng, 1)[0], "start")
        situation = Situation(self.space, self.asked, *self.training_set, self.models)
        return self.sampler(self.seed.stream(Purpose.SAMPLE, points), situation)

    def tell(self, X: Array, y: Array) -> None:
        """Add answers. A failed query counts as a point, and stays out of training."""
        self.asked = np.vstack([self.asked, X])
        self.answers = np.append(self.answers, y)

    def learn(self, threads: Threads) -> int:
        """Run a round of the learner; give the number of candidates that it scored."""
        X, y = self.training_set
        if len(y) == 0:
            return 0
        streams = partial(self.seed.stream, Purpose.SEARCH, len(self.asked))
        memory, evaluations = self.learner.search(self.memory, X, y, streams, threads)
        self.restore(memory)
        return evaluations

    def restore(self, memory: Memory) -> None:
        """Take up the memory that `learn` left for the answers told so far."""
        self.memory = memory
        self.models = None if memory is None else self.learner.models(memory, *self.training_set)
