"""One trial: the ask/tell loop between an oracle and a judge."""

import dataclasses
import math
from pathlib import Path
from typing import Any

import numpy as np

from alsr.accuracy import relative_errors
from alsr.active.domain import Exhausted
from alsr.active.judge import Verdict, no_verdict
from alsr.errors import UserError
from alsr.experiment import make_experiment
from alsr.gp.islands import IslandThreads, Stopwatch
from alsr.manifest import Cell
from alsr.protocols import STARTING_POINTS, Array, Interrupted
from alsr.store.record import Checkpoint, Query, Record, Round, Status, is_checkpoint_due, packed

MAX_FAILED_QUERIES = 10  # in a row, of a paid oracle


def run_trial(
    cell: Cell, start: Record, folder: Path, threads: IslandThreads, checkpoint: Checkpoint
) -> Record:
    """Continue from `start` until the trial ends, fails or is interrupted."""
    trial: Any = None
    try:
        if cell.is_member:
            from alsr.fusion.member import Member  # noqa: PLC0415 - other trials do without it

            trial = Member(cell, start, folder, threads, checkpoint)
        else:
            trial = _Trial(cell, start, threads, checkpoint)
        return trial.run()
    except Interrupted:
        return trial.record() if trial else start
    except Exception as error:  # noqa: BLE001 - one trial's fault must not end the others
        reason = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        return (trial.record() if trial else start).failed("error", reason)


class _Trial:
    """`record` holds at any moment: its rounds and state change only when a round is complete."""

    def __init__(
        self, cell: Cell, start: Record, threads: IslandThreads, checkpoint: Checkpoint
    ) -> None:
        self.cell, self.start, self.threads, self.checkpoint = cell, start, threads, checkpoint
        self.experiment = make_experiment(cell, start.seed, threads.stop)
        self.loop = self.experiment.loop
        self.stops_when_confident = cell.setup["stop"] == "confident"
        self._stopwatch = Stopwatch(threads, start.cpu_seconds, start.wall_seconds)
        self.cpu_seconds, self.wall_seconds = start.cpu_seconds, start.wall_seconds
        self.rounds, self.solved = list(start.rounds), False
        self.queries = list(start.queries)  # paid answers may be ahead of the rounds
        self._first_query_here = len(self.queries)
        self.state = start.state
        if self.state:
            known = self.queries[: self.points]
            self.loop.tell(
                np.array([q.point for q in known]), np.array([q.response for q in known])
            )
            self.loop.restore(self.state)

    @property
    def points(self) -> int:
        return self.rounds[-1].points if self.rounds else 0

    def run(self) -> Record:
        saved = self.wall_seconds
        while not (reason := self._reason_to_stop()):
            if is_checkpoint_due(self.wall_seconds, saved):
                self.checkpoint(self.record(), wait=False)
                saved = self.wall_seconds
            try:
                self._play_round()
            except Exhausted:
                return self._end("exhausted")
        return self._end(reason)

    def _reason_to_stop(self) -> str | None:
        if self.solved:
            return "solved"
        if self.stops_when_confident and self.rounds and self.rounds[-1].confident:
            return "confident"
        if self.points >= self.cell.max_points:
            return "max_points"
        is_spent = self.cpu_seconds >= (self.cell.max_cpu_seconds or math.inf)
        return (
            "max_cpu_seconds"
            if is_spent and self.rounds and self.points == len(self.queries)
            else None
        )

    def _end(self, reason: str) -> Record:
        record, solved = self.record(), self.solved
        if self.stops_when_confident and self.loop.models:
            verdict = self.experiment.judge(self.loop.models)
            solved = reason == "confident" and (verdict.solved or not self.experiment.has_judge)
            record = dataclasses.replace(record, validation_error=float(verdict.error))
        status = Status.SOLVED if solved else Status.UNSOLVED
        memory = b"" if solved else record.memory
        return dataclasses.replace(record, status=status, stop_reason=reason, memory=memory)

    def _answer(self, point: Array) -> Query:
        index = len(self.loop.asked)
        if index == len(self.queries):
            self.queries.append(Query(tuple(point.tolist()), *self.experiment.oracle(point, index)))
            if self.experiment.is_paid:
                self.checkpoint(self.record(), wait=True)
                latest = self.queries[self._first_query_here :][-MAX_FAILED_QUERIES:]
                if sum(bool(query.failure) for query in latest) == MAX_FAILED_QUERIES:
                    raise RuntimeError(
                        f"{len(latest)} queries failed in a row: {latest[-1].failure}"
                    )
        return self.queries[index]

    def _play_round(self) -> None:
        loop, clock = self.loop, self.threads.cpu_clock
        began = clock()
        for _ in range(max(STARTING_POINTS - self.points, 1)):
            if self.threads.stop[0]:
                raise Interrupted
            proposal = loop.ask()
            sampler_seconds = clock() - began
            query = self._answer(proposal.point)
            loop.tell(np.array([query.point]), np.array([query.response]))
        evaluations = loop.learn(self.threads)

        verdict, formula, training_error = Verdict(False, 0, math.nan), "", math.nan
        if models := loop.models:
            X, y, *_ = loop.rows
            verdict = (no_verdict if self.stops_when_confident else self.experiment.judge)(models)
            formula = models.formula(verdict.model, loop.domain.space.names)
            training_error = relative_errors(models.take([verdict.model]).predict(X), y).item()
        played = Round(
            points=len(loop.asked),
            origin=proposal.origin,
            uncertainty=float(proposal.uncertainty),
            formula=formula,
            training_error=training_error,
            validation_error=float(verdict.error),
            confident=loop.is_confident,
            evaluations=evaluations,
            sampler_seconds=sampler_seconds,
            cpu_seconds=clock() - began,
        )
        self.rounds.append(played)
        self.state, self.solved = loop.state, verdict.solved
        self.cpu_seconds, self.wall_seconds = self._stopwatch.read()

    def record(self) -> Record:
        last = self.rounds[-1] if self.rounds else None
        return dataclasses.replace(
            self.start,
            status=Status.PAUSED,
            stop_reason="",
            formula=last.formula if last else "",
            validation_error=last.validation_error if last else math.nan,
            confident=bool(last and last.confident),
            evaluations=sum(played.evaluations for played in self.rounds),
            cpu_seconds=self.cpu_seconds,
            wall_seconds=self.wall_seconds,
            queries=tuple(self.queries[: None if self.experiment.is_paid else self.points]),
            rounds=tuple(self.rounds),
            memory=packed(self.state),
        )
