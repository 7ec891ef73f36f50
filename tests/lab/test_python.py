import json

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from alsr import ActiveLearner, Model, SymbolicRegressor, UserError

BOUNDS = {"m": (1, 5), "Speed (m/s)": (0.1, 100, "log")}
QUICK = {"generations": 6}


@parametrize_with_checks([SymbolicRegressor(settings=QUICK)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_estimator_takes_frames_and_works_in_a_search_over_a_pipeline():
    frame = pd.DataFrame(
        np.random.default_rng(0).uniform(1, 4, (24, 2)), columns=["mass (kg)", "v"]
    )
    y = frame["mass (kg)"] * frame["v"] ** 2 / 2
    pipeline = make_pipeline(FunctionTransformer(), SymbolicRegressor(settings=QUICK))
    search = GridSearchCV(pipeline, {"symbolicregressor__max_size": np.array([3, 20])}, cv=2).fit(
        frame, y
    )
    best = search.best_estimator_[-1]
    assert best.formula_ == "0.5*mass*v**2"
    assert best._repr_mimebundle_()["text/latex"] == r"$\frac{mass v^{2}}{2}$"


def test_any_number_of_jobs_gives_one_formula():
    X = np.random.default_rng(0).uniform(1, 4, (20, 2))
    y = np.round(np.sin(X.prod(axis=1)), 2)
    fits = [SymbolicRegressor(settings=QUICK, n_jobs=n).fit(X, y) for n in (1, 3, -2, -99, None)]
    assert len({each.formula_ for each in fits}) == 1
    with pytest.raises(UserError, match="n_jobs"):
        SymbolicRegressor(n_jobs=0).fit(X, y)


def test_a_model_reads_only_its_columns_and_explains_bad_ones():
    model = Model("a/c", ("a", "b", "c"), ("a", "b", "c (m)"))
    frame = pd.DataFrame({"c (m)": [2, 4], "b": ["some", "text"], "a": np.float32([1, 3])})
    assert model.predict(frame).tolist() == [0.5, 0.75]
    assert model.predict({"a": [[1], [2]], "c": [1, 2]}).tolist() == [[1, 0.5], [2, 1]]
    for data, complaint in (({"a": [1, 2], "c": [1, 2, 3]}, "shape"), ({"a": "x", "c": 1}, "'a'")):
        with pytest.raises(UserError, match=complaint):
            model.predict(data)


def test_where_the_formula_is_undefined_the_estimator_warns_and_gives_the_mean():
    X = np.arange(1.0, 9)[:, None]
    estimator = SymbolicRegressor().fit(X, np.log(X[:, 0]))
    with pytest.warns(RuntimeWarning, match="undefined in 1 rows"):
        assert estimator.predict([[-1], [1]]).tolist() == [pytest.approx(np.log(X).mean()), 0]


def test_the_helper_drives_a_function_until_the_learner_is_confident():
    learner = ActiveLearner({"m": (1, 5), "v": (1, 9, "int")}).run(lambda m, v: m * v**2 / 2)
    assert (learner.formula, learner.is_confident, len(learner.y)) == ("0.5*m*v**2", True, 5)
    assert learner.predict({"m": [2, 4], "v": [3, 3]}).tolist() == [9, 18]


def test_a_saved_learner_goes_on_as_the_original_does(tmp_path):
    learner = ActiveLearner(BOUNDS, constraints=["m < Speed"], settings=QUICK, seed=3)
    points = learner.ask(6)
    learner.tell(points[:5], [None, *np.random.default_rng(0).random(4)])
    learner.save(tmp_path / "learner.json")
    assert json.loads((tmp_path / "learner.json").read_text())["pending"] == [
        list(points[5].values())
    ]
    loaded = ActiveLearner.load(tmp_path / "learner.json")
    for _ in range(2):
        point = learner.ask()
        assert point == loaded.ask() and point not in points and point["m"] < point["Speed (m/s)"]
        for each in (learner, loaded):
            each.tell(point, 0.3)
    assert learner.formula == loaded.formula


def test_users_functions_choose_the_points(tmp_path):
    start = [[1, 1], [2, 7], [3, 2], [4, 30]], [0.3, 1.9, 2.2, 9.1]
    own = ActiveLearner(
        BOUNDS, method=lambda rng, situation: situation.X.mean(axis=0), settings=QUICK
    )
    own.tell(*start)
    assert own.ask() == {"m": 2.5, "Speed (m/s)": 10}
    own.save(tmp_path / "own.json")
    with pytest.raises(UserError, match="method="):
        ActiveLearner.load(tmp_path / "own.json")

    highest, lowest = (
        ActiveLearner(
            BOUNDS, uncertainty=lambda p, sign=sign: sign * np.median(p, axis=0), settings=QUICK
        )
        for sign in (1, -1)
    )
    for learner in (highest, lowest):
        learner.tell(*start)
    assert highest.predict(highest.ask()) > lowest.predict(lowest.ask())


@pytest.mark.parametrize(
    ("points", "responses", "complaint"),
    [
        ({"m": 1}, 1, "no value for 'Speed"),
        ([[1, 2]], [1, 2], "1 points came with 2"),
        ([1, np.nan], 1, "finite"),
    ],
)
def test_a_bad_answer_is_refused_and_not_kept(points, responses, complaint):
    learner = ActiveLearner(BOUNDS)
    with pytest.raises(UserError, match=complaint):
        learner.tell(points, responses)
    assert len(learner.y) == 0
