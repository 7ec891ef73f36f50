"""Choose a table's inputs and response, and say what was left out."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alsr.errors import UserError, located
from alsr.protocols import Array, Rows
from alsr.tables.table import Column, Table, describe_lines, read_table

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    """Columns, by name or number."""

    inputs: Sequence[str] = ()  # none: every usable one
    ignored: Sequence[str] = ()
    errors: str | None = None  # the response's standard errors


@dataclass(frozen=True)
class Measurements:
    inputs: list[Column]
    target: Column
    rows: Rows  # the complete ones
    unanswered: Array  # the inputs of rows that lack only the response
    has_header: bool
    notes: list[str]

    @property
    def symbols(self) -> list[str]:
        return [column.symbol for column in self.inputs]

    def log_notes(self) -> None:
        for note in self.notes:
            _log.info("%s", note)


def read_measurements(
    path: Path, target: str, choice: Choice | None = None, decimal: str | None = None
) -> Measurements:
    choice = choice or Choice()
    table = read_table(path, [target, *choice.inputs], decimal)
    with located(path):
        if len(table.lines) == 0:
            raise UserError(
                "it has no rows of numbers. Give a table with a row for each measurement."
            )
        return measurements_of(table, target, choice)


def require_numbers(column: Column, table: Table) -> None:
    if column.kind in ("text", "dates"):
        row, word = next(iter(column.words.items()))
        raise UserError(
            f"column {column.name!r} holds {column.kind}, such as {word!r:.40} on line "
            f"{table.lines[row]}. Choose another column, or write plain numbers in it."
        )


def usable_inputs(
    table: Table, taken: Sequence[Column], notes: list[str], is_whole: bool = True
) -> list[Column]:
    """The columns besides these that vary and are mostly numbers. Adds a note on each other one.

    In a part of a file, a constant column may yet vary.
    """
    usable = []
    for column in table.columns:
        if any(column is other for other in taken):
            continue
        if reason := _why_unusable(column, table, is_whole):
            if column.is_named or column.kind != "nothing":
                notes.append(f"Left out column {column.name!r}: {reason}.")
        else:
            usable.append(column)
    return usable


def _why_unusable(column: Column, table: Table, is_whole: bool) -> str | None:
    values = column.values[np.isfinite(column.values)]
    if column.kind != "numbers":
        return f"it holds {column.kind}"
    if column.symbol.casefold() in ("date", "datetime", "timestamp"):  # saved as day numbers
        return "it holds dates"
    if 2 * len(values) < len(table.lines):
        return "most of its cells are missing"
    if is_whole and values.min() == values.max():
        return "it is constant"
    if table.has_header and not column.is_named and column.number == 1:
        return "it has no name, and is taken for row numbers"
    return None


def complete_rows(
    table: Table, columns: Sequence[Column], notes: list[str], fate: str = "Left out"
) -> Array:
    """Which rows have a number in each of these columns. Adds a note on the others."""
    complete = np.ones(len(table.lines), bool)
    for column in columns:
        lacking = complete & np.isnan(column.values)
        if lacking.any():
            word = next((word for row, word in column.words.items() if lacking[row]), None)
            cause = f"is not a number, as in {word!r:.40}" if word else "is missing"
            notes.append(f"{fate} {describe_lines(table.lines[lacking])}: {column.name!r} {cause}.")
        complete &= ~lacking
    return complete


def stacked(columns: Sequence[Column], rows: Array) -> Array:
    X = np.empty((int(rows.sum()), len(columns)))
    for place, column in enumerate(columns):
        X[:, place] = column.values[rows]
    return X


def note_symbols(columns: Sequence[Column], notes: list[str]) -> None:
    if renamed := [f"{c.name!r} as {c.symbol}" for c in columns if c.name != c.symbol]:
        notes.append(f"Formulas write {', '.join(renamed)}.")


def measurements_of(table: Table, target: str, choice: Choice) -> Measurements:
    notes, response = list(table.notes), table.find(target)
    errors = [table.find(choice.errors)] if choice.errors else []
    inputs = list({column.number: column for column in map(table.find, choice.inputs)}.values())
    if any(column is response for column in (*inputs, *errors)):
        raise UserError(f"{response.name!r} is the target, so it cannot be anything else as well.")
    for column in (response, *errors, *inputs):
        require_numbers(column, table)
    others = [response, *errors, *map(table.find, choice.ignored)]
    inputs = inputs or usable_inputs(table, others, notes)
    if not inputs:
        raise UserError(" ".join(["no column is left as an input. Add one that varies.", *notes]))
    if not table.has_header:
        notes.append("The file has no header, so its columns are called x1, x2 and so on.")
    note_symbols([*inputs, response], notes)

    has_inputs = complete_rows(table, inputs, notes)
    has_response = complete_rows(table, [response, *errors], notes, "Not fitted:")
    complete, weights = has_inputs & has_response, None
    for column in errors:
        if (bad := complete & ~(column.values > 0)).any():
            raise UserError(f"{describe_lines(table.lines[bad])}: {column.name!r} must be above 0.")
        weights = 1 / column.values[complete]
    rows = Rows(stacked(inputs, complete), response.values[complete], weights)
    unanswered = stacked(inputs, has_inputs & ~has_response)
    return Measurements(inputs, response, rows, unanswered, table.has_header, notes)
