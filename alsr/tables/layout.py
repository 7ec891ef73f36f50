"""Find, from a file's first lines, its separator, its header and where its data begins."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from alsr.errors import UserError
from alsr.tables.numbers import is_missing, is_number

WHITESPACE = " "
SEPARATORS = ("\t", ";", ",", "|", WHITESPACE)
SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 200_000
_COMMENT = re.compile(r"^\s*(#(?![A-Z/]+[!?0]|N/A)|%|//)+ *")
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
        text = _COMMENT.sub("", line)
        text = text.replace("\t", " ").strip() if separator == WHITESPACE else text
        try:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
        except csv.Error as error:
            raise UserError(f"line {number + 1} is no row of a table ({error}). Mend it.") from None
        if any(cell.strip() for cell in cells):
            split[number] = [cell.strip() for cell in cells]
    return split


def _merit(separator: str, lines: Lines) -> tuple[int, int]:
    """The digits that this separator leaves in whole numbers of tidy rows, then the rows' width."""
    widths = Counter(len(cells) for cells in lines.values())
    width = max(widths, key=lambda w: (widths[w], w), default=0)
    cells = [cell for row in lines.values() if width > 1 for cell in row]
    digits = sum(sum(map(str.isdigit, cell)) for cell in cells if is_number(cell))
    # Spaces occur inside names, so without numbers to show it they are the last guess.
    return digits, width > 1 and separator != WHITESPACE


def find_layout(text: str, wanted: Collection[str], separator: str | None = None) -> Layout:
    """`wanted` are names that the header should hold, folded to lower case."""
    head = text[:SAMPLE_CHARACTERS].split("\n")
    filled = [
        (n, line)
        for n, line in enumerate(head[: -1 if len(text) > SAMPLE_CHARACTERS else None])
        if line.strip()
    ]
    raw = dict(filled[:SAMPLE_LINES])
    if text.strip() and not raw:
        raise UserError(f"its first line is over {SAMPLE_CHARACTERS:,} characters. Drop columns.")
    splits = {each: _split(raw, each) for each in ([separator] if separator else SEPARATORS)}
    separator = max(splits, key=lambda each: _merit(each, splits[each]))
    lines = splits[separator]

    # Above 0 for a column in which numbers outnumber words, or equal them, as under a header.
    votes: Counter[int] = Counter()
    for cells in list(lines.values())[len(lines) // 2 :]:
        for column, cell in enumerate(cells):
            votes[column] += 3 if is_number(cell) else 0 if is_missing(cell) else -2
    numeric = [column for column, count in votes.items() if count > 0]

    def count(cells: list[str]) -> tuple[int, int]:
        """The numbers and the words in the numeric columns."""
        own = [cells[column] for column in numeric if column < len(cells)] if numeric else cells
        numbers = sum(map(is_number, own))
        return numbers, sum(not is_missing(cell) for cell in own) - numbers

    def is_data(number: int) -> bool:
        numbers, words = count(lines[number])
        return numbers > words and 2 * numbers >= len(numeric) and not _COMMENT.match(raw[number])

    named = [
        n
        for n, cells in lines.items()
        if any(c.casefold() in wanted and not is_number(c) for c in cells)
    ]
    first = next((n for n in lines if is_data(n) and n not in named[:1]), len(head))
    above = [
        n for n in lines if n < first and (n in named or count(lines[n])[1] > count(lines[n])[0])
    ]
    # Of the lines above the data, the header names most columns; a title comes before it.
    header = max(
        above,
        key=lambda n: (
            min(sum(map(bool, lines[n])), len(numeric) or len(lines[n])),
            n in named,
            not all(map(_UNITS.fullmatch, lines[n])),
            n,
        ),
        default=None,
    )
    if (
        header is not None
        and header not in named
        and 2 * sum(map(bool, lines[header])) <= len(numeric)
    ):
        header = None  # only a title
    if header is not None:  # rows that have gaps or flaws are data too
        first = next((n for n in lines if n > header and count(lines[n])[0]), first)
    return Layout(
        separator,
        None if header is None else lines[header],
        first,
        {n: cells for n, cells in lines.items() if n >= first and not _COMMENT.match(raw[n])},
        [n for n in lines if n < first and n != header],
    )
