"""Fit the constants of any program, from Python."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alsr.programs.calls import by_reference
from alsr.programs.jit import entry_point
from alsr.programs.least_squares import Solver, make_solver, minimise
from alsr.programs.operators import OPCODES
from alsr.programs.program import Program
from alsr.programs.residuals import Target, differentiate, sum_of_squares
from alsr.protocols import Array

STEPS = 200
SMALLEST_GAIN = 1e-9


@entry_point
def _fit(code: Array, constants: Array, free: int, target: Target, solver: Solver) -> float:
    data, state = by_reference(target), by_reference(solver)
    minimise(code, constants, free, data, state, STEPS, SMALLEST_GAIN)
    least = sum_of_squares(code, constants, data, state.tape)
    differentiate(code, free, state.tape)
    return least


@dataclass(frozen=True)
class Refit:
    """Only `program` and `sum_of_squares` mean anything if the latter is infinite."""

    program: Program
    sum_of_squares: float
    values: Array  # (nodes, rows)
    adjoints: Array  # (nodes, rows) the derivative of the scaled prediction by each node


def tunable(program: Program) -> list[int]:
    """The constants that may be fitted: not whole exponents, whose base may be negative."""
    following = (*program.code[1:], None)
    return [
        ~token
        for token, after in zip(program.code, following, strict=True)
        if token < 0 and not (after == OPCODES["power"] and program.constants[~token] % 1 == 0)
    ]


def refit(program: Program, target: Target, free: Sequence[int] | None = None) -> Refit:
    """Fit the constants with these indices, by default all tunable ones."""
    fitted = list(dict.fromkeys(tunable(program) if free is None else free))
    order = fitted + [index for index in range(len(program.constants)) if index not in fitted]
    place = np.argsort(order)
    code = np.array([~place[~token] if token < 0 else token for token in program.code], np.int32)
    constants = np.array([*(program.constants[index] for index in order), 0.0])
    solver = make_solver(target, len(code), len(fitted))
    least = _fit(code, constants, len(fitted), target, solver)
    tape, rows = solver.tape, target.rows
    return Refit(
        Program(program.code, tuple(constants[place.astype(int)].tolist())),
        least,
        tape.values[:, :rows],
        tape.adjoints[:, :rows],
    )
