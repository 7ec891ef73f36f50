"""A set of fitted programs, as samplers and judges see them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alsr.programs.evaluate import Batch
from alsr.programs.operators import OPERATORS, VARIABLE
from alsr.programs.printer import format_program
from alsr.programs.program import Program
from alsr.protocols import Array


@dataclass(frozen=True)
class ProgramModels:
    programs: Sequence[Program]
    bits: Array
    best: int = 0
    knee: float = math.inf
    always_has_intercept: bool = False

    def __len__(self) -> int:
        return len(self.programs)

    @cached_property
    def _batch(self) -> Batch:
        return Batch(self.programs)

    def predict(self, X: Array) -> Array:
        return self._batch(X)

    def take(self, indices: Sequence[int]) -> "ProgramModels":
        programs = [self.programs[index] for index in indices]
        return replace(self, programs=programs, bits=self.bits[list(indices)], best=0)

    def structure(self, index: int) -> Sequence[int]:
        return self.programs[index].code

    def formula(self, index: int, names: Sequence[str]) -> str:
        return format_program(fold_constants(self.programs[index]), names)


def _has_constant_part(program: Program) -> bool:
    """The smallest such part is an operator that follows its constant operands."""
    code = program.code
    return any(
        0 <= token < VARIABLE and max(code[node - OPERATORS[token].arity : node]) < 0
        for node, token in enumerate(code)
    )


def fold_constants(program: Program) -> Program:
    """Replace each part that reads no variable by its value.

    The text is shorter, and SymPy cannot read sin(pi) as 0 where the model computed 1.2e-16.
    """
    if not _has_constant_part(program):
        return program
    batch = Batch([program])
    values = batch.node_outputs(np.ones((1, batch.variables)))[:, 0].tolist()
    stack: list[Program] = []
    for token, value in zip(program.code, values, strict=True):
        if token >= VARIABLE:
            stack.append(Program((token,)))
        elif token < 0:
            stack.append(Program.constant(value))
        else:
            operator = OPERATORS[token]
            left, *right = stack[-operator.arity :]
            whole = left.apply(operator.name, *right)
            foldable = max(whole.code) < VARIABLE and np.isfinite(value)
            stack[-operator.arity :] = [Program.constant(value) if foldable else whole]
    return stack[0]
