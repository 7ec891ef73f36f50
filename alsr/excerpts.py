"""Cut long formulas and names down to what a line, a title or a label holds."""


def shortened(text: str, most: int = 240) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."
