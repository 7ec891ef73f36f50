"""StackGP's error: 1 - r**2 between a program's output and the response."""

import math
from typing import NamedTuple

import numpy as np

from alsr.programs.interpreter import (
    BLOCK_ROWS,
    ON_STACK,
    Workspace,
    block_of,
    make_columns,
    row_addresses,
    run_block,
)
from alsr.programs.jit import inline
from alsr.programs.lanes import BYTES, address_of, first_lane, fma, load, splat, total
from alsr.protocols import Array

INVALID = math.inf
# An output whose deviation is below this share of its size varies by rounding alone.
ROUNDING_NOISE = 2.0**-50
SMALLEST_SPREAD = 1e-290  # below this, squares have lost digits to underflow


class TrainingSet(NamedTuple):
    """Rows laid out for one pass of sums.

    Outputs are summed as differences from their value in the first row. That row is the one
    nearest the mean response, so a good model's sums do not cancel; and the padding repeats it,
    so it adds nothing.
    """

    columns: Array  # (variables, padded rows)
    addresses: Array  # of the columns
    response: Array  # (1, padded rows), centred, with a sum of squares of 1
    rows: int


def make_training_set(X: Array, y: Array) -> TrainingSet:
    """`y` is finite and not constant."""
    centred = y / np.abs(y).max()
    centred -= centred.mean()
    centred -= centred.mean()  # again, for what rounding left of a large offset
    centred /= math.sqrt(np.square(centred).sum())
    order = np.roll(np.arange(len(y)), -np.abs(centred).argmin())
    columns = make_columns(X[order])
    return TrainingSet(columns, row_addresses(columns), make_columns(centred[order, None]), len(y))


@inline
def correlation_error(
    code: Array, constants: Array, data: TrainingSet, workspace: Workspace
) -> float:
    """1 - r**2, or INVALID for an output that is constant or passes through a non-finite value."""
    origin = sums = squares = products = splat(0.0)
    for first_row in range(0, data.rows, BLOCK_ROWS):
        block = block_of(data.addresses, data.rows, first_row)
        output, stride = run_block(code, constants, block, workspace, True, ON_STACK)
        if stride == 0:
            return INVALID
        if first_row == 0:
            origin = splat(first_lane(load(output)))
        response = address_of(data.response) + block.offset
        for offset in range(0, block.size, BYTES):
            difference = load(output + offset) - origin
            sums = sums + difference
            squares = fma(difference, difference, squares)
            products = fma(difference, load(response + offset), products)
    spread = total(squares) - total(sums) ** 2 / data.rows
    noise = data.rows * (ROUNDING_NOISE * first_lane(origin)) ** 2
    if not max(noise, SMALLEST_SPREAD) < spread < math.inf:
        return INVALID
    return max(1.0 - total(products) ** 2 / spread, 0.0)
