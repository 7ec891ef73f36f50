import json
import os
import signal

import numpy as np
import pytest
import sympy
from scipy.integrate import solve_ivp

import alsr
from tests.support import BIN, by_sympy

FIT = ("fit", "data.csv", "--target", "P")


def gas(seed, rows=8, noise=0.01):
    rng = np.random.default_rng(seed)
    X = rng.uniform([1, 250, 1], [5, 400, 9], (rows, 3))
    return X, 8.314 * X[:, 0] * X[:, 1] / X[:, 2] * (1 + noise * rng.normal(size=rows))


def test_eight_noisy_rows_give_the_gas_law_in_nine_seeds_of_ten():
    def is_the_law(seed):
        expression = alsr.SymbolicRegressor(random_state=seed).fit(*gas(seed)).model_.to_sympy()
        n, T, V = sympy.symbols("x0:3")
        return (ratio := expression * V / (n * T)).is_number and abs(ratio - 8.314) < 0.2

    assert sum(map(bool, map(is_the_law, range(10)))) >= 9


def test_a_fit_saves_a_model_that_predicts_by_column_name(space):
    X, y = gas(0)
    space.table("data.csv", "lambda,Temp (°C),I,P", X, y)
    result = space.json(*FIT, "--save", "model.json", "--plot")
    assert result["symbols"] == {"lambda": "lambda_", "Temp (°C)": "Temp", "I": "I"}
    assert result["status"] == "supported" and result["held_out"]["r2"] > 0.99
    sizes, errors = zip(*((model["size"], model["rmse"]) for model in result["front"]), strict=True)
    assert list(sizes) == sorted(sizes) and list(errors) == sorted(errors, reverse=True)
    assert (space / "fit.png").read_bytes().startswith(b"\x89PNG")

    space.write("new.csv", "I;note;temp (°c);lambda\n2;a;300;1,5\n4;b;;2\n")
    predictions = space.json("predict", "model.json", "new.csv")["predictions"]
    expected = by_sympy(result["formula"], ["lambda_", "Temp", "I"], np.array([[1.5, 300, 2]]))
    assert predictions == [pytest.approx(expected[0]), None]
    space.write("new.csv", "I,Temp (K),lambda\n2,300,1\n")
    assert (
        "no column 'Temp (°C)'" in space.alsr("predict", "model.json", "new.csv", status=2).stderr
    )


def test_stackgps_front_is_also_judged_by_description_length():
    estimator = alsr.SymbolicRegressor("stackgp", settings={"generations": 200}).fit(
        *gas(0, rows=20)
    )
    assert estimator.model_.size <= 11 < estimator.front_[-1][0].size


def test_a_model_exports_to_sympy_latex_and_numpy(space):
    model = alsr.Model(
        "2.5*asin(I/9)*gamma**1.5 + pi", ("gamma", "idle", "I"), ("gamma", "idle", "I (A)")
    )
    model.save(space / "model.json")
    assert alsr.Model.load(space / "model.json") == model
    X = gas(0)[0][:, [0, 1, 2]]
    expected = 2.5 * np.arcsin(X[:, 2] / 9) * X[:, 0] ** 1.5 + np.pi
    namespace = {}
    exec(space.alsr("show", "model.json", "--as", "numpy").stdout, namespace)
    symbolic = sympy.sympify(space.alsr("show", "model.json", "--as", "sympy").stdout)
    for function in (
        namespace["model"],
        model.to_numpy(),
        sympy.lambdify(sympy.symbols("gamma I"), symbolic),
    ):
        np.testing.assert_allclose(function(X[:, 0], X[:, 2]), expected)
    assert r"\gamma^{\frac{3}{2}}" in space.alsr("show", "model.json", "--as", "latex").stdout


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"version": 2}, "Upgrade alsr"),
        ({"formulas": {"y": "open('x')"}}, "not a function"),
        ({"format": "x"}, "not a model"),
    ],
)
def test_a_bad_model_file_is_refused(space, change, complaint):
    alsr.Model("x", ("x",), ("x",)).save(space / "model.json")
    space.write("model.json", json.dumps(json.loads((space / "model.json").read_text()) | change))
    with pytest.raises(alsr.UserError, match=complaint):
        alsr.Model.load(space / "model.json")


def test_noise_and_too_few_rows_are_not_sold_as_a_law(space):
    rng = np.random.default_rng(0)
    space.table("data.csv", "a,b,P", rng.random((30, 3)))
    result = space.json(*FIT)
    assert result["status"] == "no relation" and result["held_out"]["r2"] < 0.1
    space.table("data.csv", "n,T,V,P", *gas(1, rows=4))
    assert "cannot yet decide" in space.alsr(*FIT).stdout


def test_the_held_out_error_of_many_rows_is_that_of_the_noise(space):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (20_000, 4))
    space.table(
        "data.csv",
        "a,b,c,d,P",
        X,
        3 * X[:, 0] * X[:, 1] + np.sin(X[:, 2]) + 0.1 * rng.normal(size=20_000),
    )
    result = space.json(*FIT, "--seconds", 8)
    assert result["held_out"]["rmse"] == pytest.approx(0.1, rel=0.05)
    assert "d" not in result["formula"] and result["rows"] == 20_000


def test_a_given_formula_is_scored_or_refined(space):
    X, y = gas(0, rows=12)
    space.table("data.csv", "n,T,V,P", X, y)
    term = X[:, 0] * X[:, 1] / X[:, 2]
    scored = space.json(*FIT, "--formula", "8*n*T/V")
    assert scored["training"]["rmse"] == pytest.approx(np.sqrt(np.mean((8 * term - y) ** 2)))
    assert "Write 'T'" in space.alsr(*FIT, "--formula", "8*n*t/V", status=2).stderr
    least_squares = term @ y / (term @ term)
    assert space.json(*FIT, "--formula", "R*n*T/V")["parameters"] == {
        "R": pytest.approx(least_squares)
    }
    refined = space.json(*FIT, "--formula", "8*n*T/V", "--refine")["formula"]
    assert float(refined.partition("*")[0]) == pytest.approx(least_squares)


def test_ctrl_c_keeps_the_best_so_far(space):
    X = np.random.default_rng(0).uniform(1, 5, (3000, 6))
    space.table("data.csv", "a,b,c,d,e,f,P", X, np.abs(X - 3).max(axis=1) + X[:, 0])
    with space.started(BIN / "alsr", *FIT, "--seconds", 1000, "--json") as fit:
        while not fit.stderr.readline().startswith("["):  # the first line of progress
            assert fit.poll() is None
        os.kill(fit.pid, signal.SIGINT)
        assert json.loads(fit.communicate(timeout=20)[0])["training"]["r2"] > 0.5


def test_the_data_is_never_overwritten(space):
    space.table("data.csv", "n,T,V,P", *gas(0))
    assert "overwrite your data" in space.alsr(*FIT, "--save", "./data.csv", status=2).stderr


@pytest.mark.parametrize(
    ("equations", "starts", "end", "samples"),
    [
        (["1.1*x - 0.4*x*y", "0.1*x*y - 0.4*y"], [[10, 5], [4, 1]], 25, 250),
        (["y", "1.5*(1 - x**2)*y - x"], [[2, 0]], 20, 400),
        (["10*(y - x)", "x*(28 - z) - y", "x*y - 8/3*z"], [[1, 1, 1]], 10, 1000),
    ],
    ids=["Lotka-Volterra", "Van der Pol", "Lorenz"],
)
def test_dynamics_are_recovered_term_by_term(space, equations, starts, end, samples):
    symbols, t = sympy.symbols("x y z")[: len(equations)], np.linspace(0, end, samples)
    slopes = sympy.lambdify([sympy.Symbol("t"), symbols], sympy.sympify(equations))
    runs = [
        solve_ivp(slopes, [0, end], start, t_eval=t, rtol=1e-9, atol=1e-9).y.T for start in starts
    ]
    space.table(
        "data.csv", ",".join(["t", *map(str, symbols)]), np.tile(t, len(runs)), np.vstack(runs)
    )
    result = space.json(
        "fit", "data.csv", "--time", "t", "--save", "model.json", "--plot", "plot.svg"
    )
    assert result["integration_error"] < 1e-3
    for symbol, truth in zip(symbols, equations, strict=True):
        found, true = (
            sympy.Poly(text, *symbols).as_dict()
            for text in (result["formulas"][str(symbol)], truth)
        )
        assert {k: float(v) for k, v in found.items()} == pytest.approx(
            {k: float(v) for k, v in true.items()}, rel=1e-3
        )
    first = space.json("predict", "model.json", "data.csv")["predictions"][0]
    assert list(first.values()) == pytest.approx(slopes(0, starts[0]), abs=1e-2)
