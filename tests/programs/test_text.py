import numpy as np
import pytest
import sympy
from hypothesis import given, strategies

from alsr.errors import UserError
from alsr.programs.evaluate import Batch, evaluate
from alsr.programs.models import fold_constants
from alsr.programs.parse import parse
from alsr.programs.printer import format_program
from alsr.programs.symbolic import to_sympy
from tests.programs import reference
from tests.support import by_sympy

NAMES = ["gamma", "I", "x_1"]
X = np.random.default_rng(0).uniform(0.1, 0.9, (12, 3))


@given(reference.programs())
def test_a_printed_program_parses_to_the_same_floats(program):
    again = parse(format_program(program, NAMES), NAMES)
    np.testing.assert_array_equal(evaluate(again, X), evaluate(program, X))


@given(reference.programs(leaves=5))
def test_sympy_reads_a_printed_program_as_the_same_function(program):
    if not (np.abs(Batch([program]).node_outputs(X)) < 1e4).all():
        program = parse("gamma/I - -x_1**2", NAMES)
    folded, expected = fold_constants(program), evaluate(program, X)
    np.testing.assert_allclose(
        by_sympy(format_program(folded, NAMES), NAMES, X), expected, 1e-7, 1e-7
    )
    built = sympy.lambdify(sympy.symbols(NAMES), to_sympy(folded, NAMES), "scipy")(*X.T)
    np.testing.assert_allclose(np.broadcast_to(built, len(X)), expected, 1e-7, 1e-7)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("2*a^2 + ln( b )", "2*a**2 + log(b)"),
        ("a-(b-a)", "a - (b - a)"),
        ("(-a)**2 - -a**2", "(-a)**2 - (-a**2)"),
        ("a**b**2/(a*b)", "a**(b**2)/(a*b)"),
        ("+arcsin(a)\n * pi", "asin(a)*pi"),
    ],
)
def test_spellings_and_brackets(written, printed):
    assert format_program(parse(written, ["a", "b"]), ["a", "b"]) == printed


def test_folding_keeps_sympy_from_reading_rounding_as_zero():
    assert "sin" not in format_program(fold_constants(parse("a*sin(pi)", ["a"])), ["a"])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a +", "cannot read"),
        ("2a", "cannot read"),
        ("sine(a)", "Did you mean 'sin'"),
        ("a*tehta", "Did you mean 'theta'"),
        ("e**a", "exp(1)"),
        ("sin(a, a)", "takes 1"),
        ("1,5*a", "comma"),
        ("a # b", "#"),
        ("1e999*a", "too large"),
        ("__import__('os').system('true')", "not arithmetic"),
        ("a.real", "not arithmetic"),
        ("(" * 5000 + "a" + ")" * 5000, "cannot read"),
        ("a+" * 600_000 + "a", "characters"),
    ],
)
def test_bad_formulas_are_explained(text, complaint):
    with pytest.raises(UserError) as error:
        parse(text, ["a", "theta"])
    assert complaint in str(error.value)


@given(strategies.text("ab()+-*/^.,12e sinlog[]'\0\\", max_size=20))
def test_any_text_parses_or_is_refused(text):
    try:
        program = parse(text, ["a", "b"])
    except UserError as error:
        assert str(error)
    else:
        assert evaluate(program, X[:, :2]).shape == (len(X),)
