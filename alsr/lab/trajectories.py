"""Read trajectories from one file or several."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from alsr.errors import UserError, located
from alsr.lab.dynamics import Trajectory, split_trajectories
from alsr.lab.model import Model
from alsr.protocols import Array
from alsr.tables import measurements
from alsr.tables.measurements import Choice
from alsr.tables.table import Column, read_table

MAX_STATES = 20


class Trajectories(NamedTuple):
    trajectories: list[Trajectory]
    templates: list[Model]  # the names of each equation
    time: str
    notes: list[str]


def read_trajectories(
    paths: Sequence[Path], time: str, label: str | None, choice: Choice, decimal: str | None
) -> Trajectories:
    """The first file decides which columns are states."""
    trajectories, notes, names = [], [], list(choice.inputs)
    for path in paths:
        table = read_table(path, [time, *names], decimal)
        with located(path):
            notes += table.notes
            clock, labels = table.find(time), [table.find(label)] if label else []
            others = [clock, *labels, *map(table.find, choice.ignored)]
            states = list(map(table.find, names)) or measurements.usable_inputs(
                table, others, notes
            )
            if not 0 < len(states) <= MAX_STATES:
                raise UserError(f"it needs 1 to {MAX_STATES} columns that vary, besides the time.")
            for column in (clock, *states):
                measurements.require_numbers(column, table)
            rows = measurements.complete_rows(table, [clock, *states], notes)
            groups = _groups(labels[0])[rows] if labels else None
            trajectories += split_trajectories(
                clock.values[rows], measurements.stacked(states, rows), groups
            )
        names = [column.name for column in states]
    measurements.note_symbols(states, notes)
    symbols = tuple(column.symbol for column in states)
    templates = [Model("0", symbols, tuple(names), f"d{s}/d{clock.symbol}") for s in symbols]
    return Trajectories(trajectories, templates, clock.name, notes)


def _groups(column: Column) -> Array:
    labels = [
        column.words.get(row, repr(value)) for row, value in enumerate(column.values.tolist())
    ]
    return np.unique(labels, return_inverse=True)[1]
