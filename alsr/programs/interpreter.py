"""The compiled stack machine that runs a program on one block of rows.

The plain algorithm: a leaf pushes its column, an operator pops its operands and pushes its
result. Here the stack holds addresses, so columns are never copied, and a value that is the
same in every row takes one vector, which a stride of 0 repeats.
"""

from typing import Any, NamedTuple

import numpy as np

from alsr.programs import elementary
from alsr.programs.calls import jump_table
from alsr.programs.jit import Kernel, inline
from alsr.programs.lanes import BYTES, WIDTH, address_of, all_lanes, load, splat, store
from alsr.programs.operators import FIRST_UNARY, OPERATORS, VARIABLE, Operator
from alsr.protocols import Array

BLOCK_ROWS = 512  # a few stack slots of this size stay in the first-level cache
BLOCK_BYTES = 8 * BLOCK_ROWS
# A slot is one vector for a value that no row changes, then a block for one that varies.
SLOT_BYTES = BYTES + BLOCK_BYTES


class Block(NamedTuple):
    """Up to BLOCK_ROWS rows of every variable, readable in whole vectors."""

    columns: Array  # (variables,) the address of each one's column; never empty
    offset: int  # in bytes, of the block within a column
    size: int  # the bytes of its rows


class Output(NamedTuple):
    """Where a block's results go, in whole vectors."""

    address: int  # 0 leaves the result on the stack
    node_bytes: int  # from one node's output to the next; 0 keeps only the last


ON_STACK = Output(0, 0)


class Workspace(NamedTuple):
    """One thread's stack."""

    slots: Array  # (depth, SLOT_BYTES / 8)
    addresses: Array  # (depth,) where each value on the stack starts
    strides: Array  # (depth,) bytes from one of its vectors to the next: BYTES or 0


def padded(rows: int) -> int:
    """Rounded up to whole vectors."""
    return -(-rows // WIDTH) * WIDTH


def aligned_empty(rows: int, columns: int) -> Array:
    """A float64 array that starts on a cache line: a vector split over two costs double."""
    memory = np.empty(rows * columns + WIDTH)
    start = -memory.ctypes.data % BYTES // 8
    return memory[start : start + rows * columns].reshape(rows, columns)


def make_workspace(depth: int) -> Workspace:
    """Room for programs that hold up to `depth` values at once."""
    return Workspace(
        aligned_empty(depth, SLOT_BYTES // 8), np.empty(depth, np.int64), np.empty(depth, np.int64)
    )


def make_columns(X: Array) -> Array:
    """X as (variables, rows), with its first row repeated to fill the last vector."""
    rows, variables = X.shape
    columns = aligned_empty(variables, padded(rows))
    columns[:, :rows] = X.T
    columns[:, rows:] = X[:1].T
    return columns


def row_addresses(matrix: Array) -> Array:
    return matrix.ctypes.data + matrix.strides[0] * np.arange(len(matrix))


def _loop_over_rows(operator: Operator) -> Kernel:
    function = getattr(elementary, operator.name)

    def unary(target: int, size: int, left: int, left_stride: int, _: int, __: int) -> Any:
        poison = splat(0.0)
        for offset in range(0, size, BYTES):
            value = function(load(left))
            store(target + offset, value)
            poison = poison | (value - value)  # zero, unless the value is infinite or NaN
            left += left_stride
        return all_lanes(poison == 0.0)

    def binary(
        target: int, size: int, left: int, left_stride: int, right: int, right_stride: int
    ) -> Any:
        poison = splat(0.0)
        for offset in range(0, size, BYTES):
            value = function(load(left), load(right))
            store(target + offset, value)
            poison = poison | (value - value)
            left += left_stride
            right += right_stride
        return all_lanes(poison == 0.0)

    return binary if operator.arity == 2 else unary


# True if every result is finite.
_run_operator = jump_table([_loop_over_rows(operator) for operator in OPERATORS])


@inline
def block_of(columns: Array, rows: int, first_row: int) -> Block:
    return Block(columns, 8 * first_row, 8 * min(BLOCK_ROWS, rows - first_row))


@inline
def copy_value(target: int, source: int, stride: int, size: int) -> None:
    """Write `size` bytes of a stack value, rounded up to whole vectors, and to at least one."""
    store(target, load(source))  # outside the loop, so that a short copy takes no branch
    for offset in range(BYTES, size, BYTES):
        source += stride
        store(target + offset, load(source))


@inline
def run_block(
    code: Array,
    constants: Array,
    block: Block,
    workspace: Workspace,
    stop_early: bool,
    output: Output,
) -> tuple[int, int]:
    """Run a program on a block; give the result's address and stride, valid until the next call.

    With `stop_early`, the address is 0 as soon as any operator gives a non-finite value.
    """
    slots, addresses, strides = workspace.slots, workspace.addresses, workspace.strides
    columns, offset, size = block
    depth = address = stride = 0  # `address` and `stride` describe the top of the stack
    for node in range(len(code)):
        token = int(code[node])
        is_kept = output.address != 0 and (output.node_bytes != 0 or node == len(code) - 1)
        place = output.address + node * output.node_bytes
        if 0 <= token < VARIABLE:
            right, right_stride = address, stride
            depth -= token < FIRST_UNARY
            left, left_stride = addresses[np.uint64(depth - 1)], strides[np.uint64(depth - 1)]
            stride = left_stride | right_stride
            slot = address_of(slots) + (depth - 1) * SLOT_BYTES + stride
            address = place if is_kept and stride else slot
            extent = size if stride else BYTES
            finite = _run_operator(token, (address, extent, left, left_stride, right, right_stride))
            if stop_early and not finite:
                return 0, 0
        else:
            # Both kinds of leaf take one path: which comes next is too random to predict.
            slot = address_of(slots) + depth * SLOT_BYTES
            store(slot, splat(constants[np.uint64(max(~token, 0))]))
            column = columns[np.uint64(max(token - VARIABLE, 0))]
            address = slot if token < 0 else column + offset
            stride = 0 if token < 0 else BYTES
            depth += 1
        addresses[np.uint64(depth - 1)], strides[np.uint64(depth - 1)] = address, stride
        if is_kept and address != place:
            copy_value(place, address, stride, size)
    return address, stride
