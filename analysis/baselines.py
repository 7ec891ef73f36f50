"""The tables that compare each method with each baseline, on paired seeds."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from alsr_analysis import statistics
from alsr_analysis.results import Paired, Results
from alsr_analysis.statistics import ALPHA, Differences

from alsr.protocols import Array

_EFFECTS = ["pairs", "ratio", "ratio_low", "ratio_high", "points_saved", "share_won", "p_value"]
_Pair = tuple[str, str, int, int]  # a method, a baseline, and their rows in a `Paired`


def _pairs(paired: Paired, baselines: Sequence[str]) -> Iterator[_Pair]:
    """Baselines meet each other once."""
    for number, baseline in enumerate(baselines):
        if baseline in paired.methods and paired.best.size:
            for row, method in enumerate(paired.methods):
                if method not in baselines[: number + 1]:
                    yield method, baseline, row, paired.methods.index(baseline)


def matches(results: Results, baselines: Sequence[str] = ()) -> pd.DataFrame:
    """The paper's Table 2: on how many problems a method's median matches or beats a baseline's.

    A problem is undecided if both medians are beyond the cap, or if trials that were cut short
    could turn it. `low` and `high` are a 95% bootstrap interval for the count, at this many seeds.
    """
    baselines = results.baselines(baselines)
    counts: dict[tuple[str, str], list[Array]] = {}
    for number, paired in enumerate(results.paired.values()):
        if not paired.best.size:
            continue
        # The least and the most that each trial may need. Resample 0 is the data itself.
        ends = np.stack([np.minimum(paired.best, paired.caps[:, None] + 1), paired.worst])
        lowest, highest = np.concatenate(
            [np.median(ends, axis=-1)[..., None], statistics.resampled(ends, np.median, number)], -1
        )
        for method, baseline, own, other in _pairs(paired, baselines):
            outcomes = np.array([highest[own] <= lowest[other], lowest[own] > highest[other]])
            counts.setdefault((method, baseline), []).append(outcomes)
    rows = []
    for (method, baseline), problems in counts.items():
        won, lost = np.sum(problems, axis=0)
        # Resampling adds noise to every median, which draws the counts towards half of the
        # problems. So only their spread is used, around the count itself.
        spread = np.quantile(won[1:] - won[1:].mean(), [ALPHA / 2, 1 - ALPHA / 2])
        low, high = np.clip(
            won[0] + [math.floor(spread[0]), math.ceil(spread[1])], 0, len(problems)
        )
        undecided = len(problems) - won[0] - lost[0]
        rows.append((method, baseline, won[0], low, high, lost[0], undecided, len(problems)))
    columns = ["matches_or_beats", "low", "high", "loses", "undecided", "problems"]
    return pd.DataFrame(rows, columns=["method", "baseline", *columns])


def _differences(
    results: Results, baselines: Sequence[str]
) -> Iterator[tuple[tuple[str, str, str], Differences, Array]]:
    """For each problem, method and baseline; also the points saved on each seed."""
    baselines = results.baselines(baselines)
    for problem, paired in results.paired.items():
        sides = list(zip(paired.best, paired.worst, strict=True))
        for method, baseline, own, other in _pairs(paired, baselines):
            cap = int(paired.caps[[own, other]].min())
            used, base_used = np.minimum(paired.worst[[own, other]], cap + 1)
            differences = Differences.of(sides[own], sides[other], cap)
            yield (problem, method, baseline), differences, base_used - used


def _effects(differences: Differences, saved: Array) -> tuple[float, ...]:
    plain = differences.plain
    low, high = np.exp(statistics.mean_interval(differences.lowest, differences.highest))
    won = np.mean((1 - np.sign(plain)) / 2)
    p_value = statistics.paired_p(differences)
    return len(plain), np.exp(plain.mean()), low, high, saved.mean(), won, p_value


def _with_verdicts(rows: list[tuple[object, ...]], keys: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=[*keys, *_EFFECTS])
    table["adjusted_p"] = statistics.adjusted(table["p_value"].to_numpy(float))
    direction = np.where(table["ratio"] < 1, "fewer", "more")
    return table.assign(verdict=np.where(table["adjusted_p"] < ALPHA, direction, "unclear"))


def comparisons(results: Results, baselines: Sequence[str] = ()) -> pd.DataFrame:
    """A row for each problem, method and baseline.

    `ratio` is the geometric mean of the method's points over the baseline's, and `share_won` the
    share of seeds on which it needs fewer, ties counting half. The table is one family of tests.
    """
    rows: list[tuple[object, ...]] = [
        (*key, *_effects(differences, saved))
        for key, differences, saved in _differences(results, baselines)
    ]
    return _with_verdicts(rows, ["problem", "method", "baseline"])


def overall(results: Results, baselines: Sequence[str] = ()) -> pd.DataFrame:
    """As `comparisons`, over the pairs of trials of all problems together."""
    found: dict[tuple[str, ...], list[Array]] = {}
    for key, differences, saved in _differences(results, baselines):
        found.setdefault(key[1:], []).append(np.array([*differences, saved]))
    rows: list[tuple[object, ...]] = []
    for pair, problems in found.items():
        *ends, saved = np.concatenate(problems, axis=1)
        rows.append((*pair, *_effects(Differences(*ends), saved)))
    return _with_verdicts(rows, ["method", "baseline"])
