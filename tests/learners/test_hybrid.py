import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from alsr.gp.islands import IslandThreads
from alsr.learners import describe_learner, make_learner
from alsr.programs.parse import parse
from alsr.protocols import Rows
from tests.support import by_sympy

NAMES = ["a", "b", "c"]
RNG = np.random.default_rng(0)
POSITIVE = RNG.uniform(1, 4, (30, 3))
SIGNED = np.vstack([RNG.uniform(-3, 3, (28, 3)), [0, 1, 2], [1, 0, 0]])
EXTREME = POSITIVE * [1e-30, 1e30, 1]


def fitted(rows, rounds=4, threads=None, **settings):
    hybrid, memory = make_learner(describe_learner("hybrid", settings), NAMES), None
    for round_ in range(rounds):

        def streams(island, round_=round_):
            return np.random.default_rng([round_, island])

        memory, _ = hybrid.search(memory, rows, streams, threads or IslandThreads())
        memory = json.loads(json.dumps(memory, allow_nan=False))
    return hybrid.models(memory, rows)


@pytest.mark.parametrize(
    ("formula", "X"),
    [
        ("2.7*a**1.37/b**0.4", POSITIVE),
        ("5.1*a/(0.73 + a) + 0.2*b", POSITIVE),
        ("3.3*b*exp(-1.9/a)", POSITIVE),
        ("a*b - 2.5*b**2 + 0.3*a", SIGNED),
        ("a*sin(1.7*b)", SIGNED),
        ("1.3e-7*a**2/b", EXTREME),
        ("4.2e30*a + 1.1e-30*b", EXTREME),
    ],
)
def test_laws_with_any_constants_are_recovered_without_the_idle_input(formula, X):
    models = fitted(Rows(X, by_sympy(formula, NAMES, X)))
    found, beyond = models.formula(models.best, NAMES), 1.9 * X[:, :] * RNG.uniform(0.3, 1, X.shape)
    np.testing.assert_allclose(
        by_sympy(found, NAMES, beyond), by_sympy(formula, NAMES, beyond), 1e-9
    )
    assert "c" not in found.replace("cos", "")


@pytest.mark.parametrize("X", [POSITIVE, SIGNED])
def test_a_power_product_takes_no_search(X):
    rows = Rows(X, -2.7 * X[:, 0] ** 3 * X[:, 2])
    hybrid = make_learner(describe_learner("hybrid", {}), NAMES)
    memory, evaluations = hybrid.search(None, rows, np.random.default_rng, IslandThreads())
    found = hybrid.models(memory, rows).formula(0, NAMES)
    np.testing.assert_allclose(by_sympy(found, NAMES, X), rows.y, 1e-12)
    assert evaluations < 10 and "b" not in found


@pytest.mark.parametrize(
    "formula", ["a/sqrt(1 - b**2/(5*c)**2)", "a*b*(1/c**2 - 1/b**3)", "a/(1.37 + b)"]
)
def test_an_exact_formula_is_written_about_as_briefly_as_the_law(formula):
    models = fitted(Rows(POSITIVE, by_sympy(formula, NAMES, POSITIVE)), rounds=1)
    found = models.formula(models.best, NAMES)
    np.testing.assert_allclose(
        *(by_sympy(f, NAMES, 1.1 * POSITIVE) for f in (found, formula)), 1e-9
    )
    assert len(parse(found, NAMES).code) <= len(parse(formula, NAMES).code) + 1


def test_only_constants_that_the_data_allows_are_made_simple():
    models = fitted(Rows(POSITIVE, 2.0003 * POSITIVE[:, 0] ** 2 + 0.5 * POSITIVE[:, 1]))
    assert sorted(parse(models.formula(models.best, NAMES), NAMES).constants) == [
        0.5,
        pytest.approx(2.0003),
    ]


@pytest.mark.parametrize("count", [3, 5, 8])
def test_an_interpolant_of_noise_never_wins(count):
    y = np.random.default_rng(count).normal(size=count)
    models = fitted(Rows(POSITIVE[:count], y), rounds=1)
    assert np.abs(models.predict(POSITIVE[:count])[models.best] - y).max() > 1e-4


def test_error_bars_discount_bad_rows():
    y, weights = 1.234 * POSITIVE[:, 0] * (1 + 1e-4 * RNG.normal(size=30)), np.ones(30)
    y[:8], weights[:8] = y[:8] + 30 * RNG.normal(size=8), 1e-5
    models = fitted(Rows(POSITIVE, y, weights), rounds=1)
    np.testing.assert_allclose(models.predict(POSITIVE)[models.best], 1.234 * POSITIVE[:, 0], 1e-3)


def test_every_model_keeps_to_the_operators_and_the_size():
    rows = Rows(POSITIVE, np.exp(POSITIVE[:, 0]) / np.sqrt(POSITIVE[:, 1]))
    models = fitted(rows, rounds=1, operators=["+", "*"], max_size=15)
    formulas = [models.formula(index, NAMES) for index in range(len(models))]
    assert max(len(parse(formula, NAMES).code) for formula in formulas) <= 15
    assert not any(
        word in formula for formula in formulas for word in ("exp", "sqrt", "/", "sin", "**0.")
    )


def test_a_starting_formula_has_its_constants_refitted():
    y = by_sympy("erf(0.8*a*b/c) + 0.3*tan(0.2*c)", NAMES, POSITIVE)
    models = fitted(
        Rows(POSITIVE, y), rounds=1, generations=0, formulas=["erf(0.9*a*b/c) + 0.4*tan(0.25*c)"]
    )
    np.testing.assert_allclose(models.predict(POSITIVE)[models.best], y, 1e-10)


def test_threads_do_not_change_the_result():
    rows = Rows(POSITIVE, np.sin(POSITIVE.prod(axis=1)) + POSITIVE[:, 0] ** 3)
    with ThreadPoolExecutor(3) as pool:
        assert fitted(rows, 1, IslandThreads(pool)).programs == fitted(rows, 1).programs
