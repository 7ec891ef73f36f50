import numba
import numpy as np
import pytest
from hypothesis import given

from alsr.gp.hybrid import convert, matching
from alsr.gp.hybrid.tidy import tidy
from alsr.programs.evaluate import Batch, evaluate
from alsr.programs.operators import OPERATORS
from alsr.programs.parse import parse
from alsr.programs.printer import format_program
from alsr.protocols import Rows
from tests.programs import reference

X = np.random.default_rng(0).uniform(0.2, 0.9, (10, 3))
_tidy = numba.njit(lambda trees: tidy(trees[0], trees[1]))


def tidied(formula):
    trees = convert.from_columns([convert.from_program(parse(formula, "abc"))] * 2)
    trees["free"] = False
    _tidy(trees)
    return convert.to_programs(trees[:1])[0]


@given(
    reference.programs(
        [o for o in OPERATORS if o.name not in ("power", "maximum", "minimum")], leaves=5
    )
)
def test_a_tree_decodes_to_the_value_of_the_program_that_it_came_from(program):
    (decoded,) = convert.to_programs(convert.from_columns([convert.from_program(program)]))
    usable = (np.abs(Batch([program]).node_outputs(X)) < 1e4).all(axis=0)
    np.testing.assert_allclose(
        evaluate(decoded, X)[usable], evaluate(program, X)[usable], 1e-7, 1e-7
    )


@pytest.mark.parametrize(
    ("formula", "normal_form"),
    [
        ("b*a/c*a", "a**2*b/c"),
        ("a*b + 2*b*a - c + c", "3*a*b"),
        ("(2*a/b)**2", "4*a**2/b**2"),
        ("c - (a - b)", "b + c - a"),
        ("exp(a)**2", "exp(2*a)"),
        ("sin(-a)*cos(-b)", "-(sin(a)*cos(b))"),
        ("1/(a + b)/(a + b)", "1/(a + b)**2"),
    ],
)
def test_the_normal_form_keeps_the_value(formula, normal_form):
    program = tidied(formula)
    np.testing.assert_allclose(evaluate(program, X), evaluate(parse(formula, "abc"), X), 1e-12)
    assert sorted(format_program(program, "abc")) == sorted(normal_form)


@pytest.mark.parametrize(
    ("formula", "rows", "stage"),
    [
        ("6.02e23*a**3/(b*sqrt(c))", 3, matching.Stage(3000, False)),
        ("-0.7*a*log(b/c)/(1 + b)", 3, matching.Stage(300_000, False)),
        ("2*a**0.37*b**-1.2*cos(c)/(a + b)", 6, matching.Stage(30_000, True)),
    ],
)
def test_matching_finds_a_product_from_a_few_exact_rows(formula, rows, stage):
    y, functions = evaluate(parse(formula, "abc"), X), np.arange(len(OPERATORS))
    trees = matching.match(np.random.default_rng(0), Rows(X[:rows], y[:rows]), functions, stage)
    assert np.isclose(Batch(convert.to_programs(trees))(X), y, rtol=1e-8, atol=0).all(axis=1).any()
