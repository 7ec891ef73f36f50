"""MRGP, EFS, BGP and GP Function, through every interface."""

import json
import re

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from alsr import ActiveLearner, SymbolicClassifier, SymbolicRegressor, UserError
from alsr.costs import cheapest_threshold, cost_of
from alsr.gp.islands import IslandThreads
from alsr.lab.decision import as_decision
from alsr.lab.model import Model
from alsr.learners import describe_learner, make_learner
from alsr.protocols import Rows
from tests.support import by_sympy

VARIANTS = [
    ("mrgp", {"generations": 4}),
    ("mrgp", {"generations": 4, "norm": "max", "choose": "knee", "islands": 2}),
    ("efs", {"generations": 30}),
    ("bgp", {"generations": 4}),
    ("bgp", {"generations": 4, "objectives": 4}),
    ("bgp", {"generations": 4, "objectives": 4, "archive": 0}),
]


def noisy(seed, rows=200):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, 3))
    return X, X[:, 0] * X[:, 1] + np.sin(X[:, 2]) + 0.05 * rng.normal(size=rows)


def search(name, settings, rows, rounds=3, through_json=False):
    learner, memory = make_learner(describe_learner(name, settings), "abc"), None
    for number in range(rounds):
        streams = lambda island, n=number: np.random.default_rng([n, island])  # noqa: E731
        memory, _ = learner.search(memory, rows, streams, IslandThreads())
        memory = json.loads(json.dumps(memory)) if through_json else memory
    return learner.models(memory, rows)


@pytest.mark.parametrize(("name", "settings"), VARIANTS)
def test_it_learns_resumes_and_prints_what_it_predicts(name, settings):
    (X, y), (fresh, truth) = noisy(0), noisy(1)
    models = search(name, settings, Rows(X, y))
    formula = models.formula(models.best, "abc")
    assert formula == search(name, settings, Rows(X, y), through_json=True).formula(0, "abc")
    linear = np.square(LinearRegression().fit(X, y).predict(fresh) - truth).mean()
    assert np.square(models.predict(fresh)[0] - truth).mean() < linear / 2
    awkward = np.vstack([fresh, 40 * fresh[:20], np.zeros(3), np.eye(3), np.ones(3)])
    predictions = models.predict(awkward)[0]
    assert np.isfinite(predictions).all()
    np.testing.assert_allclose(by_sympy(formula, "abc", awkward), predictions, 1e-6, 1e-9)
    assert name == "bgp" or y.min() <= predictions.min() <= predictions.max() <= y.max()


@pytest.mark.parametrize("name", ["mrgp", "efs"])
def test_on_pure_noise_held_out_rows_choose_a_smaller_model_than_training_error(name):
    X, y = noisy(0, 100)[0], np.random.default_rng(5).normal(size=100)
    chosen, accurate = (
        search(name, {"generations": 10, "choose": rule}, Rows(X, y)).programs[0]
        for rule in ("held-out", "accurate")
    )
    assert len(chosen.code) < len(accurate.code) / 2


@pytest.mark.parametrize("name", ["mrgp", "efs"])
def test_rows_with_large_errors_count_little(name):
    X, y = noisy(0)
    errors = np.where(np.arange(len(y)) % 4, 0.05, 1000.0)
    fitted = SymbolicRegressor(name, settings={"generations": 30 if name == "efs" else 2})
    assert fitted.fit(X, y + 20 * (errors > 1), errors).score(*noisy(1)) > 0.7


def test_a_campaign_solves_with_each_learner_and_sampler(space):
    methods = [
        {
            "name": f"{name} {sampler}",
            "learner": name,
            "sampler": sampler,
            "settings": {"generations": 8},
        }
        for name in ("mrgp", "efs", "bgp")
        for sampler in ("auto", "entropy-de")
    ]
    space.campaign(problems=["I.12.1"], methods=[], method=methods, max_points=30)
    space.alsr("run", "campaign.toml", "--out", "out")
    assert [row["status"] for row in space.export()] == ["solved"] * 6


def test_fit_reports_efs_importance_and_its_model_predicts_everywhere(space):
    X, y = noisy(0)
    space.table("data.csv", "a,b,c,y", X, y)
    options = ("--learner", "efs", "--seconds", 100, "--save", "model.json")
    found = space.json("fit", "data.csv", "--target", "y", *options)
    assert any({"a", "b"} <= set(re.findall(r"\w+", f)) for f in list(found["importance"])[:3])
    assert sum(found["importance"].values()) == pytest.approx(1)
    predictions = space.json("predict", "model.json", "data.csv")["predictions"]
    np.testing.assert_allclose(by_sympy(found["formula"], "abc", X), predictions, 1e-8)
    module = {}
    exec(space.alsr("show", "model.json", "--as", "numpy").stdout, module)
    np.testing.assert_allclose(module["model"](*X.T), predictions, 1e-8)


def test_fit_takes_any_setting_and_draws_a_long_formula(space):
    X, y = noisy(0)
    space.table("data.csv", "a,b,c,y,sign", X, y, y > 0)
    fit = ("fit", "data.csv", "--seconds", 0.5, "--set", "generations=2", "--learner")
    found = space.json(*fit, "mrgp", "--target", "y", "--set", "choose=simplest")
    assert found["size"] == min(each["size"] for each in found["front"])
    space.alsr(*fit, "mrgp", "--target", "y", "--plot")
    assert (
        space.json(*fit, "gp-function", "--target", "sign", "--ignore", "y")["training"]["r2"] > 0
    )
    assert "two values" in space.alsr(*fit, "gp-function", "--target", "y", status=2).stderr
    refused = space.alsr(*fit, "bgp", "--target", "y", "--set", "objectives=3", status=2)
    assert "objectives: should be 2 or 4" in refused.stderr


def test_ask_and_tell_finds_a_product():
    learner = ActiveLearner({"a": (1, 2), "b": (1, 2)}, learner="mrgp", settings={"generations": 3})
    for _ in range(8):
        point = learner.ask()
        learner.tell(point, 3 * point["a"] * point["b"])
    assert learner.model.predict({"a": 10.0, "b": 7.0}) == pytest.approx(210)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("mrgp", {"operators": ["asin"]}, "unknown operator 'asin'"),
        ("mrgp", {"formulas": ["2*a"]}, "hold no numbers"),
        ("efs", {"norm": 1}, "setting of the learner 'mrgp'"),
        ("hybrid", {"formulas": ["max(a, b)"]}, "no max or min"),
        ("hybrid", {"operators": ["+", "*", "max"]}, "unknown operator 'max'"),
    ],
)
def test_bad_settings_are_refused(name, settings, message):
    with pytest.raises(UserError, match=message):
        make_learner(describe_learner(name, settings), "abc")


@parametrize_with_checks([SymbolicClassifier(settings={"generations": 1, "population": 20})])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["gp-function", "efs"])
def test_the_classifier_finds_a_boundary_and_heeds_costs(name):
    (X, y), (fresh, truth) = noisy(0, 600), noisy(1, 600)
    labels = np.where(y + np.random.default_rng(0).normal(0, 0.5, 600) > 0, "yes", "no")
    misses = []
    for weight in (0.9, None):
        fitted = SymbolicClassifier(
            name, false_negative_weight=weight, settings={"generations": 10}
        )
        said = fitted.fit(X, labels).predict(fresh) == "yes"
        misses.append(np.mean(~said[truth > 0]))
    assert np.mean(said == (truth > 0)) > 0.8 and misses[0] < misses[1]
    assert (said == (by_sympy(fitted.formula_, ["x0", "x1", "x2"], fresh) > 0)).all()


@pytest.mark.parametrize("score", ["2*a", "2*a + 0.25", "2*a - 7"])
def test_the_threshold_takes_the_place_of_an_intercept(score):
    X = np.arange(4.0)[:, None]
    assert as_decision(Model(score, ("a",), ("a",)), X, X[:, 0] > 1, None).formula == "2*a - 3"


@pytest.mark.parametrize("weight", [None, 0.02, 0.5, 0.98])
def test_no_threshold_is_cheaper(weight):
    X, y = noisy(2, 80)
    scores, is_positive = X[:, 2].round(1), y > 0
    costs = [cost_of(scores > cut, is_positive, weight) for cut in np.arange(-2.05, 2.1, 0.1)]
    chosen = cheapest_threshold(scores, is_positive, weight)
    assert cost_of(scores > chosen, is_positive, weight) == pytest.approx(min(costs))
    assert weight or costs[20] == pytest.approx(np.mean((scores > -0.05) != is_positive))
