"""The models that members have left in a store, and their errors."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from alsr.accuracy import root_mean_square
from alsr.costs import cost_of
from alsr.fusion.dataset import Dataset
from alsr.fusion.member import stored_predictions
from alsr.lab.model import Model
from alsr.manifest import Cell
from alsr.protocols import Array
from alsr.store.record import Record


@dataclass(frozen=True, eq=False)
class Candidate:
    cell: Cell  # its member
    model: Model | None = None  # None for a learner that leaves only predictions
    stored: Mapping[str, Array] = field(default_factory=dict)


def candidates_of(cell: Cell, record: Record, has_classes: bool) -> Iterator[Candidate]:
    """Each round's best formula counts, even if the member is unfinished or failed later."""
    inputs = dict(cell.setup["problem"]["inputs"])
    for formula in dict.fromkeys(played.formula for played in record.rounds):
        yield Candidate(cell, Model(formula, tuple(inputs), tuple(inputs.values())))
    if not record.rounds and (stored := stored_predictions(record, has_classes)):
        yield Candidate(cell, stored=stored)


def predictions_of(
    candidates: Sequence[Candidate], dataset: Dataset, split: str, stride: int = 1
) -> Array:
    """As (candidates, rows): values, or whether each row is called positive."""
    rows = math.ceil(dataset.counts(split).sum() / stride)
    predictions = np.empty((len(candidates), rows), bool if dataset.classes else float)
    formulas = {i: each.model for i, each in enumerate(candidates) if each.model}
    for place in set(range(len(candidates))) - set(formulas):
        predictions[place] = candidates[place].stored[split][::stride]
    start = 0
    for block in dataset.blocks(split, stride) if formulas else ():
        X = np.asfortranarray(block.X)
        for place, model in formulas.items():
            values = model.predict(X)
            predictions[place, start : start + len(X)] = values > 0 if dataset.classes else values
        start += len(X)
    return predictions


def error_of(predictions: Array, y: Array, weight: float | None) -> float:
    """The mean squared error, or with a `weight` the cost."""
    if weight is not None:
        return cost_of(predictions, y == 1, weight)
    with np.errstate(all="ignore"):
        return float(np.square(root_mean_square(predictions - y)))
