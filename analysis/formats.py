"""Tables as people read them, and as CSV and LaTeX."""

import math

import pandas as pd

from alsr.spreadsheets import as_text

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[*"},  # or \\ would take them in
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        **{character: f"${character}$" for character in "<>|"},
        "±": r"$\pm$",
    }
)
LONGEST_PLAIN_TABLE = 45  # rows that fit one page


def cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def with_interval(value: object, low: object, high: object) -> str:
    return f"{cell(value)} [{cell(low)}, {cell(high)}]" if cell(low) else cell(value)


def to_csv(table: pd.DataFrame) -> str:
    guarded = {
        name: column.map(lambda text, name=name: as_text(text, name), na_action="ignore")
        for name, column in table.items()
        if column.dtype.kind == "O"
    }
    return table.assign(**guarded).to_csv(index=False, lineterminator="\n")


def to_latex(table: pd.DataFrame) -> str:
    """For the package booktabs, and if it is long, longtable."""
    environment = "tabular" if len(table) <= LONGEST_PLAIN_TABLE else "longtable"
    header, *body = (
        " & ".join(cell(value).translate(_LATEX) for value in row) + r" \\"
        for row in [table.columns, *table.itertuples(index=False)]
    )
    rule = r"\midrule" + r"\endhead" * (environment == "longtable")
    opening = f"\\begin{{{environment}}}{{l{'r' * (table.shape[1] - 1)}}}"
    lines = [opening, r"\toprule", header, rule, *body, r"\bottomrule", f"\\end{{{environment}}}"]
    return "\n".join(lines) + "\n"
