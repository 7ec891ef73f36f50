"""The next experiments, from the rows so far."""

import contextlib
import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from alsr.active.auto import plausible
from alsr.active.confidence import EXACT_STREAK, noisy_streak
from alsr.active.diversity import gaps
from alsr.active.domain import Constraint, Exhausted
from alsr.active.loop import Loop
from alsr.lab.search import Search
from alsr.protocols import STARTING_POINTS, Array, Rows
from alsr.space import Space

MAX_BATCH = 1000


@dataclass(frozen=True)
class Suggestion:
    point: Array
    prediction: float  # NaN until there are answers to learn from
    disagreement: float  # the root mean square distance of plausible formulas from the prediction


def replay(search: Search, loop: Loop, rows: Rows) -> None:
    """Learn from the earlier rows, test the best model on the last, and learn from all.

    So a file alone shows whether the formula predicts what it has not seen.
    """
    count = len(rows.y)
    tested = noisy_streak(count) if count >= 2 * noisy_streak(count) else EXACT_STREAK
    rng = np.random.default_rng(search.seed)
    earlier = np.sort(rng.permutation(max(count - tested, 0))[: search.most_rows])
    stages = (
        [earlier, np.arange(count - tested, count)]
        if len(earlier) >= STARTING_POINTS
        else [np.arange(count)]
    )
    for stage in stages:
        told = rows.take(stage)
        loop.tell(told.X, told.y, told.weights)
        if len(loop.answers) >= STARTING_POINTS:
            search.settle(loop, most=1)


def next_batch(loop: Loop, count: int, pending: Array) -> list[Suggestion]:
    """Points that keep apart from each other and from the pending ones; fewer if none is left."""
    whole, points = loop.domain, pending
    # A quarter of the spacing that the points would have if they were spread evenly.
    radius = 0.25 * math.sqrt(len(whole.space)) / (len(pending) + count) ** (1 / len(whole.space))
    for _ in range(count):
        point = None
        if len(points):
            apart: list[Constraint] = [
                *whole.constraints,
                partial(_lie_apart, whole.space, points, radius),
            ]
            try:
                with contextlib.suppress(Exhausted):
                    loop.domain = replace(whole, constraints=apart)
                    point = loop.ask(points).point
            finally:
                loop.domain = whole
            radius = radius if point is not None else radius / 2
        try:
            points = np.vstack([points, loop.ask(points).point if point is None else point])
        except Exhausted:
            if len(points) == len(pending):
                raise
            break
    return _with_predictions(loop, points[len(pending) :])


def _lie_apart(space: Space, others: Array, radius: float, X: Array) -> Array:
    return gaps(space, others, X) > radius


def _with_predictions(loop: Loop, points: Array) -> list[Suggestion]:
    if loop.models is None:
        return [Suggestion(point, math.nan, math.nan) for point in points]
    members, weights = plausible(loop.models)
    predictions = members.predict(points)
    with np.errstate(all="ignore"):
        squares = np.square(predictions - predictions[0])
        weights = np.where(np.isfinite(squares), weights[:, None], 0)
        spreads = np.sqrt(
            (weights * np.nan_to_num(squares, posinf=0)).sum(axis=0) / weights.sum(axis=0)
        )
    return list(map(Suggestion, points, predictions[0].tolist(), spreads.tolist()))
