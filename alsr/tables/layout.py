"""Find, from a file's first lines, its separator, its header and where its data begins."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from alsr.errors import UserError
from alsr.tables.numbers import is_missing, is_number

WHITESPACE = " "
SEPARATORS = ("\t", ";", ",", "|", WHITESPACE)
SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 200_000
COMMENT = r"[ \t]*#+(?![#\d]|[A-Z][A-Z/0]+)"  # but not a label such as #12, or #N/A
_UNITS = re.compile(r"\s*[(\[].*[)\]]\s*|\s*")

Lines = dict[int, list[str]]  # cells, by line from 0


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str] | None
    first_line: int  # of the data, from 0
    sample: Lines  # of the data
    skipped: list[int]  # lines above the data that are neither blank nor the header


def _split(lines: dict[int, str], separator: str) -> Lines:
    split = {}
    for number, line in lines.items():
        text = re.sub(f"^{COMMENT}", "", line)
        text = text.replace("\t", " ").strip() if separator == WHITESPACE else text
        try:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
        except csv.Error as error:
            raise UserError(f"line {number + 1} is no row of a table ({error}). Mend it.") from None
        if any(cell.strip() for cell in cells):
            split[number] = [cell.strip() for cell in cells]
    return split


def _merit(separator: str, lines: Lines) -> tuple[int, bool]:
    """How many digits this separator leaves inside whole numbers, and whether it splits at all."""
    widths = Counter(len(cells) for cells in lines.values())
    splits = max(widths, key=lambda width: (widths[width], width), default=0) > 1
    cells = [cell for row in lines.values() if splits for cell in row]
    digits = sum(sum(map(str.isdigit, cell)) for cell in cells if is_number(cell))
    # Spaces occur inside names, so without numbers to show it they are the last guess.
    return digits, splits and separator != WHITESPACE


def _first_lines(text: str) -> dict[int, str]:
    head = text[:SAMPLE_CHARACTERS].split("\n")
    if len(text) > SAMPLE_CHARACTERS:
        del head[-1]  # it is cut short
        if not "".join(head).strip():
            raise UserError(f"no row ends in its first {SAMPLE_CHARACTERS:,} characters. Trim it.")
    return dict([(number, line) for number, line in enumerate(head) if line.strip()][:SAMPLE_LINES])


def _numeric_columns(lines: Lines) -> list[int]:
    """Those with mostly numbers in the later lines. A tie counts, as one row under a header is."""
    votes: Counter[int] = Counter()
    for cells in list(lines.values())[len(lines) // 2 :]:
        for column, cell in enumerate(cells):
            votes[column] += 3 if is_number(cell) else 0 if is_missing(cell) else -2
    return [column for column, count in votes.items() if count > 0]


class _Line(NamedTuple):
    """What a line has in the numeric columns, and what else hints that it is the header."""

    numbers: int
    words: int
    filled: int
    is_wanted: bool
    is_units: bool


def _describe(cells: list[str], numeric: list[int], wanted: Collection[str]) -> _Line:
    own = [cells[column] for column in numeric if column < len(cells)] if numeric else cells
    numbers = sum(map(is_number, own))
    return _Line(
        numbers,
        words=sum(not is_missing(cell) for cell in own) - numbers,
        filled=min(sum(map(bool, cells)), len(numeric) or len(cells)),
        is_wanted=any(cell.casefold() in wanted and not is_number(cell) for cell in cells),
        is_units=all(map(_UNITS.fullmatch, cells)),
    )


def _find_header(above: dict[int, _Line], columns: int) -> int | None:
    """The line that names most columns, and of equals the last: a title comes first."""
    ranks = {
        number: (line.filled, line.is_wanted, not line.is_units, number)
        for number, line in above.items()
        if line.is_wanted or (line.words > line.numbers and 2 * line.filled > columns)
    }
    return max(ranks, key=ranks.__getitem__, default=None)


def find_layout(text: str, wanted: Collection[str], separator: str | None = None) -> Layout:
    """`wanted` are names that the header should hold, folded to lower case."""
    raw = _first_lines(text)
    splits = {each: _split(raw, each) for each in ([separator] if separator else SEPARATORS)}
    separator = max(splits, key=lambda each: _merit(each, splits[each]))
    cells = splits[separator]
    numeric = _numeric_columns(cells)
    lines = {number: _describe(row, numeric, wanted) for number, row in cells.items()}
    rows = [number for number in lines if not re.match(COMMENT, raw[number])]

    named = next((number for number, line in lines.items() if line.is_wanted), None)
    end = max(raw, default=-1) + 1
    clean = (n for n in rows if lines[n].words < lines[n].numbers >= len(numeric) / 2)
    first = next((number for number in clean if number != named), end)
    header = _find_header({n: line for n, line in lines.items() if n < first}, len(numeric))
    if header is not None:  # rows with gaps or flaws are data too
        first = next((n for n in rows if n > header and lines[n].numbers), first)
    return Layout(
        separator,
        header=None if header is None else cells[header],
        first_line=first,
        sample={number: cells[number] for number in rows if number >= first},
        skipped=[number for number in lines if number < first and number != header],
    )
