"""Algorithm 2 as ask and tell: whoever calls it supplies the answers and decides when to stop."""

import dataclasses
from functools import partial
from typing import Any

import numpy as np

from alsr.active.confidence import Streak
from alsr.active.domain import Domain
from alsr.active.proposals import Proposal, Sampler, Situation
from alsr.protocols import STARTING_POINTS, Array, Learner, Memory, Models, Rows, Threads
from alsr.streams import Purpose, Seed

MOST_TESTED = 100  # of many answers told at once, the last test the best model


class Loop:
    """`asked`, `answers` and `state` are all that it takes to go on later."""

    def __init__(self, domain: Domain, learner: Learner, sampler: Sampler, seed: Seed) -> None:
        self.domain, self.learner, self.sampler, self.seed = domain, learner, sampler, seed
        self.asked = np.empty((0, len(domain.space)))
        self.answers = np.empty(0)  # not finite where a query failed
        self.weights: Array | None = None  # of all answers; see `Rows`
        self.tolerance = 0.0
        self.models: Models | None = None  # None until a search has had an answer to learn from
        self._memory: Memory = None
        self._streak = Streak()

    @property
    def rows(self) -> Rows:
        told = Rows(self.asked, self.answers, self.weights, self.tolerance)
        return told.take(np.isfinite(self.answers))

    @property
    def fitted(self) -> Models:
        """`models`, for callers that know there are some."""
        if self.models is None:
            raise ValueError("no search has had an answer to learn from")
        return self.models

    def ask(self, pending: Array | None = None) -> Proposal:
        """`pending` are points that were asked for and have no answer yet."""
        asked = self.asked if pending is None else np.vstack([self.asked, pending])
        if len(self.asked) < STARTING_POINTS or self.models is None:
            rng = self.seed.stream(Purpose.START, len(asked))
            return Proposal(self.domain.candidates(rng, asked, 1)[0], "start")
        return self.sampler(*self.situation(asked))

    def situation(self, asked: Array) -> tuple[np.random.Generator, Situation]:
        """What the sampler is given to choose the point after these."""
        X, y, *_ = self.rows
        lasting_seed = int(self.seed.stream(Purpose.SAMPLE).integers(2**63))
        situation = Situation(self.domain, asked, X, y, self.fitted, lasting_seed)
        return self.seed.stream(Purpose.SAMPLE, len(asked)), situation

    def tell(self, X: Array, y: Array, weights: Array | None = None) -> None:
        """Add answers. A failed query counts as a point, and stays out of training."""
        if self.models:
            known = self.rows
            for point, answer in zip(X[-MOST_TESTED:], y[-MOST_TESTED:], strict=True):
                # A replicate tests the instrument, not the model.
                if np.isfinite(answer) and not (point == known.X).all(axis=1).any():
                    self._streak = self._streak.after_answer(self.models, known, point, answer)
        self.asked = np.vstack([self.asked, X])
        self.answers = np.append(self.answers, y)
        if weights is not None:
            self.weights = weights if self.weights is None else np.append(self.weights, weights)

    def learn(self, threads: Threads, repeat: int = 0) -> int:
        """Run a round of the learner; give the number of candidates that it scored.

        `repeat` numbers further rounds on the same answers.
        """
        rows, before = self.rows, self.models
        if len(rows.y) == 0:
            return 0
        streams = partial(self.seed.stream, Purpose.SEARCH, len(self.asked) + (repeat << 32))
        self._memory, evaluations = self.learner.search(self._memory, rows, streams, threads)
        self.models = self.learner.models(self._memory, rows)
        if before:
            self._streak = self._streak.after_search(before, self.models)
        return evaluations

    @property
    def is_confident(self) -> bool:
        """Whether the best model has predicted enough new points to be believed."""
        return self.models is not None and self._streak.is_convincing(self.models, self.rows)

    @property
    def state(self) -> dict[str, Any]:
        """As plain JSON values."""
        return {"learner": self._memory, "streak": dataclasses.asdict(self._streak)}

    def restore(self, state: dict[str, Any]) -> None:
        """Take up the state that a search on the answers told so far has left."""
        self._memory, self._streak = state["learner"], Streak(**state["streak"])
        self.models = None if self._memory is None else self.learner.models(self._memory, self.rows)
