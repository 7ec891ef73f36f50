"""Refit a formula found on noisy answers to clean ones, and see whether all of it is needed."""

from collections.abc import Sequence

import numpy as np

from alsr.programs.models import ProgramModels
from alsr.programs.operators import OPCODES, OPERATORS, VARIABLE
from alsr.programs.parse import parse
from alsr.programs.program import Program
from alsr.programs.refit import Refit, refit
from alsr.programs.residuals import make_target
from alsr.protocols import Rows

IDLE = 1e-6  # a part that moves no prediction by this share of its size does nothing
_SIGNS = (OPCODES["add"], OPCODES["subtract"])


def refitted(
    formula: str, names: Sequence[str], clean: Rows, excuse_intercept: bool
) -> ProgramModels | None:
    """The formula with its constants fitted to the rows, or None if a part is then idle."""
    program = parse(formula, names)
    sizes = np.abs(clean.y[clean.y != 0])
    # First where the noisy constants are good, then so that small responses count too.
    for knee in (np.median(sizes), max(np.quantile(sizes, 0.01), 1e-120 * sizes.max())):
        fit = refit(program, make_target(clean.X, clean.y, 1 / knee, is_bent=True))
        program = fit.program
        if not fit.sum_of_squares < 1e-6 * len(sizes):
            return None
    if _has_idle_part(program, fit, excuse_intercept):
        return None
    return ProgramModels([program], np.zeros(1))


def _has_idle_part(program: Program, fit: Refit, excuse_intercept: bool) -> bool:
    """A term is idle if it could be 0; any part that reads a variable, if it could be constant."""
    with np.errstate(all="ignore"):
        as_zero = np.nanmax(np.abs(fit.adjoints * fit.values), axis=1)
        varying = fit.values - np.median(fit.values, axis=1, keepdims=True)
        as_constant = np.nanmax(np.abs(fit.adjoints * varying), axis=1)
    stack: list[tuple[int, bool]] = []  # each value's node, and whether it reads a variable
    for node, token in enumerate(program.code):
        reads_variable = token >= VARIABLE
        if 0 <= token < VARIABLE:
            operands = [stack.pop() for _ in range(OPERATORS[token].arity)]
            reads_variable = any(reads for _, reads in operands)
            is_excused = excuse_intercept and node == len(program.code) - 1
            terms = [term for term, reads in operands if reads or not is_excused]
            if token in _SIGNS and as_zero[terms].min(initial=np.inf) < IDLE:
                return True
        if reads_variable and as_constant[node] < IDLE:
            return True
        stack.append((node, reads_variable))
    return False
