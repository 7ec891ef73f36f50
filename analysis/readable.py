"""Tables laid out as a paper would print them, for the page and for LaTeX."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from alsr_analysis.formats import cell, with_interval


def _wide(table: pd.DataFrame, rows: str, columns: str, text: Callable[[Any], str]) -> pd.DataFrame:
    cells: dict[str, dict[str, str]] = {}
    for row in table.itertuples():
        cells.setdefault(getattr(row, rows), {})[getattr(row, columns)] = text(row)
    names = list(dict.fromkeys(table[columns]))
    body = [[key, *(own.get(name, "") for name in names)] for key, own in cells.items()]
    return pd.DataFrame(body, columns=[rows, *names])


def medians(table: pd.DataFrame) -> pd.DataFrame:
    return _wide(
        table, "problem", "method", lambda r: with_interval(r.median_points, r.low, r.high)
    )


def solve_rates(table: pd.DataFrame) -> pd.DataFrame:
    return _wide(table, "problem", "method", lambda row: f"{row.solved}/{row.seeds}")


def matches(table: pd.DataFrame) -> pd.DataFrame:
    def text(row: Any) -> str:
        counted = f"{with_interval(row.matches_or_beats, row.low, row.high)} of {row.problems}"
        return counted + f", {row.undecided} undecided" * bool(row.undecided)

    wide = _wide(table, "method", "baseline", text)
    return wide.set_axis(["method", *(f"against {name}" for name in wide.columns[1:])], axis=1)


def effects(table: pd.DataFrame) -> pd.DataFrame:
    header = ["method", "baseline", "pairs", "ratio of points", "seeds won", "adjusted p", "needs"]
    rows = [
        (
            *(row.method, row.baseline, row.pairs),
            with_interval(row.ratio, row.ratio_low, row.ratio_high),
            *(f"{row.share_won:.0%}", cell(row.adjusted_p), row.verdict),
        )
        for row in table.itertuples()
    ]
    return pd.DataFrame(rows, columns=header)


def methods_on_a_problem(table: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (
            row.method,
            with_interval(row.median_points, row.low, row.high),
            f"{row.solved}/{row.seeds}",
            with_interval(row.solve_rate, row.rate_low, row.rate_high) if row.seeds else "",
        )
        for row in table.itertuples()
    ]
    return pd.DataFrame(rows, columns=["method", "median points", "solved", "solve rate"])


def formulas(trials: pd.DataFrame) -> pd.DataFrame:
    columns = ["method", "seed", "status", "points", "validation_error", "symbolic", "formula"]
    return plain(trials.filter(columns).astype({"seed": str}))


def plain(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: name.replace("_", " "))


def methods(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The methods with the settings in which they differ, and the settings that all share."""
    described = [
        [f"{key} = {_setting(value)}" for key, value in settings.items() if value != []]
        for settings in table["settings"]
    ]
    shared = [text for text in described[0] if all(text in own for own in described)]
    own = ["; ".join(text for text in texts if text not in shared) for texts in described]
    return plain(table.assign(settings=own)), "; ".join(shared)


def _setting(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
