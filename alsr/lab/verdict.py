"""Say in plain words how far the data supports the best formula."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from alsr.active.confidence import UNEXPLAINED
from alsr.lab.model import Model
from alsr.lab.search import EXACT_FIT
from alsr.programs.operators import VARIABLE

CLEAR_BITS = 4.0  # a lead of this much makes the best formula 16 times as plausible as the next
FEWEST_SPARE_ROWS = 5  # beyond one for each constant
FEW_ROWS = 10
LARGEST_NAMED = 100  # a larger rival would fill the screen
LARGEST_OPTIMISM = 30.0  # held-out over training error, in mean squares


@dataclass(frozen=True)
class Verdict:
    status: str  # "exact", "supported", "undecided" or "no relation"
    statement: str


def judge_fit(
    model: Model,
    rivals: Iterator[tuple[Model, float]],
    rows: int,
    error: float,
    held_out_error: float,
) -> Verdict:
    """`rivals` come with their extra bits, closest first. Errors are relative, or NaN."""
    spare = rows - sum(not value.is_integer() for value in model.program.constants)
    if max(model.program.code) < VARIABLE:
        if rows < FEW_ROWS:
            return _undecided(f"{rows} rows show no relation that beats a constant")
        return Verdict("no relation", "No formula was found that beats a constant.")
    if error <= EXACT_FIT and spare >= 2 and rows >= 4:
        if rows < FEW_ROWS and (contested := _contested(rivals)):
            return contested
        return Verdict("exact", f"The formula fits all {rows} rows to rounding error.")
    if spare < FEWEST_SPARE_ROWS:
        return _undecided(f"{rows} rows are too few to test a formula of this size")
    if contested := _contested(rivals):
        return contested
    if np.isnan(held_out_error):
        return _undecided("the search was stopped before it was tested on held-out rows")
    if held_out_error > max(LARGEST_OPTIMISM * error, EXACT_FIT):
        return _undecided("searches that left rows out predicted those rows far worse")
    if held_out_error > UNEXPLAINED:
        share = min(held_out_error, 1)
        return _undecided(
            f"{share:.0%} of the variance is unexplained, so this may be an approximation"
        )
    return Verdict("supported", "The data favours this formula over every other that was found.")


def _contested(rivals: Iterator[tuple[Model, float]]) -> Verdict | None:
    rival, extra_bits = next(rivals, (None, CLEAR_BITS))
    if rival is None or extra_bits >= CLEAR_BITS:
        return None
    named = rival.rounded() if rival.size <= LARGEST_NAMED else f"a formula of size {rival.size}"
    return _undecided(f"{named} does about as well")


def _undecided(reason: str) -> Verdict:
    return Verdict("undecided", f"The data cannot yet decide: {reason}.")
