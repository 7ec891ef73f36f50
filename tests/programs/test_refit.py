import numpy as np
import pytest
from scipy.optimize import curve_fit

from alsr.programs.evaluate import evaluate
from alsr.programs.operators import OPERATORS
from alsr.programs.parse import parse
from alsr.programs.program import Program
from alsr.programs.refit import refit
from alsr.programs.residuals import make_target
from tests.programs.reference import FUNCTIONS


@pytest.mark.parametrize("operator", OPERATORS, ids=lambda o: o.name)
def test_derivatives_match_finite_differences(operator):
    X = np.random.default_rng(0).uniform(0.1, 0.9, (600, 2))
    program = Program.variable(0).apply(operator.name, *[Program.variable(1)][: operator.arity - 1])
    adjoints = refit(program, make_target(X, X[:, 0], 1.0, False), free=[]).adjoints
    for column in range(operator.arity):
        step = 1e-6 * np.eye(2)[column]
        up, down = (FUNCTIONS[operator.name](*(X + s).T[: operator.arity]) for s in (step, -step))
        np.testing.assert_allclose(adjoints[column], (up - down) / 2e-6, rtol=1e-6)


def test_a_weighted_fit_matches_scipy():
    rng = np.random.default_rng(1)
    x, sigma = rng.uniform(0, 4, 400), rng.uniform(0.01, 0.2, 400)
    y = 2.5 * np.exp(-1.3 * x) + 0.5 + sigma * rng.normal(size=400)
    fitted = refit(
        parse("1.1*exp(-(0.9*x)) + 0.1", ["x"]), make_target(x[:, None], y, 1 / sigma, False)
    )
    expected, _ = curve_fit(lambda x, a, b, c: a * np.exp(-b * x) + c, x, y, sigma=sigma)
    np.testing.assert_allclose(fitted.program.constants, expected, rtol=1e-5)


def test_the_bent_scale_fits_the_smallest_responses_too():
    X = np.linspace(1, 60, 50)[:, None]
    y = 3 * np.exp(-1.1 * X[:, 0])
    fitted = refit(parse("2.5*exp(-(1.5*x))", ["x"]), make_target(X, y, 1 / y.min(), True))
    np.testing.assert_allclose(evaluate(fitted.program, X), y, rtol=1e-10)


def test_whole_exponents_stay_whole():
    X = np.linspace(-2, 2, 9)[:, None]
    fitted = refit(parse("1.5*x**3", ["x"]), make_target(X, 4 * X[:, 0] ** 3, 1.0, False))
    assert fitted.program.constants == (pytest.approx(4), 3)
