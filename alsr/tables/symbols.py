"""Turn column names into symbols that a formula can hold."""

import re
from collections.abc import Sequence

from alsr.programs.parse import can_name_variable, normal_name


def _symbol(name: str, keep_units: bool) -> str:
    text = normal_name(name)
    if not keep_units:
        text = re.sub(r"(?<=\S)\s*[(\[][^()\[\]]*[)\]]\s*$", "", text)
    if not text.isidentifier():
        text = "".join(letter if f"x{letter}".isidentifier() else "_" for letter in text)
        text = re.sub("_+", "_", text).strip("_")
        text = text if text.isidentifier() else f"x{text}"
    return text if can_name_variable(text) and text != "pi" else f"{text}_"


def symbols_for(names: Sequence[str]) -> list[str]:
    """A name that is already a symbol stays as it is. A unit in brackets goes, if it can."""
    short = [_symbol(name, keep_units=False) for name in names]
    taken = {name for name, symbol in zip(names, short, strict=True) if name == symbol}
    symbols: list[str] = []
    for name, symbol in zip(names, short, strict=True):
        if name != symbol or symbol in symbols:
            stem = _symbol(name, keep_units=True) if short.count(symbol) > 1 else symbol
            options = (stem if n == 1 else f"{stem}_{n}" for n in range(1, len(names) + 2))
            symbols.append(next(option for option in options if option not in taken))
        else:
            symbols.append(symbol)
        taken.add(symbols[-1])
    return symbols
