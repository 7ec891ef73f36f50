"""One member's trial. Our learners leave a formula for each round; others, their predictions."""

import base64
import dataclasses
import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from alsr.accuracy import relative_errors
from alsr.costs import cost_of
from alsr.fusion import foreign
from alsr.fusion.dataset import Dataset
from alsr.fusion.shares import Share, cost_weight
from alsr.gp.islands import IslandThreads, Stopwatch
from alsr.lab.decision import as_decision
from alsr.lab.model import Model
from alsr.learners import LEARNERS, describe_learner, make_learner, warm_up
from alsr.manifest import Cell
from alsr.protocols import Array, Models, Rows
from alsr.store.record import Checkpoint, Record, Round, Status, is_checkpoint_due, packed
from alsr.streams import Purpose

MOST_SCORED = 100_000  # of a member's rows, for its threshold and training error


def stored_predictions(record: Record, has_classes: bool) -> dict[str, Array]:
    """Another learner's, by split."""
    texts = (record.state or {}).get("predictions", {})
    kind = bool if has_classes else "<f8"
    return {split: np.frombuffer(base64.b64decode(text), kind) for split, text in texts.items()}


class Member:
    def __init__(
        self,
        cell: Cell,
        start: Record,
        folder: Path,
        threads: IslandThreads,
        checkpoint: Checkpoint,
    ) -> None:
        self.cell, self.folder, self.threads, self.checkpoint = cell, folder, threads, checkpoint
        self.setup, self._record = cell.setup, start

    def record(self) -> Record:
        return self._record

    def run(self) -> Record:
        is_ours = self.setup["learner"]["name"] in LEARNERS
        if is_ours:
            warm_up(self.setup["learner"]["name"])
        self._stopwatch = Stopwatch(
            self.threads, self._record.cpu_seconds, self._record.wall_seconds
        )
        with Dataset(self.folder, self.setup["problem"]) as dataset:
            share = Share.draw(self.setup, self._record.seed, dataset)
            (self._search if is_ours else self._train_elsewhere)(dataset, share)
        if self._record.status == Status.FAILED:
            return self._record
        state = {key: value for key, value in self._record.state.items() if key != "learner"}
        return dataclasses.replace(
            self._record, status=Status.SOLVED, stop_reason="trained", memory=packed(state)
        )

    def _update(self, share: Share, state: dict[str, Any], **fields: Any) -> None:
        drawn = {"rows": share.counts, "columns": share.columns, "settings": share.settings}
        cpu_seconds, wall_seconds = self._stopwatch.read()
        self._record = dataclasses.replace(
            self._record,
            cpu_seconds=cpu_seconds,
            wall_seconds=wall_seconds,
            memory=packed({"share": drawn, **state}),
            **fields,
        )

    def _train_elsewhere(self, dataset: Dataset, share: Share) -> None:
        job = foreign.Job(self.cell, self._record.seed, self.folder, self.threads.stop)
        trained = foreign.train(job, dataset, share)
        self._stopwatch.add_cpu(trained.cpu_seconds)
        texts = {
            split: base64.b64encode(values.astype(bool if dataset.classes else "<f8").data).decode()
            for split, values in trained.predictions.items()
        }
        self._update(share, {"predictions": texts})
        if trained.failure:
            self._record = self._record.failed(*trained.failure)

    def _has_time(self) -> bool:
        """For another round like the last."""
        rounds = self._record.rounds
        if len(rounds) >= (self.setup["rounds"] or math.inf):
            return False
        return (
            not rounds or self._record.cpu_seconds + rounds[-1].cpu_seconds < self.setup["seconds"]
        )

    def _search(self, dataset: Dataset, share: Share) -> None:
        symbols = list(dict(self.setup["problem"]["inputs"]))
        names, rows = [symbols[column] for column in share.columns], share.read(dataset)
        description = describe_learner(self.setup["learner"]["name"], share.settings)
        learner, saved = make_learner(description, names), self._record.wall_seconds
        weight = cost_weight(self.setup, dataset)
        memory = (self._record.state or {}).get("learner")
        scored = Rows(rows.X[:MOST_SCORED], rows.y[:MOST_SCORED])
        while self._has_time():
            if is_checkpoint_due(self._record.wall_seconds, saved):
                self.checkpoint(self._record, wait=False)
                saved = self._record.wall_seconds
            began, played = self.threads.cpu_clock(), self._record.rounds
            streams = partial(share.seed.stream, Purpose.SEARCH, len(played))
            memory, evaluations = learner.search(memory, rows, streams, self.threads)
            formula, error = _best(learner.models(memory, rows), scored, names, weight)
            new = Round(
                points=len(rows.y),
                origin="share",
                uncertainty=math.nan,
                formula=formula,
                training_error=error,
                validation_error=math.nan,
                confident=False,
                evaluations=evaluations,
                sampler_seconds=0,
                cpu_seconds=self.threads.cpu_clock() - began,
            )
            self._update(
                share,
                {"learner": memory},
                rounds=(*played, new),
                formula=formula,
                evaluations=self._record.evaluations + evaluations,
            )


def _best(models: Models, rows: Rows, names: list[str], weight: float | None) -> tuple[str, float]:
    """A formula and its training error. With a `weight`, it is above 0 for the positive class."""
    model = Model(models.formula(models.best, names), tuple(names), tuple(names))
    if weight is None:
        return model.formula, float(relative_errors(model.predict(rows.X), rows.y))
    model = as_decision(model, rows.X, rows.y == 1, weight)
    return model.formula, cost_of(model.predict(rows.X) > 0, rows.y == 1, weight)
