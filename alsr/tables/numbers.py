"""Read numbers as people and spreadsheets write them."""

import math
import re
from collections.abc import Iterable

from alsr.errors import UserError

MISSING = {
    *(
        "",
        "-",
        "--",
        "?",
        ".",
        "\N{EM DASH}",
        "\N{EN DASH}",
        "na",
        "n/a",
        "#n/a",
        "n.a.",
        "nd",
        "n.d.",
    ),
    *("nan", "null", "none", "missing", "pending", "failed"),
}
_PLAIN = {
    0x2212: ord("-"),
    **{wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)},
}  # full-width too
_ACCOUNTANTS_NEGATIVE = re.compile(r"\(([^()]+)\)|(.+)-")
_EXPONENT = r"(?:[eEdD][-+]?\d+)?"
_GAP = (
    r"[ \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'\N{RIGHT SINGLE QUOTATION MARK}]"
)


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:(?:\{grouping}|{_GAP})\d{{3}})+|\d+)"
    return re.compile(rf"[-+]?(?:{whole}(?:\{decimal}\d+|\.)?|\{decimal}\d+){_EXPONENT}", re.ASCII)


_SPELLINGS = {".": _pattern(".", ","), ",": _pattern(",", ".")}  # by decimal mark


def _readings(cell: str) -> dict[str, float]:
    """A cell's value under each decimal mark that allows it."""
    text = cell.strip().translate(_PLAIN)
    if negative := _ACCOUNTANTS_NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    text, scale = (text[:-1].rstrip(), 100) if text.endswith("%") else (text, 1)
    return {
        mark: float(re.sub(rf"[^-+\deE\{mark}]", "", re.sub("[dD]", "e", text)).replace(",", "."))
        / scale
        for mark, spelling in _SPELLINGS.items()
        if len(text) < 400 and spelling.fullmatch(text)
    }


def is_number(cell: str) -> bool:
    return bool(_readings(cell))


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells show to be theirs, or None if they show neither or both."""
    shown = {next(iter(readings)) for readings in map(_readings, cells) if len(readings) == 1}
    return shown.pop() if len(shown) == 1 else None


def read_number(cell: str, mark: str | None) -> float:
    """NaN for what is no number. `mark` settles cells such as 1,234."""
    readings = _readings(cell)
    if len(set(readings.values())) < 2:
        return next(iter(readings.values()), math.nan)
    if mark is None and "," in cell:
        raise UserError(
            f"{cell.strip()!r} may have a decimal comma or a thousands separator. Write it without "
            "the comma, or give a data file's decimal mark with --decimal."
        )
    return readings[mark or "."]
