"""Fit a program's constants by Levenberg-Marquardt.

The systems are tiny and there are many thousands a second, so they are solved in place.
"""

import math
from typing import NamedTuple

import numpy as np

from alsr.programs.jit import kernel
from alsr.programs.lanes import address_of
from alsr.programs.residuals import (
    Tape,
    Target,
    differentiate,
    dot,
    make_tape,
    row_address,
    sum_of_squares,
)
from alsr.protocols import Array

FIRST_DAMPING = 1e-8  # most fits are close to linear
SMALLEST_DAMPING = 1e-15
TRIES_PER_STEP = 5
LARGEST_LOG_STEP = 300.0


class Solver(NamedTuple):
    """The normal equations, with each column of the Jacobian scaled to a length of 1."""

    tape: Tape
    # A constant marked here moves by a factor, which straightens the valley in c * x**a.
    is_factor: Array
    lengths: Array
    gradient: Array
    normal: Array
    cholesky: Array
    step: Array
    previous: Array


def make_solver(target: Target, nodes: int, free: int) -> Solver:
    lengths, gradient, step, previous = np.empty((4, free))
    normal, cholesky = np.empty((2, free, free))
    tape = make_tape(target, nodes, free)
    return Solver(tape, np.zeros(free, bool), lengths, gradient, normal, cholesky, step, previous)


@kernel
def linearise(code: Array, free: int, solver: Solver) -> None:
    """Form the normal equations from the last `sum_of_squares`."""
    tape, lengths = solver.tape, solver.lengths
    differentiate(code, free, tape)
    size = 8 * len(tape.residuals)
    for i in range(free):
        column = row_address(tape.jacobian, i)
        length = math.sqrt(dot(column, column, size))
        lengths[i] = length if length > 0 else math.inf  # so a constant without effect stays put
        usable = lengths[i] < math.inf
        solver.gradient[i] = (
            dot(column, address_of(tape.residuals), size) / length if usable else 0.0
        )
        solver.normal[i, i] = 1.0
        for j in range(i):
            product = dot(column, row_address(tape.jacobian, j), size) / lengths[i] / lengths[j]
            solver.normal[i, j] = product if abs(product) < 2.0 else 0.0


@kernel
def factorise(free: int, damping: float, solver: Solver) -> None:
    """Cholesky's lower factor of normal + damping, with the diagonal stored inverted."""
    lower = solver.cholesky
    for i in range(free):
        for j in range(i + 1):
            rest = solver.normal[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            lower[i, j] = rest * lower[j, j] if j < i else 1 / math.sqrt(max(rest, 0.0) + damping)


@kernel
def substitute(free: int, solver: Solver, vector: Array) -> None:
    """Overwrite `vector` with its product with the factorised matrix's inverse."""
    lower = solver.cholesky
    for i in range(free):
        for k in range(i):
            vector[i] -= lower[i, k] * vector[k]
        vector[i] *= lower[i, i]
    for i in range(free - 1, -1, -1):
        for k in range(i + 1, free):
            vector[i] -= lower[k, i] * vector[k]
        vector[i] *= lower[i, i]


@kernel
def moved(value: float, change: float, is_factor: bool) -> float:
    if is_factor and value != 0:
        return value * math.exp(min(max(change / value, -LARGEST_LOG_STEP), LARGEST_LOG_STEP))
    return value + change


@kernel
def minimise(
    code: Array,
    constants: Array,
    free: int,
    target: Target,
    solver: Solver,
    steps: int,
    gain: float,
) -> float:
    """Improve the first `free` constants in place, and give the sum of squared residuals.

    It stops after `steps` steps, or when a step promises less than the share `gain` of that sum.
    """
    least = sum_of_squares(code, constants, target, solver.tape)
    damping = FIRST_DAMPING
    for _ in range(steps if free and least < math.inf else 0):
        linearise(code, free, solver)
        for i in range(free):
            solver.previous[i] = constants[i]
        reached = math.inf
        for _ in range(TRIES_PER_STEP):
            factorise(free, damping, solver)
            for i in range(free):
                solver.step[i] = solver.gradient[i]
            substitute(free, solver, solver.step)
            promised = 0.0
            for i in range(free):
                promised += solver.step[i] * solver.gradient[i]
                change = solver.step[i] / solver.lengths[i]
                constants[i] = moved(solver.previous[i], change, solver.is_factor[i])
            if not promised > gain * least:
                break
            reached = sum_of_squares(code, constants, target, solver.tape)
            if reached < least:
                break
            damping = max(30 * damping, 1e-4)
        if not reached < least:
            for i in range(free):
                constants[i] = solver.previous[i]
            break
        least, damping = reached, max(damping / 30, SMALLEST_DAMPING)
    return least
