"""Tables of what happens within trials, from their rounds and queries, on the paired seeds."""

from typing import Any

import numpy as np
import pandas as pd
from alsr_analysis.results import Results

from alsr.protocols import STARTING_POINTS, Array
from alsr.space import Space
from alsr.store.layout import starts_of

BORDER = 0.01  # of a variable's range
CURVE_POINTS = 60


def _played(results: Results) -> pd.DataFrame:
    trials = results.trials
    return trials[trials["paired"] & (trials["points"] >= STARTING_POINTS)]


def error_curves(results: Results) -> pd.DataFrame:
    """Quartiles of the validation error after so many points. An ended trial keeps its last."""
    trials = _played(results)
    most = max(trials["points"].to_numpy().max(initial=0), STARTING_POINTS)
    points = np.unique(np.geomspace(STARTING_POINTS, most, CURVE_POINTS).round().astype(int))
    errors = np.full((len(results.trials), len(points)), np.nan)
    for own, table, lengths in results.runs("rounds", {"validation_error": float}, trials):
        played = lengths > 0
        rounds = np.minimum(points - STARTING_POINTS, lengths[played, None] - 1)
        rows = starts_of(lengths)[played, None] + rounds
        errors[own.index[played]] = table["validation_error"][rows]
    curves = []
    for method, cap in results.methods[["method", "max_points"]].to_numpy():
        own_errors = errors[(results.trials["method"] == method) & ~np.isnan(errors).all(axis=1)]
        if len(own_errors):
            # No interpolation, which would turn an infinite error into NaN.
            quartiles = np.nanquantile(own_errors, [0.25, 0.5, 0.75], axis=0, method="lower")
            rows_ = zip(points, *quartiles, strict=True)
            curves += [(method, *row) for row in rows_ if row[0] <= cap]
    return pd.DataFrame(curves, columns=["method", "points", "lower", "median", "upper"])


def choices(results: Results) -> pd.DataFrame:
    """Of the points that each method chose, the shares on the border and drawn as a fallback.

    A point is on the border if any coordinate is within 1% of an end of its range. `by_chance` is
    that share for uniform draws. Shares are taken per problem, then averaged.
    """
    trials = _played(results)
    counts = pd.DataFrame(0.0, trials.index, ["chosen", "border", "by_chance", "fallback"])
    for own, table, lengths in results.runs("rounds", {"origin": "S10"}, trials):
        counts.loc[own.index, "fallback"] = _sums(table["origin"] == b"fallback", lengths)
    for problem, rows in trials.groupby("problem"):
        space = Space.of(results.cells[problem, rows["method"].iloc[0]].setup["problem"])
        for own, table, lengths in results.runs("inputs", {"value": float}, rows):
            unit = space.to_unit(table["value"].reshape(-1, len(space)))
            on_border: Any = (np.abs(unit - 0.5) >= 0.5 - BORDER).any(axis=1)
            asked = lengths // len(space)
            on_border[(starts_of(asked)[:, None] + np.arange(STARTING_POINTS)).ravel()] = False
            chosen = asked - STARTING_POINTS
            chance = 1 - (1 - 2 * BORDER) ** len(space)
            counts.loc[own.index, ["chosen", "border", "by_chance"]] = np.transpose(
                [chosen, _sums(on_border, asked), chance * chosen]
            )
    sums = counts.groupby([trials["method"], trials["problem"]]).sum()
    shares = sums.drop(columns="chosen").div(sums["chosen"], axis=0).groupby("method").mean()
    chosen_points = sums["chosen"].groupby("method").sum().astype(int)
    return pd.concat([chosen_points, shares], axis=1).dropna().reset_index()


def _sums(flags: Array, lengths: Array) -> Array:
    """How many flags are set in each run."""
    return np.diff(np.searchsorted(np.flatnonzero(flags), np.append(0, np.cumsum(lengths))))
