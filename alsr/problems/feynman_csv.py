"""Read problems from a table in the AI Feynman layout.

Its columns are Filename, Formula, and v1_name, v1_low, v1_high and so on for each variable.
Others are ignored, `# variables` too, which the published files get wrong.
"""

import csv
import io
import re
from pathlib import Path
from typing import Any

from alsr.errors import UserError, located
from alsr.problems.problem import Problem, read_problem
from alsr.tables.numbers import is_number, read_number
from alsr.validation import read_text

MAX_BYTES = 20_000_000


def read_feynman_csv(path: Path) -> list[Problem]:
    with located(path):
        problems = []
        for line, row in _rows(read_text(path, MAX_BYTES)):
            with located(f"line {line}"):
                problems.append(read_problem(_as_table(row)))
        if not problems:
            raise UserError("there are no problems under the header. Add a row for each.")
        return problems


def _rows(text: str) -> list[tuple[int, dict[str, str]]]:
    """The filled rows under the header, by line. The separator is the one that splits it."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                header = [re.sub(r"[\s-]", "_", cell.strip().casefold()) for cell in cells]
                if {"filename", "formula", "v1_name"} <= set(header):
                    return [
                        (reader.line_num, dict(zip(header, map(str.strip, row), strict=False)))
                        for row in reader
                        if "".join(row).strip()
                    ]
        except csv.Error as error:
            raise UserError(f"line {reader.line_num} is not CSV ({error}). Mend it.") from None
    raise UserError(
        "no header found. Name the columns Filename, Formula, v1_name, v1_low, v1_high."
    )


def _as_table(row: dict[str, str]) -> dict[str, Any]:
    variables = {}
    for column, name in row.items():
        if name and (found := re.fullmatch(r"(v\d+)_name", column)):
            if name in variables:
                raise UserError(f"{name!r} names two variables. Rename one.", (column,))
            variables[name] = [_number(row, f"{found[1]}_{end}") for end in ("low", "high")]
    number = row.get("number", "")
    return {
        "name": row.get("filename", ""),
        "formula": row.get("formula", ""),
        "variables": variables,
        "number": int(number) if number.isdecimal() else None,
    }


def _number(row: dict[str, str], column: str) -> float:
    text = row.get(column, "")
    with located(column):
        if not is_number(text):
            raise UserError(f"{text!r:.60} is not a number. Give the range's end.")
        return read_number(text, None)
