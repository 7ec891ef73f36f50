import random

import numpy as np
import pytest
from hypothesis import given, strategies
from sklearn.linear_model import lasso_path as their_path
from sklearn.metrics import roc_auc_score

from alsr.gp.trees import ranking, shapes
from alsr.gp.trees.lasso import lasso_path
from alsr.gp.trees.primitives import ARITY, PRIMITIVES, expand
from alsr.gp.trees.sample import Sample
from alsr.learners.gp_function import roc_area
from alsr.protocols import Rows
from alsr.streams import lots
from tests.programs.reference import node_outputs

ALPHABET = shapes.Alphabet(list(PRIMITIVES), 3)
X = np.random.default_rng(0).normal(size=(50, 3))
PLAIN = {
    **{name: getattr(np, name, None) for name in PRIMITIVES},
    "divide": lambda a, b: np.where(np.abs(b) >= 1e-6, a / b, a * b * 1e12),
    "negate": np.negative,
    "cube": lambda a: a * a * a,
    "quartic": lambda a: a**4,
    "sqrt": lambda a: np.abs(a) ** 0.5,
    "exp": lambda a: np.exp(a.clip(max=50)),
    "log": lambda a: np.log(np.abs(a).clip(1e-6)),
}
trees = strategies.integers(0, 10**6).map(
    lambda seed: ALPHABET.random_tree(random.Random(seed), 4, seed % 2 == 0, 30)
)


@given(trees)
def test_each_node_of_a_tree_is_its_protected_operator_of_its_operands(tree):
    program, nodes = expand(tree)
    outputs, stack = node_outputs(program, X)[nodes], []
    for token, output in zip(tree, outputs, strict=True):
        operands = [stack.pop() for _ in range(ARITY.get(token, 0))][::-1]
        with np.errstate(all="ignore"):
            expected = PLAIN[token](*operands) if operands else X[:, token]
        np.testing.assert_allclose(output, expected, 1e-12)
        stack.append(output)


@given(trees, trees, strategies.randoms())
def test_splicing_keeps_a_tree_whole(tree, graft, rng):
    node = rng.randrange(len(tree))
    child = shapes.spliced(tree, node, graft)
    assert shapes.starts_of(child)[-1] == 0 and graft in shapes.subtrees_of(child)
    assert len(child) == len(tree) - len(shapes.subtree_at(tree, node)) + len(graft)
    sizes = [len(shapes.subtree_at(child, each)) for each in range(len(child))]
    assert shapes.visitation_length(child) == sum(sizes)


@pytest.mark.parametrize(("rows", "columns"), [(200, 11), (12, 30)])
def test_the_lasso_path_is_scikit_learns(rows, columns):
    rng = np.random.default_rng(rows)
    A = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    y = A[:, :3] @ [1, -2, 0.5] + rng.normal(size=rows)
    A, y = (A - A.mean(0)) / A.std(0), (y - y.mean()) / y.std()
    ours = lasso_path(A.T @ A / rows, A.T @ y / rows, rows, tolerance=1e-10)
    _, theirs, _ = their_path(A, y, eps=0.05 if columns > rows else 1e-4, tol=1e-12, max_iter=10**5)
    assert len(ours.weights) > 30
    np.testing.assert_allclose(ours.weights, theirs.T[: len(ours.weights)], atol=2e-3)
    np.testing.assert_allclose(
        ours.r_squared, 1 - np.square(ours.weights @ A.T - y).mean(1), atol=1e-9
    )


@given(
    strategies.lists(strategies.tuples(*[strategies.integers(0, 4)] * 3), min_size=1, max_size=25)
)
def test_fronts_and_counts_are_those_of_the_definition(points):
    def beaten(point, rivals):
        return sum(r != point and all(map(int.__le__, r, point)) for r in rivals)

    objectives = np.array(points, float)
    assert ranking.domination_counts(objectives).tolist() == [beaten(p, points) for p in points]
    fronts = ranking.front_numbers(objectives)
    for point, front in zip(points, fronts, strict=True):
        assert not beaten(point, [p for p, f in zip(points, fronts, strict=True) if f >= front])
        assert not front or beaten(
            point, [p for p, f in zip(points, fronts, strict=True) if f == front - 1]
        )


def test_crowding_favours_the_ends_and_the_lonely_and_the_knee_is_the_bend():
    objectives = np.array([[0, 10], [1, 9], [2, 2], [10, 0], [11, 11]], float)
    distances = ranking.crowding_distances(objectives, ranking.front_numbers(objectives))
    assert distances.tolist() == [np.inf, 1.0, pytest.approx(1.8), np.inf, np.inf]
    assert ranking.knee(objectives[:4]) == 2


def test_outputs_that_are_rounding_noise_or_constant_are_left_out():
    sample = Sample(Rows(X * [1, 1e4, 1], X[:, 0]), hold_out=False)
    noise = (0, 1, "add", 1, "subtract", 0, "subtract")
    candidates = [(1, "sin"), (1, "quartic", "sin"), noise, (0, 0, "divide")]
    assert sample.standardise(sample.outputs(candidates)).is_usable.tolist() == [
        True,
        False,
        False,
        False,
    ]


def test_lots_are_uniform_on_a_grid_and_independent_between_salts():
    grid = np.indices((30, 30, 10)).reshape(3, -1).T.astype(float)
    first, second = lots(grid, 1), lots(grid, 2)
    counts = np.histogram2d(first, second, 5, [(0, 1)] * 2)[0]
    assert np.abs(counts - 360).max() < 4 * 360**0.5
    assert (lots(grid[::-1], 1) == first[::-1]).all()


def test_the_roc_area_is_scikit_learns():
    scores, is_positive = X[:, 0].round(), X[:, 0] + X[:, 1] > 0
    assert roc_area(scores, is_positive) == pytest.approx(roc_auc_score(is_positive, scores))
