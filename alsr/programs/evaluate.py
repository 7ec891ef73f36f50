"""Evaluate programs from Python."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from alsr.programs.interpreter import (
    BLOCK_ROWS,
    Workspace,
    aligned_empty,
    block_bytes,
    copy_value,
    make_columns,
    make_workspace,
    run_block,
)
from alsr.programs.jit import entry_point
from alsr.programs.lanes import address_of
from alsr.programs.operators import FIRST_UNARY, VARIABLE
from alsr.programs.program import Program
from alsr.protocols import Array


@entry_point
def run_programs(
    code: Array,
    constants: Array,
    starts: Array,
    columns: Array,
    workspace: Workspace,
    outputs: Array,
    every_node: bool,
) -> None:
    """Overwrite `outputs` with a row for each program, or for each node of each program.

    Program i's tokens start at `code[starts[0, i]]`, its constants at `constants[starts[1, i]]`.
    """
    row_bytes = 8 * columns.shape[1]
    for first_row in range(0, columns.shape[1], BLOCK_ROWS):
        for program in range(starts.shape[1] - 1):
            first_node = starts[0, program]
            address, stride = run_block(
                code[first_node : starts[0, program + 1]],
                constants[starts[1, program] :],
                columns,
                first_row,
                workspace,
                False,
                address_of(outputs) + first_node * row_bytes if every_node else 0,
            )
            if not every_node:
                target = address_of(outputs) + program * row_bytes + 8 * first_row
                copy_value(target, address, stride, block_bytes(columns, first_row))


class Batch:
    """Programs packed for repeated evaluation by one thread."""

    def __init__(self, programs: Sequence[Program]) -> None:
        self.code = np.fromiter(chain.from_iterable(p.code for p in programs), np.int32)
        # The interpreter reads a first constant even from a program that has none.
        self.constants = np.array([*chain.from_iterable(p.constants for p in programs), 0.0])
        self.starts = np.zeros((2, len(programs) + 1), np.int64)
        self.starts[0, 1:] = np.cumsum([len(p.code) for p in programs])
        self.starts[1, 1:] = np.cumsum([len(p.constants) for p in programs])
        self.variables = int(self.code.max(initial=VARIABLE - 1)) - VARIABLE + 1
        leaves = (self.code < 0) | (self.code >= VARIABLE)
        pushed = np.cumsum(np.where(leaves, 1, np.where(self.code < FIRST_UNARY, -1, 0)))
        earlier_results = np.repeat(np.arange(len(programs)), np.diff(self.starts[0]))
        self.workspace = make_workspace(int((pushed - earlier_results).max(initial=1)))

    def __call__(self, X: Array) -> Array:
        """Predictions, as (programs, rows). Non-finite values pass through as in NumPy."""
        return self._run(X, self.starts.shape[1] - 1, every_node=False)

    def node_outputs(self, X: Array) -> Array:
        """Every node's output, leaves included, as (nodes in postfix order, rows)."""
        return self._run(X, len(self.code), every_node=True)

    def _run(self, X: Array, count: int, every_node: bool) -> Array:
        if X.ndim != 2 or X.shape[1] < self.variables:
            raise ValueError(f"X must have shape (rows, {self.variables}), not {X.shape}")
        columns = make_columns(X)
        outputs = aligned_empty(count, columns.shape[1])
        run_programs(
            self.code, self.constants, self.starts, columns, self.workspace, outputs, every_node
        )
        return outputs[:, : len(X)]


class Tracer:
    """Runs one program after another on the same rows, for one thread."""

    def __init__(self, X: Array, most_nodes: int) -> None:
        self._rows, self._columns = len(X), make_columns(X)
        self._workspace = make_workspace(most_nodes)
        self._outputs = aligned_empty(most_nodes, self._columns.shape[1])

    def __call__(self, program: Program, nodes: Sequence[int]) -> Array:
        """These nodes' outputs, as (nodes, rows)."""
        if len(program.code) > len(self._outputs):
            raise ValueError(f"a program of {len(program.code)} nodes does not fit this tracer")
        run_programs(
            np.array(program.code, np.int32),
            np.array([*program.constants, 0.0]),
            np.array([[0, len(program.code)], [0, 0]]),
            self._columns,
            self._workspace,
            self._outputs,
            True,
        )
        return self._outputs[list(nodes), : self._rows]


def evaluate(program: Program, X: Array) -> Array:
    """One program's predictions, as (rows,)."""
    return Batch([program])(X)[0]
