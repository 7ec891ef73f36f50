import numpy as np
import pytest
from hypothesis import given, strategies

from alsr import UserError
from alsr.fusion import factors, rules


def members(rows, deviations, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.normal(size=rows)
    return y + np.array(deviations)[:, None] * rng.normal(size=(len(deviations), rows)), y


@pytest.mark.parametrize("rows", [4, 10, 40])
def test_arm_is_the_slides_formula(rows):
    predictions, y = members(rows, [0.5, 0.6, 1.0])
    rng, expected = np.random.default_rng(1), np.zeros(3)
    for _ in range(100):
        first = np.isin(np.arange(rows), rng.choice(rows, rows // 2, replace=False, shuffle=False))
        sigma = np.sqrt(np.square(predictions - y)[:, first].mean(axis=1))
        beta = np.square(predictions - y)[:, ~first].sum(axis=1)
        direct = sigma ** (-rows / 2) * np.exp(-(sigma**-2) * beta / 2)
        expected += direct / direct.sum() / 100
    ours = rules.mixing_weights(np.random.default_rng(1), predictions, y)
    np.testing.assert_allclose(ours, expected, 1e-9)


def test_arm_stays_finite_at_a_million_rows():
    predictions, y = members(1_000_000, [3.0, 3.001, 30.0])
    weights = rules.mixing_weights(np.random.default_rng(0), predictions, y)
    assert weights.sum() == pytest.approx(1) and weights[2] == 0


def test_arm_gives_all_to_a_perfect_member_and_none_to_an_undefined_one():
    predictions, y = members(50, [0.0, 1.0, 1.0])
    predictions[2, 7] = np.nan
    weights = rules.mixing_weights(np.random.default_rng(0), predictions, y)
    assert weights.tolist() == pytest.approx([1, 0, 0])


@given(
    strategies.lists(strategies.floats(-1e6, 1e6), min_size=1, max_size=12), strategies.booleans()
)
def test_mad_is_the_mean_of_the_median_and_its_neighbours(values, with_undefined):
    ordered = sorted(values)
    while len(ordered) > 4:
        ordered = ordered[1:-1]
    column = np.array([*[np.inf, np.nan] * with_undefined, *values])[:, None]
    assert rules.median_average(column)[0] == pytest.approx(np.mean(ordered), abs=1e-6)


def test_a_member_that_is_undefined_in_a_row_is_left_out_of_it():
    predictions = np.array([[np.nan, 1.0], [2.0, 2.0], [4.0, 6.0]])
    assert rules.Combination("AVE", np.full(3, 1 / 3)).values(predictions) == pytest.approx([3, 3])
    assert rules.Combination("BAM", np.eye(3)[0]).values(predictions) == pytest.approx([3, 1])


def test_a_tied_vote_is_positive_and_logistic_regression_finds_the_one_good_member():
    rng = np.random.default_rng(0)
    truth = rng.random(2000) < 0.5
    labels = truth ^ (rng.random((4, 2000)) < np.array([0.45, 0.05, 0.45, 0.45])[:, None])
    logistic, vote, _ = rules.for_classes(labels, truth, 0.5)
    assert (vote.labels(labels) == (labels.sum(axis=0) >= 2)).all()
    assert (logistic.labels(labels) == labels[1]).all()


def test_factors_follow_their_distributions():
    rng = np.random.default_rng(0)
    given_ = {
        "a": {"choose": ["x", "y"], "weights": [3, 1]},
        "b": {"low": 10, "high": 30, "step": 10},
        "c": {"low": 0.001, "high": 10.0, "log": True},
        "d": {"0": 1},
    }
    a, b, c, d = zip(*(factors.draw(rng, given_).values() for _ in range(1000)), strict=True)
    assert a.count("x") == pytest.approx(750, abs=50)
    assert {(value, type(value)) for value in b} == {(10, int), (20, int), (30, int)}
    assert np.mean(np.array(c) < 0.1) == pytest.approx(0.5, abs=0.06)
    assert d[0] == {"0": 1}
    with pytest.raises(UserError, match="as many `weights`"):
        factors.extremes({"choose": [1, 2], "weights": [1]})
