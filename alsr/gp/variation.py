"""New StackGP genomes: random ones, two-point crossover and the seven mutations.

Every function overwrites `child`, which must not be one of its parents.
"""

import math
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from alsr.gp.genome import FIRST_VARIABLE, PUSH, Genome, copy_genes, copy_genome
from alsr.gp.rng import below, uniform
from alsr.programs.jit import inline
from alsr.programs.operators import FIRST_UNARY, OPCODES
from alsr.protocols import Array

PUSH_WEIGHT = 10
MAX_NEW_OPERATORS = 10


class Mutation(IntEnum):
    REPLACE_OPERATOR = 0
    REPLACE_OPERAND = 1
    PREPEND_OPERATOR = 2
    CUT_FRONT = 3
    APPEND_OPERATOR = 4
    CROSS_WITH_RANDOM = 5
    INSERT_UNARY = 6


MUTATIONS = len(Mutation)


class Alphabet(NamedTuple):
    """What genomes are made of."""

    operators: Array  # binary ones, unary ones, then PUSH as many times as its weight
    binary_count: int
    variables: int


def make_alphabet(operators: Iterable[str], variables: int) -> Alphabet:
    opcodes = sorted(OPCODES[name] for name in operators)
    binary_count = sum(opcode < FIRST_UNARY for opcode in opcodes)
    return Alphabet(np.array(opcodes + [PUSH] * PUSH_WEIGHT, np.uint8), binary_count, variables)


@inline
def _random_operator(rng: Array, alphabet: Alphabet) -> np.uint8:
    return np.uint8(alphabet.operators[below(rng, len(alphabet.operators))])


@inline
def _random_unary_or_push(rng: Array, alphabet: Alphabet) -> np.uint8:
    """Here PUSH has the weight of any other."""
    choices = len(alphabet.operators) - alphabet.binary_count - PUSH_WEIGHT + 1
    return alphabet.operators[alphabet.binary_count + below(rng, choices)]


@inline
def _random_operand(rng: Array, alphabet: Alphabet) -> float:
    """Each variable, pi, e, an integer in -3..3 or a real in -10..10, equally likely."""
    choice = below(rng, alphabet.variables + 4)
    fraction = uniform(rng)
    operands = (
        math.pi,
        math.e,
        np.floor(7 * fraction) - 3,
        20 * fraction - 10,
        FIRST_VARIABLE + (choice - 4),
    )
    return operands[min(choice, 4)]


@inline
def _count_binary(genome: Genome, start: int, stop: int) -> int:
    count = 0
    for position in range(start, stop):
        count += genome.operators[np.uint64(position)] < FIRST_UNARY
    return count


@inline
def randomise(rng: Array, alphabet: Alphabet, child: Genome) -> None:
    child.operator_count = 1 + below(rng, MAX_NEW_OPERATORS)
    child.operand_count = 1
    for position in range(child.operator_count):
        operator = _random_operator(rng, alphabet)
        child.operators[position] = operator
        child.operand_count += operator < FIRST_UNARY
    for position in range(child.operand_count):
        child.operands[position] = _random_operand(rng, alphabet)


@inline
def choose_cuts(rng: Array, genome: Genome) -> tuple[int, int]:
    """Two different boundaries between operators, the ends included, in order."""
    first = below(rng, genome.operator_count + 1)
    second = below(rng, genome.operator_count)
    second += second >= first
    return min(first, second), max(first, second)


@inline
def _operand_cuts(genome: Genome, cuts: tuple[int, int]) -> tuple[int, int]:
    """The operands that go with a run of operators: one for each binary operator."""
    start = 1 + _count_binary(genome, 0, cuts[0])
    return start, start + _count_binary(genome, cuts[0], cuts[1])


@inline
def _splice(
    child: Array, host: Array, size: int, cuts: tuple[int, int], donor: Array, gift: tuple[int, int]
) -> int:
    """child = host[:cuts[0]] + donor[gift[0]:gift[1]] + host[cuts[1]:size]; gives its length."""
    tail = cuts[0] + gift[1] - gift[0]
    copy_genes(child, 0, host, 0, cuts[0])
    copy_genes(child, cuts[0], donor, gift[0], gift[1] - gift[0])
    copy_genes(child, tail, host, cuts[1], size - cuts[1])
    return tail + size - cuts[1]


@inline
def cross(
    child: Genome, host: Genome, cuts: tuple[int, int], donor: Genome, gift: tuple[int, int]
) -> None:
    """Replace the host's operators between `cuts` by the donor's between `gift`, operands too."""
    child.operator_count = _splice(
        child.operators, host.operators, host.operator_count, cuts, donor.operators, gift
    )
    child.operand_count = _splice(
        child.operands,
        host.operands,
        host.operand_count,
        _operand_cuts(host, cuts),
        donor.operands,
        _operand_cuts(donor, gift),
    )


@inline
def _insert_operator(child: Genome, parent: Genome, position: int, operator: np.uint8) -> None:
    child.operators[position] = operator
    rest = parent.operator_count - position
    copy_genes(child.operators, position + 1, parent.operators, position, rest)
    child.operator_count += 1


@inline
def _fit_last_operand(rng: Array, alphabet: Alphabet, child: Genome, change: int) -> None:
    """Add a last operand or cut it, for a change of 1 or -1 in the number of binary operators."""
    child.operands[child.operand_count] = _random_operand(rng, alphabet)
    child.operand_count += change


@inline
def mutate(
    rng: Array, alphabet: Alphabet, kind: int, child: Genome, parent: Genome, spare: Genome
) -> None:
    """Apply the `Mutation` numbered `kind`. Overwrites `spare`."""
    copy_genome(child, parent)
    if kind == Mutation.REPLACE_OPERATOR:
        position = below(rng, parent.operator_count)
        old, new = parent.operators[position], _random_operator(rng, alphabet)
        child.operators[position] = new
        _fit_last_operand(rng, alphabet, child, int(new < FIRST_UNARY) - int(old < FIRST_UNARY))
    elif kind == Mutation.REPLACE_OPERAND:
        child.operands[below(rng, parent.operand_count)] = _random_operand(rng, alphabet)
    elif kind == Mutation.PREPEND_OPERATOR:
        operator = _random_operator(rng, alphabet)
        _insert_operator(child, parent, 0, operator)
        added = int(operator < FIRST_UNARY)
        child.operands[0] = _random_operand(rng, alphabet)
        copy_genes(child.operands, added, parent.operands, 0, parent.operand_count)
        child.operand_count += added
    elif kind == Mutation.CUT_FRONT:
        cut = min(1 + below(rng, parent.operator_count - 1), parent.operator_count - 1)
        lost = _count_binary(parent, 0, cut)
        child.operator_count -= cut
        child.operand_count -= lost
        copy_genes(child.operators, 0, parent.operators, cut, child.operator_count)
        copy_genes(child.operands, 0, parent.operands, lost, child.operand_count)
    elif kind == Mutation.APPEND_OPERATOR:
        operator = _random_operator(rng, alphabet)
        _insert_operator(child, parent, parent.operator_count, operator)
        _fit_last_operand(rng, alphabet, child, int(operator < FIRST_UNARY))
    elif kind == Mutation.CROSS_WITH_RANDOM:
        randomise(rng, alphabet, spare)
        cross(child, parent, choose_cuts(rng, parent), spare, choose_cuts(rng, spare))
    else:
        position = below(rng, parent.operator_count)
        _insert_operator(child, parent, position, _random_unary_or_push(rng, alphabet))
