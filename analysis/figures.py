"""Figures of a whole campaign. Each function gives a Matplotlib figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from alsr_analysis import baselines as against
from alsr_analysis import courses, drawing, tables
from alsr_analysis.drawing import label, new_figure, tidy
from alsr_analysis.results import Results
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from alsr.accuracy import EXACT
from alsr.protocols import STARTING_POINTS

ERROR_RANGE = (1e-17, 1e3)
MOST_NAMED_PROBLEMS, MOST_PANELS = 150, 3
ROW_INCHES = 0.3


def _styles(results: Results, baselines: Sequence[str]) -> dict[str, dict[str, Any]]:
    return drawing.styles(results.methods["method"].tolist(), results.baselines(baselines))


def plot_solved(results: Results, baselines: Sequence[str] = ()) -> Figure:
    """The share of paired trials solved within so many points, each problem weighing the same."""
    figure, styles, handles = new_figure(8, 4.2), _styles(results, baselines), {}
    axes, caps = tidy(figure.subplots()), results.methods.set_index("method")["max_points"]
    most = min(caps.max(), max(2 * results.trials["points"].max(), 10))
    for method, cap in caps.items():
        points = np.arange(STARTING_POINTS, min(cap, most) + 1)
        shares = [
            np.sort(needs).searchsorted(points, "right") / len(needs)
            for paired in results.paired.values()
            if method in paired.methods and len(needs := paired.worst[paired.methods.index(method)])
        ]
        if shares:
            style: Any = styles[method] | {"marker": "o" if len(points) == 1 else ""}
            (handles[method],) = axes.step(points, np.mean(shares, axis=0), where="post", **style)
    drawing.log_x(axes, 0.95 * STARTING_POINTS, 1.05 * most)
    axes.set(xlabel="points", ylabel="trials solved", ylim=(-0.02, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    drawing.legend(figure, handles)
    return figure


def plot_errors(results: Results, baselines: Sequence[str] = ()) -> Figure:
    """The median validation error after so many points; with few methods, its quartiles too."""
    curves, styles, handles = courses.error_curves(results), _styles(results, baselines), {}
    figure = new_figure(8, 4.2)
    axes = tidy(figure.subplots())
    for method, curve in curves.groupby("method", sort=False):
        lower, median, upper = curve[["lower", "median", "upper"]].clip(*ERROR_RANGE).to_numpy().T
        style: Any = styles[method] | {"marker": "o" if len(curve) == 1 else ""}
        (handles[method],) = axes.plot(curve["points"], median, **style)
        if len(styles) <= 3:
            axes.fill_between(curve["points"], lower, upper, color=style["color"], alpha=0.12, lw=0)
    axes.axhline(EXACT, color="#999999", linewidth=0.8)
    axes.annotate("exact", (0.01, EXACT), xycoords=("axes fraction", "data"), va="bottom")
    drawing.log_x(axes, 0.95 * STARTING_POINTS, 1.05 * max([*curves["points"], 5]))
    axes.set(xlabel="points", ylabel="mean squared error over variance", yscale="log")
    drawing.legend(figure, handles)
    return figure


def plot_savings(
    results: Results, baselines: Sequence[str] = (), comparisons: pd.DataFrame | None = None
) -> Figure:
    """The mean points saved on each problem, with a panel for each baseline."""
    table = against.comparisons(results, baselines) if comparisons is None else comparisons
    order = table.groupby("problem")["points_saved"].mean().sort_values().index
    panels, styles, handles = table["baseline"].unique(), _styles(results, baselines), {}
    shown = min(len(order), MOST_NAMED_PROBLEMS)
    figure = new_figure(9, 1.9 + shown * (ROW_INCHES if shown < 40 else 0.14))
    all_axes = figure.subplots(1, min(max(len(panels), 1), MOST_PANELS), squeeze=False)[0]
    for axes, baseline in zip(map(tidy, all_axes), panels, strict=False):
        for method, rows in table[table["baseline"] == baseline].groupby("method", sort=False):
            style: Any = styles[method] | {"linestyle": "", "markersize": 5 if shown < 40 else 3.5}
            for is_clear, part in rows.groupby(rows["verdict"] != "unclear"):
                fill = style["color"] if is_clear else "none"
                places = order.get_indexer(part["problem"])
                (line,) = axes.plot(part["points_saved"], places, markerfacecolor=fill, **style)
            handles[method] = line
        axes.axvline(0, color="black", linewidth=0.8)
        reach = 1.3 * max(table["points_saved"].abs().max(), 1)
        if reach > 30:
            axes.set_xscale("symlog", linthresh=10)
            axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlim=(-reach, reach), ylim=(-0.7, len(order) - 0.3), yticks=[])
        axes.set_xlabel(f"points saved against {label(baseline)}")
        axes.hlines(range(shown * (shown == len(order))), -reach, reach, "#eeeeee", zorder=0)
    if len(order) <= MOST_NAMED_PROBLEMS:
        all_axes[0].set_yticks(range(shown), map(label, order), fontsize=9 if shown < 40 else 7)
    drawing.legend(figure, handles, "outside upper center")
    return figure


def plot_ranks(results: Results, baselines: Sequence[str] = ()) -> Figure:
    """Mean ranks. Two methods differ, by Nemenyi's test, if their bars do not overlap."""
    table, styles = tables.ranks(results), _styles(results, baselines)
    figure = new_figure(8, 1 + ROW_INCHES * len(table))
    axes = tidy(figure.subplots())
    for place, row in enumerate(table.itertuples()):
        colour = styles[row.method]["color"]
        axes.errorbar(row.mean_rank, place, xerr=row.critical_difference / 2, fmt="o", color=colour)
    axes.set_yticks(range(len(table)), map(label, table["method"]))
    axes.set(xlabel="mean rank (1 is best)", ylim=(len(table) - 0.4, -0.6))
    axes.set_xlim(0.8, max(len(table), 1) + 0.2)
    return figure


def plot_borders(
    results: Results, baselines: Sequence[str] = (), choices: pd.DataFrame | None = None
) -> Figure:
    """The share of each method's chosen points that lie on the border of the box."""
    table = courses.choices(results) if choices is None else choices
    figure, styles = new_figure(8, 1.3 + ROW_INCHES * len(table)), _styles(results, baselines)
    axes, places = tidy(figure.subplots()), range(len(table))
    axes.barh(places, table["border"], color=[styles[m]["color"] for m in table["method"]])
    (chance,) = axes.plot(table["by_chance"], places, "D", color="white", mec="black", ms=5)
    axes.set_yticks(places, map(label, table["method"]))
    axes.set(xlabel="chosen points on the border", xlim=(0, 1), ylim=(len(table) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    drawing.legend(figure, {"expected of uniform draws": chance}, "outside upper center")
    return figure
