"""A program's residuals, and their derivatives by its constants, by reverse accumulation."""

import math
from typing import NamedTuple

import numpy as np

from alsr.programs import derivatives, elementary
from alsr.programs.calls import jump_table
from alsr.programs.interpreter import (
    BLOCK_ROWS,
    Output,
    Workspace,
    aligned_empty,
    block_of,
    make_columns,
    make_workspace,
    row_addresses,
    run_block,
)
from alsr.programs.jit import Kernel, inline, kernel
from alsr.programs.lanes import BYTES, address_of, fma, load, splat, store, total, where
from alsr.programs.operators import FIRST_UNARY, OPERATORS, VARIABLE, Operator
from alsr.protocols import Array


class Target(NamedTuple):
    """A row's residual is g(scale * y) - g(scale * prediction), where g is asinh or nothing.

    asinh is linear below 1 and logarithmic above, so it measures relative error on responses
    that span decades, and still takes zeros and both signs.
    """

    columns: Array  # (variables, padded rows)
    addresses: Array  # of the columns
    response: Array  # (padded rows,) g(scale * y)
    scales: Array  # (padded rows,), 0 in the padding
    is_bent: bool
    rows: int
    typical_response: float


def make_target(X: Array, y: Array, scales: Array | float, is_bent: bool) -> Target:
    columns = make_columns(X)
    response, padded_scales = aligned_empty(2, columns.shape[1])
    response[:] = padded_scales[:] = 0
    padded_scales[: len(y)] = scales
    response[: len(y)] = np.arcsinh(y * scales) if is_bent else y * scales
    typical = float(np.median(y))
    return Target(
        columns, row_addresses(columns), response, padded_scales, is_bent, len(y), typical
    )


class Tape(NamedTuple):
    """What the last evaluation left, and room for the pass back through it."""

    workspace: Workspace
    values: Array  # (nodes, padded rows)
    adjoints: Array  # (nodes, padded rows) how g(scale * prediction) changes with each node
    firsts: Array  # (nodes,) where each node's subtree starts
    residuals: Array  # (padded rows,)
    jacobian: Array  # (free constants, padded rows)


def make_tape(target: Target, nodes: int, free: int) -> Tape:
    width = target.columns.shape[1]
    return Tape(
        make_workspace(nodes // 2 + 1),
        aligned_empty(nodes, width),
        aligned_empty(nodes, width),
        np.empty(nodes, np.int64),
        aligned_empty(1, width)[0],
        aligned_empty(free, width),
    )


@inline
def row_address(matrix: Array, row: int) -> int:
    return address_of(matrix) + 8 * row * matrix.shape[1]


@inline
def dot(first: int, second: int, size: int) -> float:
    """Of the `size` bytes at two addresses."""
    sums = splat(0.0)
    for offset in range(0, size, BYTES):
        sums = fma(load(first + offset), load(second + offset), sums)
    return total(sums)


@kernel
def trace(code: Array, constants: Array, target: Target, tape: Tape) -> bool:
    """Fill `tape.values`. False as soon as one is not finite."""
    for first_row in range(0, target.rows, BLOCK_ROWS):
        block = block_of(target.addresses, target.rows, first_row)
        output = Output(address_of(tape.values) + block.offset, 8 * tape.values.shape[1])
        result, _ = run_block(code, constants, block, tape.workspace, True, output)
        if result == 0:
            return False
    return True


@kernel
def sum_of_squares(code: Array, constants: Array, target: Target, tape: Tape) -> float:
    """Of the residuals, which it leaves on the tape; infinite if any value is not finite."""
    if not trace(code, constants, target, tape):
        return math.inf
    output, adjoint = (
        row_address(tape.values, len(code) - 1),
        row_address(tape.adjoints, len(code) - 1),
    )
    squares = splat(0.0)
    for offset in range(0, 8 * len(target.response), BYTES):
        slope = load(address_of(target.scales) + offset)
        scaled = slope * load(output + offset)
        if target.is_bent:
            root = elementary.sqrt(fma(scaled, scaled, 1.0))
            scaled = elementary.log(abs(scaled) + root) ^ (scaled & elementary.SIGN_BIT)
            slope = slope / root
        residual = load(address_of(target.response) + offset) - scaled
        store(address_of(tape.residuals) + offset, residual)
        store(adjoint + offset, slope)
        squares = fma(residual, residual, squares)
    return total(squares) if total(squares) < math.inf else math.inf


def _pass_back(operator: Operator) -> Kernel:
    """A kernel that hands a node's adjoint to its operands. `shift` leads from value to adjoint."""
    derivative = inline(
        (derivatives.BINARY if operator.arity == 2 else derivatives.UNARY)[operator.name]
    )

    def unary(node: int, _: int, operand: int, shift: int, size: int) -> bool:
        for offset in range(0, size, BYTES):
            slope = derivative(load(operand + offset), load(node + offset))
            store(operand + shift + offset, load(node + shift + offset) * slope)
        return True

    def binary(node: int, left: int, right: int, shift: int, size: int) -> bool:
        for offset in range(0, size, BYTES):
            slopes = derivative(load(left + offset), load(right + offset), load(node + offset))
            adjoint = load(node + shift + offset)
            store(left + shift + offset, adjoint * slopes[0])
            store(right + shift + offset, adjoint * slopes[1])
        return True

    return binary if operator.arity == 2 else unary


_pass_back_through = jump_table([_pass_back(operator) for operator in OPERATORS])


@kernel
def differentiate(code: Array, free: int, tape: Tape) -> None:
    """Fill `tape.adjoints`, and `tape.jacobian` for the first `free` constants.

    Call it after `sum_of_squares`.
    """
    values, firsts, size = tape.values, tape.firsts, 8 * tape.values.shape[1]
    shift = address_of(tape.adjoints) - address_of(values)
    for offset in range(0, free * size, BYTES):
        store(address_of(tape.jacobian) + offset, splat(0.0))
    for node in range(len(code)):
        first = firsts[node - 1] if 0 <= code[node] < VARIABLE else node
        firsts[node] = firsts[first - 1] if 0 <= code[node] < FIRST_UNARY else first
    for node in range(len(code) - 1, -1, -1):
        token, here = int(code[node]), row_address(values, node)
        if 0 <= token < VARIABLE:
            left = row_address(values, firsts[node - 1] - 1)
            _pass_back_through(token, (here, left, here - size, shift, size))
        elif 0 <= ~token < free:
            column = row_address(tape.jacobian, ~token)
            for offset in range(0, size, BYTES):
                slope = load(here + shift + offset)
                # Such as that of x**a by a at x = 0, where the limit is 0 too.
                finite = where(abs(slope) < math.inf, slope, 0.0)
                store(column + offset, load(column + offset) + finite)
