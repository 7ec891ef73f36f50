"""The uncertainty over the box in one stored round: the paper's Figures 1 and 2."""

from typing import Any, NamedTuple

import numpy as np
from alsr_analysis import drawing
from alsr_analysis.replay import has_surface, measures, replay
from alsr_analysis.results import Results
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from alsr.errors import UserError
from alsr.protocols import STARTING_POINTS, Array
from alsr.space import Space
from alsr.store.record import Record

GRID = 120
USUAL_POINTS = 10  # the ensemble is full from here on
MOST_REPLAY_SECONDS = 4.0


class StoredRound(NamedTuple):
    problem: str
    method: str
    seed: int
    points: int  # those known when the next was chosen


def usual_round(results: Results) -> StoredRound | None:
    """An early round that chose by uncertainty, of a problem with two inputs if there is one."""
    trials = results.trials[results.trials["points"] > STARTING_POINTS]
    firsts = trials.loc[trials.groupby(["problem", "method"])["points"].idxmax()]
    variables = results.problems.set_index("problem")["variables"]
    candidates = sorted(
        (row for row in firsts.itertuples() if has_surface(results.cells[row.problem, row.method])),
        key=lambda row: (abs(variables[row.problem] - 2), -min(row.points, USUAL_POINTS + 1)),
    )
    for row in candidates[:20]:
        rounds = results.record(row.problem, row.method, row.seed)[1].rounds
        spent = np.cumsum([played.cpu_seconds for played in rounds])
        usable = [
            before.points
            for before, after, seconds in zip(rounds, rounds[1:], spent, strict=False)
            if before.points <= USUAL_POINTS
            and seconds <= MOST_REPLAY_SECONDS
            and np.isfinite(after.uncertainty)
        ]
        if usable:
            return StoredRound(row.problem, row.method, int(row.seed), usable[-1])
    return None


def plot_surface(results: Results, problem: str, method: str, seed: int, points: int) -> Figure:
    """The uncertainty after `points` points, with those and the next one that was chosen.

    Of more than two inputs, the first two vary and the rest stay at the chosen point.
    """
    cell, record = results.record(problem, method, seed)
    if not has_surface(cell):
        raise UserError(f"{method!r} measures no built-in uncertainty. Choose another method.")
    _check_points(record, points)
    loop, space = replay(cell, record, points), Space.of(cell.setup["problem"])
    chosen, shown = np.array(record.queries[points].point), min(len(space), 2)
    steps = np.meshgrid(*[np.linspace(0, 1, GRID)] * shown)
    unit = np.tile(space.to_unit(chosen), (GRID**shown, 1))
    unit[:, :shown] = np.reshape(steps, (shown, -1)).T
    X, panels = space.from_unit(unit), measures(cell, loop)

    figure = drawing.new_figure(max(4.1 * len(panels), 6), 4.1)
    all_axes = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (title, measure) in zip(all_axes, panels.items(), strict=True):
        values = np.ma.masked_invalid(measure(X))
        handles = (_draw_map if shown == 2 else _draw_line)(axes, X, values, loop.asked, chosen)
        for variable, name in zip(space.variables, "xy", strict=False):
            scale = "log" if variable.log else "linear"
            axes.set(**{f"{name}label": variable.name, f"{name}scale": scale})
        axes.set_title(title, fontsize=10)
    figure.suptitle(f"{drawing.label(problem)}, {drawing.label(method)}, seed {seed}")
    names = [f"the {points} points so far", "the point chosen next"]
    drawing.legend(figure, dict(zip(names, handles, strict=True)), "outside lower center")
    return figure


def _check_points(record: Record, points: int) -> None:
    last = record.rounds[-1].points - 1 if record.rounds else 0
    if last < STARTING_POINTS:
        raise UserError("this trial chose no point. Choose another.")
    if not STARTING_POINTS <= points <= last:
        raise UserError(f"give a number of points from {STARTING_POINTS} to {last} for this trial.")


def _draw_map(axes: Axes, X: Array, values: Array, asked: Array, chosen: Array) -> list[object]:
    x, y, z = (each.reshape(GRID, GRID) for each in (X[:, 0], X[:, 1], values))
    # A pole would otherwise take the whole range of colours.
    finite = np.ma.compressed(values)
    low, high = np.quantile(finite, [0.01, 0.99]) if len(finite) else (0, 1)
    mesh = axes.pcolormesh(
        x, y, z, shading="gouraud", cmap="RdYlBu_r", vmin=low, vmax=high, rasterized=True
    )
    axes.figure.colorbar(mesh, extend="both")
    on_top: Any = {"clip_on": False, "zorder": 3}
    return [
        axes.scatter(asked[:, 0], asked[:, 1], 24, "black", edgecolors="white", **on_top),
        axes.scatter(chosen[0], chosen[1], 220, "white", marker="*", edgecolors="black", **on_top),
    ]


def _draw_line(axes: Axes, X: Array, values: Array, asked: Array, chosen: Array) -> list[object]:
    drawing.tidy(axes).plot(X[:, 0], values)
    known = [axes.axvline(x, color="#888888", linewidth=0.7) for x in asked[:, 0]]
    return [known[0], axes.axvline(chosen[0], color="#D55E00", linestyle="--")]
