"""The statistical procedures, on plain arrays of needs (see `alsr.medians`).

tests/analysis/test_statistics.py checks their false-positive rates and coverage by simulation.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy import stats

from alsr.medians import Bound
from alsr.protocols import Array

CONFIDENCE = 0.95
ALPHA = 0.05
RESAMPLES = 2000
FEWEST_SEEDS = 6  # with fewer, no interval or test that assumes no distribution reaches 95%
MOST_EXACT_PAIRS = 50
_BATCH_VALUES = 2_000_000


@functools.cache
def _median_ranks(count: int) -> tuple[int, int]:
    low, high = stats.quantile_test(np.arange(count)).confidence_interval(CONFIDENCE)
    return int(low), int(high)


def median_interval(best: Array, worst: Array, cap: int) -> tuple[Bound, Bound] | None:
    """Two order statistics, which hold their level under censoring and for any distribution."""
    if len(best) < FEWEST_SEEDS:
        return None
    ends = zip((best, worst), _median_ranks(len(best)), strict=True)
    low, high = (float(np.partition(needs, rank)[rank]) for needs, rank in ends)
    return Bound(min(low, cap), math.isfinite(low)), Bound(min(high, cap), math.isfinite(high))


def share_interval(successes: Array, count: Array) -> tuple[Array, Array]:
    """Clopper and Pearson's."""
    failures = count - successes
    low = np.where(successes > 0, stats.beta.ppf(ALPHA / 2, successes, failures + 1), 0.0)
    return low, np.where(failures > 0, stats.beta.isf(ALPHA / 2, successes + 1, failures), 1.0)


def log_needs(needs: Array, cap: Array | int) -> Array:
    """Beyond the cap, a trial counts as one point more: all that is known of it."""
    return np.log(np.minimum(needs, cap + 1))


class Differences(NamedTuple):
    """For each seed, the logarithm of a method's need over a baseline's."""

    lowest: Array  # with trials that were cut short at their best for the method
    plain: Array  # with them unsolved
    highest: Array

    @staticmethod
    def of(method: tuple[Array, Array], baseline: tuple[Array, Array], cap: int) -> "Differences":
        """Each side is its best-case and worst-case needs."""
        best, worst, base_best, base_worst = (log_needs(n, cap) for n in (*method, *baseline))
        # Rounded, so that equal ratios tie.
        return Differences(
            *np.round([best - base_worst, worst - base_worst, worst - base_best], 12)
        )


def _signed_rank_p(differences: Array) -> float:
    """Wilcoxon's test that the differences lie below zero."""
    differences = differences[differences != 0]
    if not len(differences):
        return 1.0
    method = "exact" if len(differences) <= MOST_EXACT_PAIRS else "asymptotic"
    return float(stats.wilcoxon(differences, alternative="less", method=method).pvalue)


def paired_p(differences: Differences) -> float:
    """Two-sided. Trials that were cut short count against whichever claim is tested."""
    return min(2 * min(map(_signed_rank_p, (differences.highest, -differences.lowest))), 1.0)


def adjusted(p_values: Array) -> Array:
    """Benjamini and Hochberg's."""
    return stats.false_discovery_control(p_values) if len(p_values) else p_values


def resampled(values: Array, statistic: object, seed: int) -> Array:
    """A statistic over the last axis, which gives way to an axis of bootstrap resamples."""
    if values.shape[-1] == 1:
        return np.repeat(values, RESAMPLES, axis=-1)
    with np.errstate(invalid="ignore"):  # SciPy's own interval, of infinite values, goes unused
        return stats.bootstrap(
            (values,),
            statistic,
            n_resamples=RESAMPLES,
            batch=max(_BATCH_VALUES // values.size, 1),
            axis=-1,
            method="percentile",
            rng=seed,
        ).bootstrap_distribution


def mean_interval(lowest: Array, highest: Array) -> tuple[float, float]:
    """A bootstrap interval from the mean of `lowest` to that of `highest`.

    Its percentiles are widened as Student's t widens a normal interval (Hesterberg 2015), because
    the plain ones cover too little for few values.
    """
    count = len(lowest)
    if np.logical_or(lowest, highest).sum() < FEWEST_SEEDS:  # zeros, as of two unsolved trials
        return math.nan, math.nan
    tail = stats.norm.cdf(math.sqrt(count / (count - 1)) * stats.t.ppf(ALPHA / 2, count - 1))
    means = resampled(np.unique([lowest, highest], axis=0), np.mean, seed=0)
    return float(np.quantile(means, tail, axis=1).min()), float(
        np.quantile(means, 1 - tail, axis=1).max()
    )


class Ranking(NamedTuple):
    mean_ranks: Array
    p_value: float  # Friedman's; NaN for fewer than three methods or two problems
    critical_difference: float  # Nemenyi's


def rank_methods(scores: Array) -> Ranking:
    """`scores` are (problems, methods), and lower is better."""
    problems, methods = scores.shape
    ranks, p_value = stats.rankdata(scores, axis=1), math.nan
    if problems > 1 and methods > 2:
        p_value = stats.friedmanchisquare(*scores.T).pvalue if np.ptp(ranks) else 1.0
    spread = math.sqrt(methods * (methods + 1) / (12 * problems))
    critical = spread * stats.studentized_range.ppf(CONFIDENCE, max(methods, 2), np.inf)
    return Ranking(ranks.mean(axis=0), float(p_value), float(critical))
