"""Ask and tell from Python."""

import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from alsr.active import methods
from alsr.active.domain import Domain, Exhausted
from alsr.active.loop import Loop
from alsr.atomic import write_text
from alsr.errors import UserError, located, nearest
from alsr.lab.constraints import parse_constraint
from alsr.lab.model import Model
from alsr.lab.search import island_threads
from alsr.lab.suggest import MAX_BATCH, Suggestion, next_batch
from alsr.learners import DEFAULT_LEARNER, describe_learner, make_learner
from alsr.manifest import is_intact, require_version, sealed
from alsr.problems.problem import read_variable
from alsr.protocols import STARTING_POINTS, Array
from alsr.space import Space
from alsr.streams import Seed
from alsr.tables.symbols import symbols_for
from alsr.validation import read_json

FORMAT = "alsr-active-learner"
VERSION = 1


def _plain(bounds: Any) -> Any:
    """A tuple or an array as a list of Python's own values."""
    return [np.asarray(part).tolist() for part in bounds] if np.iterable(bounds) else bounds


class ActiveLearner:
    """Chooses experiments, and finds the formula behind their results.

    `bounds` maps each input's name to (low, high), which "log", "int" or a step may follow.
    `constraints` are texts such as "a + b <= 1". With a `pool` of rows, only those are asked for.
    `method` is a sampler's name or a function `(rng, situation) -> point`. `uncertainty` is a
    function from predictions (models, points) to (points,), to maximise in a paper's method.
    """

    def __init__(
        self,
        bounds: Mapping[str, Sequence[Any]],
        *,
        constraints: Sequence[str] = (),
        pool: Any = None,
        method: str | Callable[..., Any] | None = None,
        uncertainty: Callable[[Array], Array] | None = None,
        learner: str = DEFAULT_LEARNER,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        if not bounds or not 0 <= seed < 2**63:
            raise UserError("give bounds such as {'x': (1, 5)}, and a seed from 0 up.")
        self.names = list(bounds)
        self._symbols = symbols_for(self.names)
        variables = []
        for name, symbol in zip(self.names, self._symbols, strict=True):
            with located(f"bounds of {name!r}"):
                variables.append(read_variable(symbol, _plain(bounds[name])))
        constraints = [constraints] if isinstance(constraints, str) else list(constraints)
        domain = Domain(
            Space(tuple(variables)),
            [parse_constraint(text, self._symbols) for text in constraints],
            None if pool is None else self._as_rows(pool),
        )
        method = method or (methods.UNCERTAINTY_SAMPLER if uncertainty else methods.DEFAULT_SAMPLER)
        if isinstance(method, str):
            methods.check_inputs(method, len(variables))
            sampler = methods.make_sampler(methods.describe_sampler(method), {})
        else:
            sampler = methods.users_sampler(method)
        if uncertainty:
            sampler = methods.with_uncertainty(sampler, uncertainty)
        described = describe_learner(learner, settings or {})
        self._loop = Loop(domain, make_learner(described, self._symbols), sampler, Seed(0, seed))
        self._pending = np.empty((0, len(variables)))
        self._is_stale = False  # whether answers have come since the last search
        self._arguments = {
            "bounds": {
                name: [v.low, v.high, *["log"] * v.log, *([v.step] if v.step else [])]
                for name, v in zip(self.names, variables, strict=True)
            },
            "constraints": constraints,
            "pool": None if domain.pool is None else domain.pool.tolist(),
            "method": method if isinstance(method, str) else None,
            "learner": learner,
            "settings": described["settings"],
            "seed": int(seed),
        }
        self._functions = ["method"] * callable(method) + ["uncertainty"] * bool(uncertainty)

    def _as_rows(self, points: Any) -> Array:
        """From a dict, a list of dicts, a data frame, or numbers in the order of the bounds."""
        if isinstance(points, Sequence) and points and isinstance(points[0], Mapping):
            return np.vstack([self._as_rows(point) for point in points])
        if hasattr(points, "keys"):
            for name in self.names:
                if name not in points:
                    raise UserError(
                        f"no value for {name!r}. {nearest(name, map(str, points.keys()))}"
                    )
            points = np.column_stack([np.atleast_1d(points[name]) for name in self.names])
        X = np.array(points, float)
        X = X.reshape(-1, 1) if len(self.names) == 1 and X.ndim < 2 else np.atleast_2d(X)
        if X.ndim != 2 or X.shape[1] != len(self.names) or not np.isfinite(X).all():
            raise UserError(f"a point is a finite number for each of {', '.join(self.names)}.")
        return X

    def _learn(self) -> None:
        if self._is_stale and len(self._loop.rows.y) >= STARTING_POINTS:
            with island_threads() as threads:
                self._loop.learn(threads)
            self._is_stale = False

    def suggest(self, count: int = 1) -> list[Suggestion]:
        """As `ask`, with each point's prediction and the disagreement there."""
        if not 1 <= count <= MAX_BATCH:
            raise UserError(f"ask for 1 to {MAX_BATCH} points at a time.")
        self._learn()
        batch = next_batch(self._loop, count, self._pending)
        self._pending = np.vstack([self._pending, *(suggestion.point for suggestion in batch)])
        return batch

    def ask(self, count: int | None = None) -> Any:
        """The next point as a dict; or, given a count, a list of points that lie apart.

        A point is pending until it is told, and is not asked for again.
        """
        space = self._loop.domain.space
        batch = self.suggest(1 if count is None else count)
        points = [dict(zip(self.names, space.plain(each.point), strict=True)) for each in batch]
        return points[0] if count is None else points

    def tell(self, points: Any, responses: Any) -> None:
        """Add one result or many, asked for or not. None or NaN marks a failed experiment."""
        X, y = self._as_rows(points), np.array(responses, float).ravel()
        if len(X) != len(y):
            raise UserError(f"{len(X)} points came with {len(y)} responses. Give one for each.")
        self._loop.tell(X, y)
        self._pending = self._pending[~(self._pending[:, None] == X).all(axis=2).any(axis=1)]
        self._is_stale |= bool(np.isfinite(y).any())

    def run(self, function: Callable[..., float], max_points: int = 100) -> Self:
        """Measure `function(**point)` until the learner is confident or has this many points."""
        while len(self.y) < max_points and not self.is_confident:
            try:
                point = self.ask()
            except Exhausted:
                break
            self.tell(point, function(**point))
        return self

    @property
    def X(self) -> Array:
        return self._loop.asked.copy()

    @property
    def y(self) -> Array:
        return self._loop.answers.copy()

    @property
    def model(self) -> Model | None:
        """The best formula so far; None before three answers."""
        self._learn()
        if (models := self._loop.models) is None:
            return None
        return Model(
            models.formula(models.best, self._symbols), tuple(self._symbols), tuple(self.names)
        )

    @property
    def formula(self) -> str | None:
        return model.formula if (model := self.model) else None

    @property
    def is_confident(self) -> bool:
        """Whether the best formula has predicted new points before it saw them."""
        self._learn()
        return self._loop.is_confident

    def predict(self, points: Any) -> Array:
        if (model := self.model) is None:
            raise UserError(f"there is no formula before {STARTING_POINTS} answers. Tell more.")
        return model.predict(self._as_rows(points))

    def _repr_latex_(self) -> str | None:
        return model._repr_latex_() if (model := self.model) else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON. It holds all but your own functions."""
        self._learn()
        document = {
            "format": FORMAT,
            "version": VERSION,
            "arguments": self._arguments,
            "functions": self._functions,
            "X": self.X.tolist(),
            "y": [value if math.isfinite(value) else None for value in self.y.tolist()],
            "pending": self._pending.tolist(),
            "state": self._loop.state,
        }
        write_text(Path(path), json.dumps(sealed(document)))

    @classmethod
    def load(cls, path: str | os.PathLike[str], **functions: Callable[..., Any]) -> Self:
        """Give again any function that was given as `method` or `uncertainty`."""
        with located(path):
            document = read_json(Path(path), [FORMAT], "a saved ActiveLearner. Check the path")
            require_version(document.get("version"), VERSION)
            if not is_intact(document):
                raise UserError("it was edited or damaged. Restore it from a copy.")
            if missing := set(document["functions"]) - functions.keys():
                raise UserError(f"it used your own function. Give it as {missing.pop()}=...")
        learner = cls(**document["arguments"] | functions)
        if document["y"]:
            learner.tell(document["X"], document["y"])
        learner._pending = np.reshape(document["pending"], (-1, len(learner.names)))
        learner._loop.restore(document["state"])
        learner._is_stale &= learner._loop.models is None
        return learner
