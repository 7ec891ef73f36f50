import numpy as np
import pytest

from alsr.programs.evaluate import evaluate
from alsr.programs.operators import OPERATORS
from alsr.programs.program import Program
from tests.programs.reference import FUNCTIONS

ULP = 4
SPECIAL = [0.0, 1.0, 0.5, 2.0, 3.0, 5e-324, 2.2e-308, 1e-160, 1e22, 2.0**40, 2.0**53, 1.7e308]
SPECIAL = [sign * x for x in (*SPECIAL, 709.78, 710.4, 745.1, np.inf) for sign in (1, -1)] + [
    np.nan
]


def assert_agrees(ours, numpys):
    finite = np.isfinite(numpys)
    np.testing.assert_array_equal(ours[~finite], numpys[~finite])
    np.testing.assert_array_equal(np.signbit(ours[finite]), np.signbit(numpys[finite]))
    assert (np.abs(ours[finite] - numpys[finite]) / np.spacing(np.abs(numpys[finite]))).max() <= ULP


def arguments(rng, count):
    return np.concatenate(
        [
            rng.uniform(-1, 1, count),
            rng.uniform(-10, 10, count),
            rng.uniform(-750, 750, count),
            np.exp(rng.uniform(-40, 40, count)),
            rng.integers(0, 2**64, count, dtype=np.uint64).view(float),
            rng.integers(0, 10**9, count) * np.pi / 2,
            1 - np.exp(rng.uniform(-40, 0, count)),
        ]
    )


@pytest.mark.parametrize("name", [o.name for o in OPERATORS if o.arity == 1])
def test_unary_operators_agree_with_numpy(name):
    x = np.append(arguments(np.random.default_rng(0), 20_000), SPECIAL)
    with np.errstate(all="ignore"):
        assert_agrees(evaluate(Program.variable(0).apply(name), x[:, None]), FUNCTIONS[name](x))


@pytest.mark.parametrize("name", [o.name for o in OPERATORS if o.arity == 2])
def test_binary_operators_agree_with_numpy(name):
    rng = np.random.default_rng(1)
    a = np.tile(arguments(rng, 5000), 3)
    size = len(a) // 3
    b = np.concatenate(
        [rng.permutation(a[:size]), rng.integers(-40, 40, size), rng.uniform(-33, 33, size)]
    )
    a, b = (
        np.append(a, np.repeat(SPECIAL, len(SPECIAL))),
        np.append(b, np.tile(SPECIAL, len(SPECIAL))),
    )
    if name in ("maximum", "minimum"):  # which of 0.0 and -0.0 NumPy gives depends on the CPU
        a, b = np.where(a == 0, 0.0, a), np.where(b == 0, 0.0, b)
    program = Program.variable(0).apply(name, Program.variable(1))
    with np.errstate(all="ignore"):
        assert_agrees(evaluate(program, np.column_stack([a, b])), FUNCTIONS[name](a, b))


@pytest.mark.parametrize("name", ["sin", "cos", "tan", "exp"])
def test_a_row_does_not_depend_on_its_neighbours(name):
    x = np.random.default_rng(2).uniform(-700, 700, 800)
    beside_huge = np.where(np.arange(800) % 8 == 0, 1e300, x)
    program = Program.variable(0).apply(name)
    alone, beside = evaluate(program, x[:, None]), evaluate(program, beside_huge[:, None])
    np.testing.assert_array_equal(alone[x == beside_huge], beside[x == beside_huge])


def test_sine_and_cosine_never_leave_the_domain_of_their_inverses():
    x = np.pi / 2 * np.arange(8)[:, None] + np.linspace(-1e-7, 1e-7, 4001)
    for name in ("sin", "cos"):
        assert np.abs(evaluate(Program.variable(0).apply(name), x.reshape(-1, 1))).max() == 1
