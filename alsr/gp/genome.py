"""StackGP's genome, a stack of operators and a stack of operands, and its decoding.

Operators run in order on a working stack, and draw the next operand whenever it holds too few
values. PUSH draws one unasked, if any is left. A genome always holds one more operand than it
has binary operators, so all are drawn and one value remains.
"""

from typing import Any

import numpy as np

from alsr.errors import UserError
from alsr.gp.rng import scramble
from alsr.programs.interpreter import copy_value
from alsr.programs.jit import entry_point, inline
from alsr.programs.lanes import BYTES, address_of
from alsr.programs.operators import FIRST_UNARY, VARIABLE
from alsr.programs.program import Program
from alsr.protocols import Array

PUSH = VARIABLE - 1  # a token that no operator has
FIRST_VARIABLE = 2.0**50  # an operand from here up names a column; one below is a constant
MAX_COMPLEXITY = 100
MAX_OPERATORS = 128  # pushes do not count as complexity, so they need a bound of their own

# The stacks hold a child of two largest parents, plus the overrun of a copy in whole vectors.
GENOME = np.dtype(
    [
        ("operator_count", np.int32),
        ("operand_count", np.int32),
        ("operators", np.uint8, 2 * MAX_OPERATORS + BYTES),
        ("operands", np.float64, MAX_COMPLEXITY + 11),
    ],
    align=True,
)
Genome = Any  # one record of a GENOME array
CODE_SIZE = MAX_COMPLEXITY + 3  # `decode` writes up to three tokens past the end

_HASH_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)


@inline
def copy_genes(target: Array, start: int, source: Array, first: int, count: int) -> None:
    """target[start:start+count] = source[first:first+count], overwriting up to a vector more."""
    size = target.itemsize
    copy_value(
        address_of(target) + start * size, address_of(source) + first * size, BYTES, count * size
    )


@inline
def copy_genome(target: Genome, source: Genome) -> None:
    target.operator_count, target.operand_count = source.operator_count, source.operand_count
    copy_genes(target.operators, 0, source.operators, 0, source.operator_count)
    copy_genes(target.operands, 0, source.operands, 0, source.operand_count)


@inline
def _operand_token(genome: Genome, position: int) -> int:
    operand = genome.operands[np.uint64(position)]
    return ~position if operand < FIRST_VARIABLE else int(operand - FIRST_VARIABLE) + VARIABLE


@inline
def decode(genome: Genome, code: Array, limit: int) -> int:
    """Write the postfix tokens into `code`, with `genome.operands` as their constants.

    Gives their number, which is the genome's complexity, or 0 if that is over `limit`.
    """
    if genome.operator_count > MAX_OPERATORS:
        return 0
    # The first operand is drawn by the first operator, whichever that is.
    code[0] = _operand_token(genome, 0)
    length = drawn = depth = 1
    for position in range(genome.operators[0] == PUSH, genome.operator_count):
        operator = genome.operators[np.uint64(position)]
        binary, push = operator < FIRST_UNARY, operator == PUSH
        draws = (binary & (depth == 1)) | (push & (drawn < genome.operand_count))
        # Write both tokens and keep the wanted ones: a branch here would be a coin toss.
        code[np.uint64(length)] = _operand_token(genome, drawn)
        code[np.uint64(length + draws)] = operator
        length += draws + (not push)
        drawn += draws
        depth += draws - binary
        if length > limit:
            return 0
    return length


@inline
def fingerprint(code: Array, constants: Array) -> np.uint64:
    """A hash that genomes share if they decode to one program; 0 if it reads no variable."""
    state = np.uint64(len(code))
    highest = -1
    for token in code:
        highest = max(highest, token)
        value = constants[np.uint64(max(~token, 0))]
        gene = np.float64(value if token < 0 else FIRST_VARIABLE + token).view(np.uint64)
        state = (state ^ (state >> np.uint64(32)) ^ gene) * _HASH_MULTIPLIER
    return scramble(state) | np.uint64(1) if highest >= VARIABLE else np.uint64(0)


@entry_point
def _decode_all(genomes: Array, codes: Array, lengths: Array) -> None:
    for i in range(len(genomes)):
        lengths[i] = decode(genomes[i], codes[i], MAX_COMPLEXITY)


def from_program(program: Program, limit: int) -> tuple[list[int], list[float]]:
    """The stacks of a genome that decodes to this program: a push for each leaf."""
    if len(program.code) > limit or max(program.constants, default=0) >= FIRST_VARIABLE:
        raise UserError(
            f"stackgp starts only from formulas of up to {limit} parts, with constants below 1e15."
        )
    leaves = [token for token in program.code if not 0 <= token < VARIABLE]
    return (
        [token if 0 <= token < VARIABLE else PUSH for token in program.code],
        [program.constants[~t] if t < 0 else FIRST_VARIABLE + t - VARIABLE for t in leaves],
    )


def to_programs(genomes: Array) -> list[Program]:
    codes = np.empty((len(genomes), CODE_SIZE), np.int32)
    lengths = np.empty(len(genomes), np.int64)
    _decode_all(genomes, codes, lengths)
    return [
        Program(tuple(code[:length].tolist()), tuple(operands))
        for code, length, (_, operands) in zip(codes, lengths, to_lists(genomes), strict=True)
    ]


def to_lists(genomes: Array) -> list[tuple[list[int], list[float]]]:
    """Each genome's operators and operands."""
    fields = (
        genomes[name] for name in ("operators", "operands", "operator_count", "operand_count")
    )
    return [
        (operators[:operator_count].tolist(), operands[:operand_count].tolist())
        for operators, operands, operator_count, operand_count in zip(*fields, strict=True)
    ]


def from_lists(stacks: list[tuple[list[int], list[float]]]) -> Array:
    genomes = np.zeros(len(stacks), GENOME)
    for genome, (operators, operands) in zip(genomes, stacks, strict=True):
        genome["operator_count"], genome["operand_count"] = len(operators), len(operands)
        genome["operators"][: len(operators)] = operators
        genome["operands"][: len(operands)] = operands
    return genomes
