"""Run the loop on fixed rows, round after round, until it settles or time runs out."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import joblib

from alsr.accuracy import relative_errors
from alsr.active.auto import auto
from alsr.active.domain import Domain
from alsr.active.loop import Loop
from alsr.gp.islands import IslandThreads
from alsr.learners import LEARNERS, make_learner
from alsr.protocols import Rows
from alsr.space import Space
from alsr.streams import Seed
from alsr.threads import ISLANDS

EXACT_FIT = 1e-22  # a relative error that only rounding explains
SMALLEST_GAIN = 1.0  # in bits, for a round to count as progress


@contextlib.contextmanager
def island_threads(count: int = -1) -> Iterator[IslandThreads]:
    """A negative count is joblib's: -1 for every core. Leaving the block stops the islands."""
    if count < 0:
        count = min(joblib.cpu_count() + 1 + count, ISLANDS)
    with ThreadPoolExecutor(count) if count > 1 else contextlib.nullcontext() as pool:
        threads = IslandThreads(pool)
        try:
            yield threads
        finally:
            threads.stop[0] = 1


@dataclass
class Search:
    """What the searches of one job share."""

    learner: Mapping[str, Any]
    symbols: Sequence[str]
    seed: int
    threads: IslandThreads
    should_stop: Callable[[], bool] = lambda: False
    report: Callable[[Loop], None] = lambda loop: None
    _rounds: int = field(default=0, init=False)

    @property
    def most_rows(self) -> int:
        """Of more rows, random ones are searched, and others measure the errors."""
        return LEARNERS[self.learner["name"]].most_rows

    def shortened(self, share: float) -> "Search":
        """With this share of each round, for a learner that loses little by it."""
        if not LEARNERS[self.learner["name"]].settles_early:
            return self
        settings = self.learner["settings"]
        shorter = settings | {"generations": math.ceil(share * settings["generations"])}
        return replace(self, learner={**self.learner, "settings": shorter})

    def begin(self, rows: Rows, stream: int = 0) -> Loop:
        space = Space.around(self.symbols, rows.X)
        loop = Loop(
            Domain(space), make_learner(self.learner, self.symbols), auto, Seed(stream, self.seed)
        )
        loop.tolerance = rows.tolerance
        loop.tell(rows.X, rows.y, rows.weights)
        return loop

    def settle(
        self, loop: Loop, deadline: float = math.inf, patience: int = 2, most: float = math.inf
    ) -> int:
        """Run one round, and more until `patience` in a row, and half of all, bring nothing.

        It also stops at an exact fit, after `most` rounds, or before a round that would pass the
        deadline. Gives the number of rounds up to the last that brought something.
        """
        best, gained, rounds = math.inf, 0, 0
        while True:
            began = time.monotonic()
            loop.learn(self.threads, repeat=self._rounds)
            self._rounds, rounds = self._rounds + 1, rounds + 1
            self.report(loop)
            models, rows = loop.fitted, loop.rows
            if (bits := models.bits[models.best]) < best - SMALLEST_GAIN:
                best, gained = bits, rounds
            error = relative_errors(models.take([models.best]).predict(rows.X), rows.y)[0]
            is_exact = error <= EXACT_FIT or error * rows.y.var() <= rows.tolerance**2
            is_late = 2 * time.monotonic() - began > deadline
            has_settled = rounds - gained >= max(patience, gained)
            if is_exact or is_late or has_settled or rounds >= most or self.should_stop():
                return gained
