"""Evaluate programs from Python, on arrays of any layout, which are never copied whole."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from alsr.programs.interpreter import (
    BLOCK_ROWS,
    Block,
    Output,
    Workspace,
    aligned_empty,
    make_workspace,
    padded,
    row_addresses,
    run_block,
)
from alsr.programs.jit import entry_point, inline
from alsr.programs.lanes import WIDTH, address_of, load_strided, store
from alsr.programs.operators import VARIABLE
from alsr.programs.program import Program
from alsr.protocols import Array


class Inputs(NamedTuple):
    """Where each variable's float64 values lie. The caller keeps those arrays alive."""

    addresses: Array
    strides: Array  # in bytes, from one row to the next
    rows: int

    @staticmethod
    def of_matrix(X: Array) -> "Inputs":
        return Inputs(row_addresses(X.T), np.full(X.shape[1], X.strides[0]), len(X))

    @staticmethod
    def of_columns(columns: Mapping[int, Array], rows: int) -> "Inputs":
        addresses, strides = np.zeros((2, max(columns, default=-1) + 1), np.int64)
        for variable, column in columns.items():
            addresses[variable], strides[variable] = column.ctypes.data, column.strides[0]
        return Inputs(addresses, strides, rows)


class Packed(NamedTuple):
    """Programs end to end."""

    code: Array
    constants: Array
    starts: Array  # (2, programs + 1): of each program's tokens, and of its constants
    used: Array  # the variables that any of them reads

    @staticmethod
    def of(programs: Sequence[Program]) -> "Packed":
        code = [*chain.from_iterable(program.code for program in programs)]
        # The interpreter reads a first constant even from a program that has none.
        constants = [*chain.from_iterable(program.constants for program in programs), 0.0]
        starts = [
            [0, *accumulate(len(program.code) for program in programs)],
            [0, *accumulate(len(program.constants) for program in programs)],
        ]
        used = sorted(token - VARIABLE for token in set(code) if token >= VARIABLE)
        return Packed(
            np.array(code, np.int32), np.array(constants), np.array(starts), np.array(used, int)
        )


class Scratch(NamedTuple):
    """One thread's memory."""

    workspace: Workspace
    gathered: Array  # (variables, rows of a block)
    columns: Array  # (variables,) the address of each one's block

    @staticmethod
    def make(depth: int, variables: int, rows: int) -> "Scratch":
        gathered = aligned_empty(variables, min(padded(rows), BLOCK_ROWS))
        return Scratch(make_workspace(depth), gathered, np.empty(max(variables, 1), np.int64))


@inline
def _gather(used: Array, inputs: Inputs, scratch: Scratch, row: int, count: int) -> None:
    """Copy `count` rows of a block into one vector for each variable. The last row fills it."""
    for variable in used:
        stride = inputs.strides[variable]
        values = load_strided(scratch.columns[variable] + row * stride, stride, count)
        store(address_of(scratch.gathered[variable]) + 8 * row, values)


@inline
def _next_block(used: Array, inputs: Inputs, first_row: int, scratch: Scratch) -> Block:
    """Rows that lie side by side in whole vectors are read where they are.

    Others are copied row by row: the processor's prefetcher loses a matrix that is read by column.
    """
    rows = min(BLOCK_ROWS, inputs.rows - first_row)
    rest, are_dense = rows % WIDTH, True
    for variable in used:
        stride = inputs.strides[variable]
        scratch.columns[variable] = inputs.addresses[variable] + first_row * stride
        are_dense &= stride == 8
    if rest or not are_dense:
        for row in range(0, rows - rest, WIDTH):
            _gather(used, inputs, scratch, row, WIDTH)
        if rest:
            _gather(used, inputs, scratch, rows - rest, rest)
        for variable in used:
            scratch.columns[variable] = address_of(scratch.gathered[variable])
    return Block(scratch.columns, 0, 8 * rows)


@entry_point
def run_programs(
    programs: Packed, inputs: Inputs, scratch: Scratch, outputs: Array, every_node: bool
) -> None:
    """Overwrite `outputs` with a row for each program, or for each node of each program."""
    code, constants, starts, used = programs
    row_bytes = 8 * outputs.shape[1]
    for first_row in range(0, inputs.rows, BLOCK_ROWS):
        block = _next_block(used, inputs, first_row, scratch)
        for program in range(starts.shape[1] - 1):
            first_node = starts[0, program]
            place = address_of(outputs[first_node if every_node else program]) + 8 * first_row
            run_block(
                code[first_node : starts[0, program + 1]],
                constants[starts[1, program] :],
                block,
                scratch.workspace,
                False,
                Output(place, row_bytes if every_node else 0),
            )


class Batch:
    """Programs packed for repeated evaluation, by any number of threads."""

    def __init__(self, programs: Sequence[Program]) -> None:
        self.packed, self._count = Packed.of(programs), len(programs)
        self._depth = max((program.depth for program in programs), default=1)
        self.variables = int(self.packed.used[-1]) + 1 if len(self.packed.used) else 0

    def __call__(self, X: Array) -> Array:
        """Predictions, as (programs, rows). Non-finite values pass through as in NumPy."""
        return self._on_matrix(X, every_node=False)

    def node_outputs(self, X: Array) -> Array:
        """Every node's output, leaves included, as (nodes in postfix order, rows)."""
        return self._on_matrix(X, every_node=True)

    def on_columns(self, columns: Mapping[int, Array], rows: int) -> Array:
        """As a call, from a float64 array of shape (rows,) for each variable that is read."""
        are_alike = all(c.shape == (rows,) and c.dtype == np.float64 for c in columns.values())
        if not (are_alike and columns.keys() >= set(self.packed.used.tolist())):
            raise ValueError(f"each variable needs a float64 column of {rows} rows")
        return self._run(Inputs.of_columns(columns, rows), every_node=False)

    def _on_matrix(self, X: Array, every_node: bool) -> Array:
        X = np.asarray(X, np.float64)
        if X.ndim != 2 or X.shape[1] < self.variables:
            raise ValueError(f"X must have shape (rows, {self.variables}), not {X.shape}")
        return self._run(Inputs.of_matrix(X), every_node)

    def _run(self, inputs: Inputs, every_node: bool) -> Array:
        count = len(self.packed.code) if every_node else self._count
        outputs = aligned_empty(count, padded(inputs.rows))
        scratch = Scratch.make(self._depth, self.variables, inputs.rows)
        run_programs(self.packed, inputs, scratch, outputs, every_node)
        return outputs[:, : inputs.rows]


class Tracer:
    """Runs one program after another on the same rows, in memory that one thread reuses."""

    def __init__(self, X: Array, most_nodes: int) -> None:
        self._X = np.asfortranarray(X, np.float64)
        self._inputs = Inputs.of_matrix(self._X)
        self._scratch = Scratch.make(most_nodes, X.shape[1], len(X))
        self._outputs = aligned_empty(most_nodes, padded(len(X)))

    def __call__(self, program: Program, nodes: Sequence[int]) -> Array:
        """These nodes' outputs, as (nodes, rows)."""
        if len(program.code) > len(self._outputs):
            raise ValueError(f"a program of {len(program.code)} nodes does not fit this tracer")
        run_programs(Packed.of([program]), self._inputs, self._scratch, self._outputs, True)
        return self._outputs[list(nodes), : len(self._X)]


def evaluate(program: Program, X: Array) -> Array:
    """One program's predictions, as (rows,)."""
    return Batch([program])(X)[0]
