"""Pictures of a fit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from alsr.atomic import replacing
from alsr.excerpts import shortened
from alsr.lab.dynamics import Dynamics, Trajectory
from alsr.lab.fit import Fit
from alsr.lab.model import Model
from alsr.protocols import Array, Rows

MOST_DOTS = 3000
TITLE_CHARACTERS = 110


def _spans_decades(values: Array) -> bool:
    return bool(values.min() > 0 and values.max() > 1000 * values.min())


def _title(model: Model) -> str:
    return shortened(f"{model.target} = {model.rounded()}", TITLE_CHARACTERS)


def plot_fit(fit: Fit, rows: Rows, path: Path) -> None:
    model = fit.model
    X, y, weights, _ = rows.take(np.random.default_rng(0).permutation(len(rows.y))[:MOST_DOTS])
    predictions, bars = model.predict(X), None if weights is None else 1 / weights
    dots = {"fmt": "o", "markersize": 5 if len(y) < 200 else 2, "alpha": 0.7, "elinewidth": 0.7}
    figure = Figure(figsize=(12, 4), layout="constrained")
    match, residuals, front = figure.subplots(1, 3)
    x_name = model.columns[model.used[0]] if len(model.used) == 1 else f"predicted {model.target}"
    title = figure.suptitle(_title(model))
    match.set(title="Fit", xlabel=x_name, ylabel=f"measured {model.target}")
    residuals.set(
        title="Residuals", xlabel=f"predicted {model.target}", ylabel="measured - predicted"
    )
    for label in (title, match.xaxis.label, match.yaxis.label, residuals.xaxis.label):
        label.set_parse_math(False)  # a column's name may hold $
    x = X[:, model.used[0]] if len(model.used) == 1 else predictions
    line = (np.geomspace if _spans_decades(x) else np.linspace)(np.nanmin(x), np.nanmax(x), 400)
    match.plot(line, model.to_numpy()(line) if len(model.used) == 1 else line, color="C1")
    match.errorbar(x, y, bars, **dots)
    residuals.axhline(0, color="C1")
    residuals.errorbar(predictions, y - predictions, bars, **dots)
    for set_scale, values in (
        (match.set_xscale, x),
        (match.set_yscale, y),
        (residuals.set_xscale, predictions),
    ):
        set_scale("log" if _spans_decades(values) else "linear")

    floor = 1e-17 * (np.abs(y).max() or 1)
    sizes, errors = [m.size for m, _ in fit.front], [max(e.rmse, floor) for _, e in fit.front]
    front.step(sizes, errors, "o-", where="post")
    front.plot(
        model.size, max(fit.training.rmse, floor), "*", color="C1", markersize=16, label="chosen"
    )
    front.set(
        title="Accuracy against size", xlabel="size", ylabel="root mean square error", yscale="log"
    )
    front.legend()
    _save(figure, path)


def plot_dynamics(
    dynamics: Dynamics, trajectories: Sequence[Trajectory], time: str, path: Path
) -> None:
    models = dynamics.models
    figure = Figure(figsize=(10, 0.5 + 2 * len(models)), layout="constrained")
    panels = figure.subplots(len(models), sharex=True, squeeze=False)[:, 0]
    for column, (axes, model) in enumerate(zip(panels, models, strict=True)):
        for (t, states), stretches in zip(trajectories, dynamics.integrated, strict=True):
            step = -(-len(t) // MOST_DOTS)
            axes.plot(
                t[::step], states[::step, column], ".", color="C0", markersize=3, label="measured"
            )
            for stretch in stretches:
                axes.plot(
                    stretch.t,
                    stretch.states[:, column],
                    color="C1",
                    linewidth=1,
                    label="integrated",
                )
        axes.set_title(_title(model), parse_math=False)
        axes.set_ylabel(model.columns[column], parse_math=False)
    panels[-1].set_xlabel(time, parse_math=False)
    figure.legend(handles=panels[0].lines[:2], loc="outside lower right", ncols=2)
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as descriptor, open(descriptor, "wb", closefd=False) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=100)
