"""From rows to the best formula, its front, and an error on rows that its search never saw."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from alsr.accuracy import is_constant, relative_errors, root_mean_square
from alsr.active.loop import Loop
from alsr.lab.model import Model
from alsr.lab.search import Search
from alsr.lab.verdict import Verdict, judge_fit
from alsr.protocols import Array, Models, RanksFeatures, Rows

FOLDS = 4
FEWEST_FOR_ONE_SPLIT = 100  # fewer rows are cross-validated
HELD_OUT_SHARE = 0.2
MOST_MEASURED = 100_000
FIRST_STAGE = 0.8  # the share of the time for the search without the held-out rows
ROUNDS_WITHOUT_A_CLOCK = 30
SHORT_ROUND, FOLD_ROUND = 1 / 2, 2 / 3  # on few rows, of a round; and in a fold, of that


@dataclass(frozen=True)
class Error:
    rmse: float
    relative: float  # mean square over variance: 1 - R**2

    @staticmethod
    def of(predictions: Array, y: Array) -> "Error":
        return Error(root_mean_square(predictions - y), float(relative_errors(predictions, y)))


UNMEASURED = Error(math.nan, math.nan)


@dataclass(frozen=True)
class Fit:
    model: Model
    front: list[tuple[Model, Error]]  # each larger and more accurate than the one before
    training: Error
    held_out: Error
    held_out_method: str
    verdict: Verdict
    rows: int
    rows_searched: int
    importance: dict[str, float] = field(default_factory=dict)  # if the learner measures it


def folds_of(rng: np.random.Generator, rows: Rows, count: int) -> Iterator[Array]:
    """Masks of rows to hold out. Replicates go together, or they would give each other away."""
    points, group = np.unique(rows.X, axis=0, return_inverse=True)
    fold = rng.permutation(len(points)) % min(count, len(points))
    return (fold[group] == number for number in range(fold.max() + 1))


def cross_validate(
    rng: np.random.Generator, rows: Rows, predict: Callable[[Rows, Array], Array | None]
) -> tuple[Error, str]:
    """`predict` fits the given rows from nothing and predicts at X, or gives None to give up."""
    predictions, folds = np.empty(len(rows.y)), list(folds_of(rng, rows, FOLDS))
    for held in folds:
        predicted = predict(rows.take(~held), rows.X[held]) if len(folds) > 2 else None
        if predicted is None:
            return UNMEASURED, "not measured"
        predictions[held] = predicted
    return Error.of(predictions, rows.y), f"{len(folds)}-fold cross-validation"


def fit_rows(
    search: Search, rows: Rows, template: Model, seconds: float | None, validate: bool = True
) -> Fit:
    """`template` gives the names. Without `seconds`, the result depends on the seed alone."""
    rng, total = np.random.default_rng(search.seed), len(rows.y)
    if total > MOST_MEASURED:
        rows = rows.take(rng.choice(total, MOST_MEASURED, replace=False))
    began, most = time.monotonic(), search.most_rows

    def deadline(share: float) -> float:
        return began + share * seconds if seconds else math.inf

    limit = math.inf if seconds else ROUNDS_WITHOUT_A_CLOCK
    patience = 8
    if total < FEWEST_FOR_ONE_SPLIT:
        search, patience = search.shortened(SHORT_ROUND), 2
    held_out, method = UNMEASURED, "not measured"
    if validate and (held := _set_aside(rng, rows)) is not None:
        unseen, seen = rows.take(held), rows.take(rng.permutation(np.flatnonzero(~held))[:most])
        loop = search.begin(seen)
        search.settle(loop, deadline(FIRST_STAGE), patience, limit)
        held_out = Error.of(_predict(loop, unseen.X), unseen.y)
        method = f"on {len(unseen.y):,} rows set aside"
        if (room := most - len(seen.y)) and not search.should_stop():
            extra = unseen.take(np.arange(min(room, len(unseen.y))))
            loop.tell(extra.X, extra.y, extra.weights)
            search.settle(loop, deadline(1), most=limit)
    else:
        loop = search.begin(rows.take(rng.permutation(len(rows.y))[:most]))
        needed = search.settle(loop, deadline(0.5 if validate else 1), patience, limit)
        if validate:
            held_out, method = cross_validate(rng, loop.rows, _afresh(search, needed, deadline(1)))
    return _summarise(loop, rows, template, held_out, method, total)


def _set_aside(rng: np.random.Generator, rows: Rows) -> Array | None:
    """A mask of rows to hold out, unless there are too few or too many are replicates."""
    if len(rows.y) < FEWEST_FOR_ONE_SPLIT:
        return None
    held = next(folds_of(rng, rows, round(1 / HELD_OUT_SHARE)))
    return held if 1 < held.sum() <= len(held) / 2 else None


def _predict(loop: Loop, X: Array) -> Array:
    return loop.fitted.take([int(loop.fitted.bits.argmin())]).predict(X)[0]


def _afresh(search: Search, rounds: int, deadline: float) -> Callable[[Rows, Array], Array | None]:
    """Each fold gets as many rounds as the whole search needed, within its share of the time."""
    allowed = (deadline - time.monotonic()) / FOLDS

    def predict(rows: Rows, X: Array) -> Array | None:
        if search.should_stop() or time.monotonic() > deadline:
            return None
        fold = replace(search.shortened(FOLD_ROUND), report=lambda loop: None)
        loop = fold.begin(rows, stream=1)
        fold.settle(loop, time.monotonic() + allowed, most=rounds)
        return _predict(loop, X)

    return predict


def _summarise(
    loop: Loop, rows: Rows, template: Model, held_out: Error, method: str, total: int
) -> Fit:
    models = loop.fitted
    named = [
        replace(template, formula=models.formula(i, template.symbols)) for i in range(len(models))
    ]
    errors = [Error.of(models.take([i]).predict(rows.X)[0], rows.y) for i in range(len(models))]
    # By description length, where stackgp itself would name its most accurate model. A formula
    # may be undefined at a row that was not searched.
    best = min(range(len(models)), key=lambda i: (errors[i].rmse == math.inf, models.bits[i]))
    front: list[int] = []
    for i in sorted(range(len(models)), key=lambda i: (named[i].size, errors[i].rmse)):
        if i == best or errors[i].rmse < 0.99 * min(
            (errors[j].rmse for j in front), default=math.inf
        ):
            front.append(i)
    rivals = (
        (named[i], float(models.bits[i] - models.bits[best])) for i in _rivals(models, best, rows)
    )
    verdict = judge_fit(named[best], rivals, total, errors[best].relative, held_out.relative)
    if is_constant(rows.y):
        verdict = Verdict("no relation", "The response is the same in every row.")
    importance = {}
    if isinstance(loop.learner, RanksFeatures):
        importance = loop.learner.importance(loop.state["learner"], loop.rows, template.symbols)
    return Fit(
        named[best],
        [(named[i], errors[i]) for i in front],
        errors[best],
        held_out,
        method,
        verdict,
        total,
        len(loop.answers),
        importance,
    )


def _rivals(models: Models, best: int, rows: Rows) -> Iterator[int]:
    """The models that are not the best one written another way, most plausible first."""
    rng = np.random.default_rng(0)
    # Mixing the rows' coordinates gives points at which formulas that tie on the rows can part.
    predictions = models.predict(rng.permuted(rows.X[rng.integers(len(rows.X), size=200)], axis=0))
    with np.errstate(all="ignore"):
        differs = ~np.isclose(
            predictions, predictions[best], rtol=1e-6, atol=0, equal_nan=True
        ).all(axis=1)
    yield from (i for i in np.argsort(models.bits, kind="stable").tolist() if differs[i])
