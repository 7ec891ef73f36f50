"""Members that train in a process of their own: scikit-learn's estimators, and executables."""

import contextlib
import json
import math
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alsr.atomic import writing_to
from alsr.errors import UserError
from alsr.fusion.dataset import FUSION, TEST, Dataset
from alsr.fusion.shares import Share, cost_weight
from alsr.manifest import Cell
from alsr.processes import run_program
from alsr.protocols import Array, Rows
from alsr.streams import Purpose

GRACE_SHARE, GRACE_SECONDS = 0.1, 5.0  # for an executable to start, and to write its model
SHORTEST_PREDICTION_LIMIT = 600.0
_DATA, _PROPERTIES, _OUT = "data.csv", "learner.properties", "out.csv"

Run = Callable[..., None]  # a command, its time limit, and perhaps its input


class Job(NamedTuple):
    cell: Cell
    seed: int
    folder: Path
    stop: Array


@dataclass
class Trained:
    predictions: dict[str, Array] = field(default_factory=dict)  # by split; none after a failure
    cpu_seconds: float = 0.0
    failure: tuple[str, str] | None = None  # the reason to stop, and what happened


class _Late(UserError):
    pass


def train(job: Job, dataset: Dataset, share: Share) -> Trained:
    trained = Trained()
    with tempfile.TemporaryDirectory(prefix="alsr-member-") as scratch:

        def run(command: Sequence[str], timeout: float, given: str = "") -> None:
            outcome = run_program(command, scratch, timeout, job.stop, given)
            trained.cpu_seconds += outcome.cpu_seconds
            if outcome.status in (None, -signal.SIGPROF):
                raise _Late("it passed its deadline. Raise `seconds`, or lower `rows`.")
            if outcome.status:
                raise UserError(outcome.failure)

        try:
            use = _executable if "command" in job.cell.sources else _estimator
            trained.predictions = use(job, dataset, share, Path(scratch), run)
        except UserError as error:
            trained.failure = "deadline" if isinstance(error, _Late) else "error", str(error)
    return trained


def _estimator(
    job: Job, dataset: Dataset, share: Share, scratch: Path, run: Run
) -> dict[str, Array]:
    """The process reads its own share, and keeps its own deadline."""
    given = {"setup": job.cell.setup, "seed": job.seed, "folder": str(job.folder)}
    run([sys.executable, "-P", "-m", "alsr.fusion.estimators"], math.inf, json.dumps(given))
    return {split: np.load(scratch / f"{split}.npy") for split in (FUSION, TEST)}


def _executable(
    job: Job, dataset: Dataset, share: Share, scratch: Path, run: Run
) -> dict[str, Array]:
    setup, command = job.cell.setup, job.cell.sources["command"]
    rng = share.seed.stream(Purpose.SEARCH)
    properties: dict[str, float] = {"seed": int(rng.integers(2**31))}
    if weight := cost_weight(setup, dataset):
        properties["false_negative_weight"] = weight
    lines = (
        f"{key}={value if isinstance(value, str) else json.dumps(value)}\n"
        for key, value in {**properties, **share.settings}.items()
    )
    (scratch / _PROPERTIES).write_text("".join(lines), "utf-8")
    _write_csv(scratch / _DATA, share.read(dataset), np.arange(sum(share.counts)))
    seconds = setup["seconds"]
    training = ["-train", _DATA, "-minutes", f"{seconds / 60:g}", "-properties", _PROPERTIES]
    run([*command, *training], (1 + GRACE_SHARE) * seconds + GRACE_SECONDS)

    model, predictions = _model_file(scratch, setup["learner"]["model"]), {}
    for split in (FUSION, TEST):
        # Zeros stand for the answers, and the rows are shuffled, since they are stored by class.
        X = np.concatenate([block.X[:, share.columns] for block in dataset.blocks(split)])
        order = rng.permutation(len(X))
        _write_csv(scratch / _DATA, Rows(X, np.zeros(len(X))), order)
        (scratch / _OUT).unlink(missing_ok=True)
        predicting = ["-predict", _DATA, "-model", model, "-o", _OUT]
        run([*command, *predicting], max(seconds, SHORTEST_PREDICTION_LIMIT))
        predictions[split] = _read_predictions(scratch / _OUT, dataset, split)[np.argsort(order)]
    return predictions


def _write_csv(path: Path, rows: Rows, order: Array) -> None:
    with writing_to(path.parent), path.open("w") as file:
        for row in order:
            answer = repr(rows.y[row].item()).removesuffix(".0")
            file.write(f"{','.join(map(repr, rows.X[row].tolist()))},{answer}\n")


def _model_file(scratch: Path, name: str | None) -> str:
    written = sorted({path.name for path in scratch.iterdir()} - {_DATA, _PROPERTIES})
    if (scratch / name).exists() if name else len(written) == 1:
        return name or written[0]
    raise UserError(
        f"training wrote {', '.join(written) or 'no file'}. It must write its model into its "
        "working directory; if it writes several files, name that one with `model`."
    )


def _read_predictions(path: Path, dataset: Dataset, split: str) -> Array:
    rows, kind = dataset.counts(split).sum(), "0 or 1" if dataset.classes else "number"
    with contextlib.suppress(OSError, ValueError):
        values = np.array(path.read_bytes().split(), float)
        if len(values) == rows and (not dataset.classes or np.isin(values, (0, 1)).all()):
            return values
    raise UserError(f"-predict must write {rows} lines to the file after -o, each with one {kind}.")
