"""A file's columns as numbers, with an account of all that is not a number."""

import io
import math
import re
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from alsr.errors import UserError, located, nearest
from alsr.programs.parse import normal_name
from alsr.protocols import Array
from alsr.tables import numbers, workbook
from alsr.tables.layout import COMMENT, WHITESPACE, Layout, find_layout
from alsr.tables.symbols import symbols_for
from alsr.validation import decode_text, opened, read_bytes

MAX_BYTES = 4_000_000_000
PART_BYTES = 32_000_000
MAX_COLUMNS = 2000
_SUMMARY = re.compile(r"(grand )?(total|sum|mean|average|median|std|sd|stdev|min|max)s?:?", re.I)
_DATE = re.compile(
    r"\d{1,4}[-/. ](\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{1,4}.*|\d\d?:\d\d.*|\w+ \d+, \d{4}"
)


@dataclass(frozen=True)
class Column:
    name: str
    symbol: str
    number: int  # from 1
    is_named: bool
    values: Array  # NaN where there is no finite number
    words: dict[int, str] = field(default_factory=dict)  # by row: cells that are not just missing

    @property
    def kind(self) -> str:
        """One of "numbers", "dates", "text" and "nothing"."""
        count = np.isfinite(self.values).sum()
        if count >= max(len(self.words), 1):
            return "numbers"
        if not self.words:
            return "nothing"
        return "dates" if _DATE.fullmatch(next(iter(self.words.values()))) else "text"


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    lines: Array  # each row's line in the file, from 1
    has_header: bool
    notes: list[str]

    def find(self, name: str) -> Column:
        """By its name, its symbol, either in another letter case, or its number."""
        column = self.named(name)
        if column is None and name.strip().isdecimal() and 1 <= int(name) <= len(self.columns):
            return self.columns[int(name) - 1]
        if column is None:
            remedy = f"The file has no header, so give a number from 1 to {len(self.columns)}."
            known = [column.name for column in self.columns]
            remedy = nearest(name, known) if self.has_header else remedy
            raise UserError(f"there is no column {name!r}. {remedy}")
        return column

    def named(self, name: str) -> Column | None:
        wanted = " ".join(name.split())
        for fold in (str, lambda text: normal_name(text).casefold()):
            for spelling in ("name", "symbol"):
                found = [c for c in self.columns if fold(getattr(c, spelling)) == fold(wanted)]
                if len(found) > 1:
                    places = " and ".join(str(column.number) for column in found)
                    raise UserError(
                        f"{name!r} could be column {places}. Rename one, or give its number."
                    )
                if found:
                    return found[0]
        return None


def read_table(path: Path, wanted: Collection[str] = (), decimal: str | None = None) -> Table:
    """`wanted` are names that the caller will look for, which helps to find the header."""
    with located(path):
        return _read_start(read_bytes(path, MAX_BYTES), wanted, decimal)[0]


def read_in_parts(path: Path, wanted: Collection[str], decimal: str | None) -> Iterator[Table]:
    """A text file of any size, as tables of about `PART_BYTES`. The first sets the layout."""
    with located(path), opened(path) as file:
        content = file.read(PART_BYTES)
        content += file.read() if content.startswith(workbook.ZIP_MAGIC) else file.readline()
        table, layout, decimal = _read_start(content, wanted, decimal)
        yield table
        lines = content.count(b"\n")
        while content := file.read(PART_BYTES) + file.readline():
            text = _without_comments(f"\n{decode_text(content)}")[1:]
            layout = replace(layout, first_line=lines)
            frame = _parse(io.BytesIO(text.encode(errors="replace")), layout, decimal)
            yield _to_table(frame, layout, decimal, [])
            lines += content.count(b"\n")


def _read_start(
    content: bytes, wanted: Collection[str], decimal: str | None
) -> tuple[Table, Layout, str | None]:
    text, layout, notes = _read_text(content, {name.casefold() for name in wanted})
    del content
    decimal = decimal or numbers.decimal_mark(c for row in layout.sample.values() for c in row)
    source = io.BytesIO(text.encode(errors="replace"))
    del text
    for _ in range(layout.first_line):
        source.readline()
    frame = _parse(source, layout, decimal)
    del source
    if layout.skipped:
        notes.append(f"Skipped {describe_lines(np.add(layout.skipped, 1))} above the data.")
    return _to_table(frame, layout, decimal, notes), layout, decimal


def describe_lines(lines: Array) -> str:
    shown = ", ".join(map(str, lines[:5])) + (
        f" and {len(lines) - 5} more" if len(lines) > 5 else ""
    )
    return f"line{'s' * (len(lines) > 1)} {shown}"


def _without_comments(text: str) -> str:
    return re.sub(f"\n{COMMENT}.*", "\n", text) if "#" in text else text


def _read_text(content: bytes, wanted: set[str]) -> tuple[str, Layout, list[str]]:
    if content.startswith(workbook.OLD_EXCEL_MAGIC):
        raise UserError("this is an old or encrypted Excel file. Save it as xlsx or CSV.")
    if content.startswith(workbook.ZIP_MAGIC):
        text, notes = workbook.sheet_as_text(content, wanted)
        return text, find_layout(text, wanted, "\t"), notes
    text = decode_text(content).removesuffix("\x1a")
    del content
    if "#" in text:  # comments among the rows; those above the header are found with it
        rows = re.search(r"^[^#\n]*\d", text, re.MULTILINE)
        start = rows.end() if rows else len(text)
        text = text[:start] + _without_comments(text[start:])
    return text, find_layout(text, wanted), []


def _parse(source: io.BytesIO, layout: Layout, decimal: str | None) -> pd.DataFrame:
    """A row for each line of the data, and one column more than any line of the sample fills."""
    width = max(map(len, [layout.header or [], *layout.sample.values()])) + 1
    if width > MAX_COLUMNS:
        raise UserError(f"it has over {MAX_COLUMNS} columns. Drop some.")
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                source,
                sep=r"\s+" if layout.separator == WHITESPACE else layout.separator,
                names=range(width),
                decimal="," if decimal == "," and layout.separator != "," else ".",
                skip_blank_lines=False,
                skipinitialspace=layout.separator != "\t",
                keep_default_na=False,
                na_values=[""],
            )
    except pd.errors.ParserError as error:
        found = re.search(r"(?:line|row) (\d+)", str(error))
        where = f"near line {int(found[1]) + layout.first_line}, " if found else ""
        raise UserError(f"{where}a row has too many cells or an open quote. Mend it.") from None


def _read_cells(
    cells: pd.Series, decimal: str | None, lines: Array
) -> tuple[Array, dict[int, str]]:
    if cells.dtype.kind in "fiu":
        values = cells.to_numpy(float)
        (infinite,) = np.nonzero(np.isinf(values))
        return np.where(np.isinf(values), np.nan, values), dict.fromkeys(infinite.tolist(), "inf")
    codes, distinct = pd.factorize(cells)
    read, is_word = np.full(len(distinct) + 1, np.nan), np.zeros(len(distinct) + 1, bool)
    decimal = decimal or numbers.decimal_mark(c for c in distinct[:2000] if isinstance(c, str))
    for code, cell in enumerate(distinct):
        try:
            read[code] = (
                cell if type(cell) in (int, float) else numbers.read_number(str(cell), decimal)
            )
        except UserError as error:
            raise UserError(error.args[0], (f"line {lines[np.argmax(codes == code)]}",)) from None
        is_word[code] = not math.isfinite(read[code]) and not numbers.is_missing(str(cell))
    (rows,) = np.nonzero(is_word[codes])
    texts = np.array([str(cell).strip() for cell in distinct], object)[codes[rows]]
    return np.where(np.isfinite(read), read, np.nan)[codes], dict(
        zip(rows.tolist(), texts, strict=True)
    )


def _to_table(frame: pd.DataFrame, layout: Layout, decimal: str | None, notes: list[str]) -> Table:
    filled = frame.notna().to_numpy()
    for number in (n for n in frame if frame[n].dtype.kind not in "fiu"):
        filled = filled.copy()
        filled[:, number] &= (frame[number].astype(str).str.strip() != "").to_numpy()
    kept = filled.any(axis=1)
    for row in np.flatnonzero(kept)[:-6:-1]:  # summary rows and footnotes come last
        label = str(frame.iloc[row, filled[row].argmax()]).strip()
        is_word = not (numbers.is_number(label) or numbers.is_missing(label))
        is_footnote = is_word and filled[row].sum() == 1 < filled.any(axis=0).sum()
        if not (is_footnote or _SUMMARY.fullmatch(label)):
            break
        kept[row] = False
        notes.append(f"Left out line {row + layout.first_line + 1}, which begins {label!r:.40}.")
    lines = np.flatnonzero(kept) + layout.first_line + 1
    names = _names(layout, filled[kept], lines)
    symbols = symbols_for([name or f"x{number}" for number, name in enumerate(names, start=1)])
    columns = []
    for number, (name, symbol) in enumerate(zip(names, symbols, strict=True)):
        cells = frame.pop(number)[kept] if number in frame else pd.Series(np.nan, range(len(lines)))
        values, words = _read_cells(cells, decimal, lines)
        columns.append(Column(name or symbol, symbol, number + 1, bool(name), values, words))
    return Table(columns, lines, layout.header is not None, notes)


def _names(layout: Layout, filled: Array, lines: Array) -> list[str]:
    """A name, perhaps empty, for each column. Refuses rows whose cells have slipped sideways."""
    header = [" ".join(name.split()) for name in layout.header or []]
    while header and not header[-1]:
        header.pop()
    lengths = filled.shape[1] - filled[:, ::-1].argmax(axis=1)
    if layout.header is None:
        header = [""] * (int(np.median(lengths)) if len(lengths) else 0)
    elif len(lengths) and (lengths == len(header) + 1).all() and _has_row_names(layout):
        header.insert(0, "")
    if (is_long := lengths > len(header)).any():
        raise UserError(
            f"line {lines[is_long][0]} has {lengths[is_long][0]} cells for {len(header)} columns. "
            "Name every column, and quote or replace any decimal commas."
        )
    if layout.separator == WHITESPACE and len(lengths) and len(header) > lengths.max() + 1:
        raise UserError(
            "the header has more words than the rows have cells. Quote names with spaces."
        )
    return header


def _has_row_names(layout: Layout) -> bool:
    """As R writes them: counted from 1, with no name in the header."""
    return all(cells[0] == str(n) for n, cells in enumerate(layout.sample.values(), start=1))
