"""False-positive rates, power and coverage, on simulated trials whose truth is known."""

import numpy as np
import pytest
from alsr_analysis import statistics
from alsr_analysis.statistics import Differences
from scipy import stats

CAP = 40


def needs(rng, shape, median=20.0, luck=0.0):
    """Whole, skewed and censored, as real ones are. `luck` is what a seed gives every method."""
    drawn = np.maximum(np.round(median * np.exp(luck + 0.8 * rng.normal(size=shape))), 3)
    return np.where(drawn > CAP, np.inf, drawn)


def differences(method, baseline):
    return Differences.of((method, method), (baseline, baseline), CAP)


def paired_draw(rng, seeds, ratio=1.0):
    luck = 0.5 * rng.normal(size=seeds)
    return needs(rng, seeds, 20 * ratio, luck), needs(rng, seeds, 20, luck)


def at_most(rate, runs):
    """What sampling error allows of a share whose true value is `rate`."""
    return stats.binom.ppf(0.995, runs, rate) / runs


@pytest.mark.parametrize("seeds", [6, 10, 30, 100])
def test_equal_methods_are_seldom_told_apart(seeds):
    rng = np.random.default_rng(seeds)
    p_values = np.array(
        [statistics.paired_p(differences(*paired_draw(rng, seeds))) for _ in range(600)]
    )
    assert np.mean(p_values < 0.05) <= at_most(0.05, 600)


def test_a_method_that_needs_half_the_points_is_found():
    rng = np.random.default_rng(0)
    p_values = np.array(
        [statistics.paired_p(differences(*paired_draw(rng, 50, 0.5))) for _ in range(100)]
    )
    assert np.mean(p_values < 0.05) > 0.9


def test_the_correction_holds_for_a_family_that_shares_its_baseline():
    rng, raw, corrected = np.random.default_rng(1), [], []
    for _ in range(120):
        p_values = np.array(
            [
                statistics.paired_p(differences(method, problem[0]))
                for problem in needs(rng, (4, 6, 30))
                for method in problem[1:]
            ]
        )
        raw.append(p_values.min() < 0.05)
        corrected.append(statistics.adjusted(p_values).min() < 0.05)
    assert np.mean(corrected) <= at_most(0.05, 120) < 0.25 < np.mean(raw)


def test_timing_out_the_long_trials_of_one_method_makes_no_finding():
    rng, found = np.random.default_rng(2), []
    for _ in range(200):
        method, baseline = paired_draw(rng, 50)
        late = method > 12
        cut = (np.where(late, 13, method), np.where(late, np.inf, method))
        found.append(statistics.paired_p(Differences.of(cut, (baseline, baseline), CAP)) < 0.05)
    assert np.mean(found) <= 0.05


@pytest.mark.parametrize(("seeds", "median"), [(6, 20), (20, 20), (100, 20), (20, 38), (20, 60)])
def test_the_medians_interval_covers_it(seeds, median):
    covered = []
    for drawn in needs(np.random.default_rng(3), (1000, seeds), median):
        low, high = statistics.median_interval(drawn, drawn, CAP)
        covered.append(low.points <= median and (median <= high.points or not high.is_reached))
    assert 1 - np.mean(covered) <= at_most(0.05, 1000)


@pytest.mark.parametrize("seeds", [10, 20, 40])
def test_the_ratios_interval_covers_it_without_being_too_wide(seeds):
    rng = np.random.default_rng(4)
    truth = differences(*paired_draw(rng, 10**6, 0.6)).plain.mean()
    drawn = (differences(*paired_draw(rng, seeds, 0.6)) for _ in range(500))
    low, high = np.transpose([statistics.mean_interval(d.lowest, d.highest) for d in drawn])
    assert 0.01 < np.mean((truth < low) | (truth > high)) <= at_most(0.05, 500)


def test_too_few_seeds_get_no_interval():
    five = np.arange(3.0, 8)
    assert statistics.median_interval(five, five, CAP) is None
    assert np.isnan(statistics.mean_interval(five, five)).all()


def test_solve_rates_have_scipys_exact_interval():
    for solved in (0, 3, 10):
        ours = statistics.share_interval(np.array(solved), np.array(10))
        assert ours == pytest.approx(tuple(stats.binomtest(solved, 10).proportion_ci()))


def test_equal_methods_seldom_rank_apart():
    rng = np.random.default_rng(5)
    rankings = [statistics.rank_methods(rng.normal(size=(20, 5))) for _ in range(300)]
    assert np.mean([each.p_value < 0.05 for each in rankings]) <= at_most(0.05, 300)
    apart = [np.ptp(each.mean_ranks) > each.critical_difference for each in rankings]
    assert 0 < np.mean(apart) <= at_most(0.05, 300)
