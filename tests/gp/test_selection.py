import numba
import numpy as np
import pytest
from hypothesis import given, strategies

from alsr.gp.rng import make_rng
from alsr.gp.selection import fill_by_tournaments, pareto_layers


def front(points, among):
    def dominates(i, j):
        no_worse = all(a <= b for a, b in zip(points[i], points[j], strict=True))
        return no_worse and (points[i] != points[j] or among.index(i) < among.index(j))

    return sorted(
        (j for j in among if not any(dominates(i, j) for i in among)), key=points.__getitem__
    )


@given(
    strategies.lists(
        strategies.tuples(strategies.integers(0, 6), strategies.integers(1, 6)), max_size=40
    ),
    strategies.integers(0, 45),
)
def test_layers_match_peeling_by_definition(points, wanted):
    left, expected = list(range(len(points))), []
    while left and len(expected) < wanted:
        expected += front(points, left)
        left = [i for i in left if i not in expected]
    errors, complexities = np.array(points, int).reshape(-1, 2).T
    assert pareto_layers(errors / 10, complexities.copy(), wanted).tolist() == expected


def test_every_non_dominated_entrant_wins_a_tournament():
    errors, complexities = np.array([0.1, 0.5, 0.6, 0.05]), np.array([5, 2, 6, 9])
    pool = np.empty(60_005, np.int64)
    numba.njit(lambda a, b, c, d, e: fill_by_tournaments(a, b, c, d, e, 60_000))(
        make_rng(np.random.default_rng(0)), errors, complexities, np.empty(5, np.int64), pool
    )
    # Models 0, 1 and 3 win whenever they enter; model 2 only if neither 0 nor 1 does.
    enters = 1 - (3 / 4) ** 5
    chances = np.array([enters, enters, (2 / 4) ** 5 - (1 / 4) ** 5, enters])
    assert np.bincount(pool[:60_000]) / 60_000 == pytest.approx(chances / chances.sum(), abs=0.004)
