"""Keep users' text from running as a formula when a spreadsheet opens our CSV."""

_TRIGGERS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: str, column: str = "") -> str:
    """Brackets leave a column of formulas readable by SymPy, where a quote would not."""
    if not cell.startswith(_TRIGGERS):
        return cell
    return f"({cell})" if column == "formula" else f"'{cell}"
