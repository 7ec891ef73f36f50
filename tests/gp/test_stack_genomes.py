import numba
import numpy as np
import pytest
from hypothesis import given

from alsr.gp import genome as genomes
from alsr.gp import variation
from alsr.gp.rng import make_rng
from alsr.gp.variation import Mutation
from alsr.learners.settings import StackGPSettings
from alsr.programs.operators import FIRST_UNARY, OPERATORS
from alsr.programs.printer import format_program
from tests.programs import reference

ALPHABET = variation.make_alphabet(StackGPSettings().operators, 3)


@numba.njit
def _breed(rng, alphabet, kind, parents, children, spare):
    for i in range(len(parents)):
        variation.randomise(rng, alphabet, parents[i])
    for i in range(len(parents)):
        host, donor = parents[i], parents[i - 1]
        if kind < 0:
            cuts, gift = variation.choose_cuts(rng, host), variation.choose_cuts(rng, donor)
            variation.cross(children[i], host, cuts, donor, gift)
        else:
            variation.mutate(rng, alphabet, kind, children[i], host, spare[0])


def breed(kind, count=3000):
    parents, children = np.zeros((2, count), genomes.GENOME)
    _breed(
        make_rng(np.random.default_rng(0)),
        ALPHABET,
        int(kind),
        parents,
        children,
        parents[:1].copy(),
    )
    return parents, children


def run_stacks(operators, operands):
    """The genome's meaning, as the paper's authors run it, as a nested tuple."""
    stack, operands = [], list(operands)
    for operator in operators:
        if operator == genomes.PUSH:
            stack += [operands.pop(0)] if operands else []
            continue
        arity = OPERATORS[operator].arity
        while len(stack) < arity:
            stack.append(operands.pop(0))
        stack[-arity:] = [(operator, *stack[-arity:])]
    return stack[-1]


def nested(program):
    stack = []
    for token in program.code:
        if token < 0:
            stack.append(program.constants[~token])
        elif token >= genomes.VARIABLE:
            stack.append(genomes.FIRST_VARIABLE + token - genomes.VARIABLE)
        else:
            stack[-OPERATORS[token].arity :] = [(token, *stack[-OPERATORS[token].arity :])]
    (result,) = stack
    return result


@pytest.mark.parametrize("kind", [-1, *Mutation])
def test_offspring_are_whole_and_decode_as_the_stacks_run(kind):
    _, children = breed(kind)
    for (operators, operands), program in zip(
        genomes.to_lists(children), genomes.to_programs(children), strict=True
    ):
        assert len(operands) == 1 + sum(operator < FIRST_UNARY for operator in operators)
        assert nested(program) == run_stacks(operators, operands)
        assert len(program.code) == len(operators) - operators.count(genomes.PUSH) + len(operands)


@pytest.mark.parametrize(
    ("kind", "relation"),
    [
        (
            Mutation.REPLACE_OPERATOR,
            lambda old, new: sum(a != b for a, b in zip(old, new, strict=True)) <= 1,
        ),
        (Mutation.REPLACE_OPERAND, lambda old, new: new == old),
        (Mutation.PREPEND_OPERATOR, lambda old, new: new[1:] == old),
        (Mutation.APPEND_OPERATOR, lambda old, new: new[:-1] == old),
        (
            Mutation.CUT_FRONT,
            lambda old, new: old[-len(new) :] == new and len(new) < max(len(old), 2),
        ),
        (
            Mutation.INSERT_UNARY,
            lambda old, new: any(
                new[:i] + new[i + 1 :] == old and new[i] >= FIRST_UNARY for i in range(len(new))
            ),
        ),
    ],
)
def test_each_mutation_does_what_it_says(kind, relation):
    pairs = list(zip(*map(genomes.to_lists, breed(kind)), strict=True))
    assert all(relation(parent[0], child[0]) for parent, child in pairs)
    assert np.mean([parent != child for parent, child in pairs]) > 0.7


def test_random_genomes_follow_the_stated_distribution():
    operators, operands = zip(*genomes.to_lists(breed(-1, 20_000)[0]), strict=True)
    assert set(map(len, operators)) == set(range(1, 11))
    assert np.mean(np.concatenate(operators) == genomes.PUSH) == pytest.approx(10 / 26, abs=0.01)
    drawn = np.concatenate(operands)
    constants = drawn[drawn < genomes.FIRST_VARIABLE]
    for kind in (
        drawn == np.pi,
        drawn == np.e,
        drawn == genomes.FIRST_VARIABLE + 2,
        np.isin(drawn, range(-3, 4)),
    ):
        assert kind.mean() == pytest.approx(1 / 7, abs=0.01)
    assert -10 <= constants.min() < -9.9 < 9.9 < constants.max() <= 10


@given(reference.programs())
def test_a_starting_formula_becomes_a_genome_of_the_same_program(program):
    (decoded,) = genomes.to_programs(genomes.from_lists([genomes.from_program(program, 100)]))
    assert format_program(decoded, "abc") == format_program(program, "abc")
