"""The errors that users can act on."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class UserError(ValueError):
    """Bad input or a bad set-up. The message names the cause and the remedy."""

    def __init__(self, message: str, place: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.place = place  # from the file inwards

    def __str__(self) -> str:
        return ": ".join((*self.place, self.args[0]))


@contextlib.contextmanager
def located(place: object) -> Iterator[None]:
    """Name the file or field that any UserError raised inside is about."""
    try:
        yield
    except UserError as error:
        error.place = (str(place), *error.place)
        raise


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that points from a misspelt name to the known ones."""
    options = list(known)
    if name.casefold() not in (by_folded := {o.casefold(): o for o in options}):
        by_folded = {folded: o for folded, o in by_folded.items() if len(o) > 1}
    if matches := difflib.get_close_matches(name.casefold()[:200], by_folded, n=1):
        return f"Did you mean {by_folded[matches[0]]!r}?"
    shown = ", ".join(options[:24]) + (", ..." if len(options) > 24 else "")
    return f"Choose from: {shown}."
