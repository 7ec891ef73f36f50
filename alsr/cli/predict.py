"""`alsr predict` and `alsr show`."""

import csv
import io
import re
import sys
from pathlib import Path
from typing import Any

import click
import numpy as np
from pydantic_core import to_json

from alsr.cli import lab_options, options
from alsr.errors import UserError, located, nearest
from alsr.fusion.model import FusedModel
from alsr.lab.model import Model
from alsr.saved import load_models
from alsr.spreadsheets import as_text
from alsr.tables.measurements import complete_rows, require_numbers
from alsr.tables.numbers import is_number
from alsr.tables.table import Column, Table, describe_lines, read_table

model_file = click.argument("path", metavar="MODEL.json", type=options.PATH)


@click.command()
@model_file
@lab_options.data
@lab_options.decimal
@lab_options.as_json
def predict(path: Path, data: Path, decimal: str | None, as_json: bool) -> None:
    """Print a saved model's prediction for each row of DATA, matching columns by name."""
    models = load_models(path)
    table = read_table(data, models[0].columns, decimal)
    notes = list(table.notes)
    with located(data):
        used = {place: _find(models[0], place, table) for model in models for place in model.used}
    complete = complete_rows(table, list(used.values()), notes, "No prediction for")
    by_name = {models[0].columns[place]: column.values for place, column in used.items()}
    inputs, first = by_name or {"": table.lines}, models[0]
    if isinstance(first, FusedModel):
        names, arrays = [first.target, "spread"], list(first.predict_with_spread(inputs))
    else:
        names, arrays = [m.target for m in models], [m.predict(inputs) for m in models]
    defined = [complete & (a.dtype.kind == "U" or np.isfinite(a)) for a in arrays]
    if (undefined := complete & ~np.all(defined, axis=0)).any():
        notes.append(f"The formula is undefined on {describe_lines(table.lines[undefined])}.")
    lab_options.print_notes(notes)
    columns = [
        np.where(*pair, np.array(None)).tolist() for pair in zip(defined, arrays, strict=True)
    ]
    if not as_json:
        text = io.StringIO()  # one write, even where standard output has no buffer
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(map(as_text, names))
        are_labels = [array.dtype.kind == "U" for array in arrays]
        writer.writerows(zip(*map(_as_cells, columns, are_labels), strict=True))
        sys.stdout.write(text.getvalue())
    elif len(models) > 1:
        rows = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
        click.echo(to_json({"predictions": rows}))
    else:
        click.echo(to_json(dict(zip(("predictions", "spread"), columns, strict=False))))


def _as_cells(values: list[Any], are_labels: bool) -> list[str]:
    if are_labels or not values:
        return [label if label and is_number(label) else as_text(label or "") for label in values]
    # The same digits as `repr` gives, many times sooner.
    return to_json(values).decode()[1:-1].replace("null", "").split(",")


def _find(model: Model | FusedModel, place: int, table: Table) -> Column:
    name, symbol = model.columns[place], model.symbols[place]
    # Never by the model's symbol against another unit: "T (K)" is not "T (C)".
    column = table.named(name) or next((c for c in table.columns if c.name == symbol), None)
    if not table.has_header:
        if not all(re.fullmatch(r"x\d+", each) for each in model.columns):
            raise UserError(f"it has no header. Add one that names {', '.join(model.columns)}.")
        if len(table.columns) == len(model.columns):  # the inputs alone, without the target
            column = table.columns[place]
    if column is None:
        raise UserError(
            f"there is no column {name!r}. {nearest(name, [c.name for c in table.columns])}"
        )
    require_numbers(column, table)
    return column


@click.command()
@model_file
@click.option(
    "--as", "style", type=click.Choice(["python", "sympy", "latex", "numpy"]), default="python"
)
def show(path: Path, style: str) -> None:
    """Print a saved model as plain Python, for SymPy, as LaTeX or as a NumPy function."""
    loaded = load_models(path)
    if isinstance(fused := loaded[0], FusedModel):
        mark = "%" if style == "latex" else "#"
        click.echo(f"{mark} {fused.target!r} is {fused}, where the members are in turn:")
    models = [
        m for each in loaded for m in (each.members if isinstance(each, FusedModel) else [each])
    ]
    for number, model in enumerate(models, start=1):
        if style == "numpy":
            click.echo(model.numpy_source(f"model_{number}" if len(models) > 1 else "model"))
        elif style == "sympy":
            import sympy  # noqa: PLC0415 - slow to import

            click.echo(sympy.srepr(model.to_sympy()))
        else:
            click.echo(model.to_latex() if style == "latex" else model.formula)
