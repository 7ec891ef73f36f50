"""One trial: the ask/tell loop between an oracle and a judge."""

import dataclasses
import functools
import json
import math
import time
import zlib
from collections.abc import Callable

import numpy as np

from alsr.accuracy import relative_errors
from alsr.active import samplers
from alsr.active.judge import Judge, Verdict
from alsr.active.loop import STARTING_POINTS, Loop
from alsr.active.methods import make_sampler
from alsr.gp.islands import IslandThreads
from alsr.learners import make_learner
from alsr.manifest import Cell, Setup, canonical, digest
from alsr.problems.oracle import FormulaOracle
from alsr.protocols import Interrupted
from alsr.space import Space, Variable
from alsr.store.record import Record, Round, Status
from alsr.streams import Purpose, Seed

# A checkpoint is due once the trial has run a quarter longer than at the last one, within these.
MIN_CHECKPOINT_SECONDS = 2.0
MAX_CHECKPOINT_SECONDS = 60.0


def run_trial(
    cell: Cell, start: Record, threads: IslandThreads, checkpoint: Callable[[Record], None]
) -> Record:
    """Continue from `start` until the trial ends, fails or is interrupted."""
    trial = None
    try:
        trial = _Trial(cell, start, threads)
        saved = trial.wall_seconds
        while not (ending := trial.ending()):
            pause = np.clip(saved / 4, MIN_CHECKPOINT_SECONDS, MAX_CHECKPOINT_SECONDS)
            if trial.wall_seconds > saved + pause:
                checkpoint(trial.record())
                saved = trial.wall_seconds
            trial.play_round()
        status, reason = ending
        return dataclasses.replace(trial.record(), status=status, stop_reason=reason)
    except Interrupted:
        return trial.record() if trial else start
    except Exception as error:  # noqa: BLE001 - one trial's fault must not end the others
        return (trial.record() if trial else start).failed(
            "error", f"{type(error).__name__}: {error}"
        )


class _Trial:
    """Its attributes change only when a round is complete, so it can be recorded at any time."""

    def __init__(self, cell: Cell, start: Record, threads: IslandThreads) -> None:
        self.cell, self.start, self.threads = cell, start, threads
        setup = cell.setup
        _warm_up(setup["learner"]["name"], setup["sampler"]["name"])
        self._cpu_origin = threads.cpu_clock() - start.cpu_seconds
        self._wall_origin = time.monotonic() - start.wall_seconds
        self.cpu_seconds, self.wall_seconds = start.cpu_seconds, start.wall_seconds
        self.rounds = list(start.rounds)
        self.memory = json.loads(zlib.decompress(start.memory)) if start.memory else None
        self.formula, self.error, self.solved = start.formula, start.validation_error, False

        seed = Seed(int(digest(setup["problem"]), 16), start.seed)
        self.oracle = FormulaOracle(setup["problem"])
        space = self.oracle.space
        self.judge = Judge(
            seed.stream(Purpose.VALIDATE), setup["judge"]["name"], space, self.oracle
        )
        self.loop = Loop(
            space, make_learner(setup["learner"]), make_sampler(setup["sampler"]), seed
        )
        self.loop.tell(start.X.reshape(-1, len(space)), start.y)
        self.loop.restore(self.memory)

    @property
    def points(self) -> int:
        return self.rounds[-1].points if self.rounds else 0

    def ending(self) -> tuple[Status, str] | None:
        if self.solved:
            return Status.SOLVED, "solved"
        if self.points >= self.cell.max_points:
            return Status.UNSOLVED, "max_points"
        if self.rounds and self.cpu_seconds >= (self.cell.max_cpu_seconds or math.inf):
            return Status.UNSOLVED, "max_cpu_seconds"
        return None

    def play_round(self) -> None:
        if self.threads.stop[0]:
            raise Interrupted
        loop, clock = self.loop, self.threads.cpu_clock
        began = clock()
        for _ in range(max(STARTING_POINTS - self.points, 1)):
            proposal = loop.ask()
            sampler_seconds = clock() - began
            loop.tell(proposal.point[None], self.oracle(proposal.point[None]))
        evaluations = loop.learn(self.threads)

        verdict, formula, training_error = Verdict(False, 0, math.nan), "", math.nan
        if models := loop.models:
            X, y = loop.training_set
            verdict = self.judge(models)
            formula = models.formula(verdict.model, loop.space.names)
            training_error = relative_errors(models.predict(X)[verdict.model], y).item()

        self.memory, self.formula = loop.memory, formula
        self.solved, self.error = verdict.solved, float(verdict.error)
        self.rounds.append(
            Round(
                points=len(loop.asked),
                origin=proposal.origin,
                uncertainty=float(proposal.uncertainty),
                formula=formula,
                training_error=training_error,
                validation_error=self.error,
                evaluations=evaluations,
                sampler_seconds=sampler_seconds,
                cpu_seconds=clock() - began,
            )
        )
        self.cpu_seconds = clock() - self._cpu_origin
        self.wall_seconds = time.monotonic() - self._wall_origin

    def record(self) -> Record:
        return dataclasses.replace(
            self.start,
            status=Status.PAUSED,
            stop_reason="",
            formula=self.formula,
            validation_error=self.error,
            evaluations=sum(round_.evaluations for round_ in self.rounds),
            cpu_seconds=self.cpu_seconds,
            wall_seconds=self.wall_seconds,
            X=self.loop.asked[: self.points],
            y=self.loop.answers[: self.points],
            rounds=tuple(self.rounds),
            memory=b"" if self.solved else zlib.compress(canonical(self.memory).encode(), 1),
        )


def time_one_round(setup: Setup, rows: int) -> float:
    """The CPU seconds of one search on this many uniform points."""
    _warm_up(setup["learner"]["name"], "uniform")
    oracle, threads = FormulaOracle(setup["problem"]), IslandThreads()
    loop = Loop(oracle.space, make_learner(setup["learner"]), samplers.uniform, Seed(0, 0))
    X = oracle.space.uniform(loop.seed.stream(Purpose.START), rows)
    loop.tell(X, oracle(X))
    began = threads.cpu_clock()
    loop.learn(threads)
    return threads.cpu_clock() - began


@functools.cache
def _warm_up(learner: str, sampler: str) -> None:
    """Compile and import on a toy problem, so that no trial's clock counts it."""
    space = Space((Variable("x", 1, 2),))
    loop = Loop(
        space,
        make_learner({"name": learner, "settings": {"population": 30, "generations": 1}}),
        make_sampler({"name": sampler, "settings": {}}),
        Seed(0, 0),
    )
    X = np.linspace(1, 2, 12)[:, None]
    loop.tell(X, X[:, 0] ** X[:, 0])
    loop.learn(IslandThreads())
    loop.ask()
