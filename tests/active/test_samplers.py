import numpy as np
import pytest
from scipy import stats

from alsr.active.domain import Domain, Exhausted
from alsr.active.methods import SAMPLERS, describe_sampler, make_sampler
from alsr.lab.constraints import parse_constraint
from alsr.space import Space, Variable
from tests.active.situations import BOX, situation_of

RIVALS = ("a*b", "a*b + 0.1*a**2", "a*b - 0.2*a**2", "a*b + 0.5*a**2")


def propose(name, situation, seed=0, **options):
    return make_sampler(describe_sampler(name, **options), {})(
        np.random.default_rng(seed), situation
    )


@pytest.mark.parametrize("name", SAMPLERS)
def test_every_sampler_keeps_to_a_box_a_constraint_a_grid_and_a_pool(name):
    point = propose(name, situation_of(*RIVALS)).point
    assert ((point >= 1) & (point <= [5, 5, 1000])).all()

    grid = Space((Variable("a", 1, 5, step=1), Variable("b", 1, 5, step=0.1), BOX.variables[2]))
    a, b, _ = propose(
        name, situation_of(*RIVALS, domain=Domain(grid, [parse_constraint("a + b <= 3", "abc")]))
    ).point
    assert a in (1, 2) and b == round(b, 1) and a + b <= 3

    pool = BOX.uniform(np.random.default_rng(1), 5)
    assert (
        propose(
            name, situation_of(*RIVALS, X=pool[:4], domain=Domain(BOX, pool=pool))
        ).point.tolist()
        == pool[4].tolist()
    )
    with pytest.raises(Exhausted):
        propose(name, situation_of(*RIVALS, X=pool, domain=Domain(BOX, pool=pool)))


@pytest.mark.parametrize("name", ["std", "entropy", "entropy-de"])
def test_optimisers_find_where_the_models_part_most(name):
    proposal = propose(name, situation_of(*RIVALS))
    assert (proposal.origin, proposal.point[0]) == ("optimiser", pytest.approx(5))


def test_only_a_repeat_in_all_coordinates_is_searched_again():
    best = propose("std", situation_of(*RIVALS)).point
    others = [[1, 2, 3], [2, 3, 4], [3, 4, 5]]
    assert propose("std", situation_of(*RIVALS, X=[*others, [best[0], 2, 2]])).origin == "optimiser"
    again = propose("std", situation_of(*RIVALS, X=[*others, best]))
    assert again.origin == "sub-box" and (again.point != best).any()


def test_ties_everywhere_fall_back_on_a_uniform_draw():
    proposal = propose("entropy-de", situation_of("a", "a", "b"))
    assert proposal.origin == "fallback" and np.isnan(proposal.uncertainty)


@pytest.mark.parametrize("name", ["std", "entropy", "entropy-de"])
def test_a_region_where_a_model_is_undefined_is_not_chosen(name):
    situation = situation_of(
        "a*b", "2*a*b", "a*b*sqrt(2.5 - a)", X=[[1, 2, 3], [2, 3, 4], [1.5, 4, 5]]
    )
    proposal = propose(name, situation)
    assert proposal.point[0] <= 2.5 and np.isfinite(proposal.uncertainty)


def test_first_k_ignores_how_well_the_models_fit():
    situation = situation_of(
        "a*b", "a*b + 99", "a*b + 98", "a*b + 0.1", "a*b - 0.1", X=[[1, 2, 3], [2, 3, 4], [3, 4, 5]]
    )
    assert (
        propose("std", situation).uncertainty
        < 1
        < propose("std", situation, ensemble="first-k").uncertainty
    )


@pytest.mark.parametrize(
    ("name", "distribution"),
    [("uniform", stats.uniform()), ("normal", stats.truncnorm(-3, 3, 0.5, 1 / 6))],
)
def test_baselines_have_their_distribution_on_linear_and_logarithmic_ranges(name, distribution):
    situation = situation_of(*RIVALS)
    unit = BOX.to_unit(np.array([propose(name, situation, seed).point for seed in range(1500)]))
    assert min(stats.kstest(column, distribution.cdf).pvalue for column in unit.T) > 0.001


def test_auto_asks_where_rivals_differ_but_stays_off_the_very_border():
    point = propose(
        "auto", situation_of("a*b", "a*b + exp(-8*(a - 3)**2)", X=[[1, 2, 3], [1, 3, 4], [5, 4, 5]])
    ).point
    assert abs(point[0] - 3) < 1
    assert (BOX.to_unit(point) % 1 > 0).all()


def test_distance_goes_to_the_far_corner_and_correlation_to_an_unrelated_point():
    near = [[1, 1, 1], [1.2, 1, 1], [1, 1.2, 1]]
    assert BOX.to_unit(propose("distance", situation_of("a", X=near)).point).min() > 0.8
    rising = BOX.from_unit(np.array([[0.1, 0.5, 0.9], [0.2, 0.3, 0.4], [0.5, 0.6, 0.7]]))
    chosen = BOX.to_unit(propose("correlation", situation_of("a", X=rising)).point)
    assert abs(stats.pearsonr(chosen, [1, 2, 3]).statistic) < 0.05


def test_sobol_points_are_one_sequence_across_rounds():
    X = BOX.uniform(np.random.default_rng(0), 16)
    points = [
        propose("sobol", situation_of("a", X=X[:count]), seed=count).point for count in range(8, 16)
    ]
    assert sorted(np.floor(8 * BOX.to_unit(np.array(points))[:, 0])) == list(range(8))
