"""Find dx/dt for each state variable of sampled trajectories, and check it by integration."""

import contextlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from alsr.accuracy import root_mean_square
from alsr.errors import UserError
from alsr.lab.derivative import FEWEST_SAMPLES, differentiate
from alsr.lab.fit import Error, fit_rows
from alsr.lab.model import Model
from alsr.lab.search import Search
from alsr.programs.evaluate import Batch
from alsr.protocols import Array, Rows

FITTED_SAMPLES = 400
# The errors of numerical slopes have a shape of their own, which a larger formula would fit.
WORTHWHILE_GAIN = 1.3
NEGLIGIBLE = 2e-3  # of the slopes' deviation
STRETCHES, STRETCH_SHARE = 10, 0.1  # of a trajectory; short, so that chaos does not decide
CALLS_PER_STRETCH = 20_000
GOOD_INTEGRATION = 0.1


class Trajectory(NamedTuple):
    t: Array  # rising
    states: Array  # (samples, variables)


@dataclass(frozen=True)
class Dynamics:
    models: list[Model]
    slope_errors: list[Error]
    integration_error: float  # root mean square, as a share of each variable's deviation
    integrated: list[list[Trajectory]]  # for each trajectory, its stretches

    @property
    def statement(self) -> str:
        if self.integration_error == math.inf:
            return "The equations could not be integrated, so they are not to be trusted."
        close = self.integration_error < GOOD_INTEGRATION
        return (
            f"Integrated over tenths of the data, the equations stray by "
            f"{self.integration_error:.2g} of its spread, "
            f"so they {'reproduce it' if close else 'are not to be trusted'}."
        )


def split_trajectories(t: Array, states: Array, labels: Array | None) -> list[Trajectory]:
    """By label, or else wherever the time steps back."""
    if labels is None and (np.diff(t) < 0).all():
        t, states = t[::-1], states[::-1]
    if labels is None:
        labels = np.cumsum(np.append(0, np.diff(t) < 0))
    order = np.lexsort((t, labels))
    trajectories = []
    for rows in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        if len(rows) < FEWEST_SAMPLES or (np.diff(t[rows]) == 0).any():
            raise UserError(
                f"each trajectory needs {FEWEST_SAMPLES} or more rows at rising times. Sort the "
                "rows, or name the column that tells trajectories apart with --trajectory."
            )
        trajectories.append(Trajectory(t[rows], states[rows]))
    return trajectories


def fit_dynamics(
    search: Search, trajectories: Sequence[Trajectory], templates: Sequence[Model], seconds: float
) -> Dynamics:
    samples = sum(len(each.t) for each in trajectories)
    parts = [
        differentiate(*each, math.ceil(FITTED_SAMPLES * len(each.t) / samples))
        for each in trajectories
    ]
    states, slopes, doubts = map(np.vstack, zip(*parts, strict=True))
    models, errors = [], []
    for column, template in enumerate(templates):
        rows = Rows(
            states, slopes[:, column], tolerance=_tolerance(slopes[:, column], doubts[:, column])
        )
        fit = fit_rows(search, rows, template, seconds / len(templates), validate=False)
        model, error = next(
            (model, error)
            for model, error in fit.front
            if error.rmse <= WORTHWHILE_GAIN * fit.training.rmse
        )
        models.append(replace(template, formula=model.formula))
        errors.append(error)
    return Dynamics(models, errors, *_check(models, trajectories))


def _tolerance(slopes: Array, doubts: Array) -> float:
    """The error at which to stop: generous on clean data, where that hides next to nothing."""
    doubt = root_mean_square(doubts)
    return max(doubt / 2, min(10 * doubt, NEGLIGIBLE * float(slopes.std())))


def _check(
    models: Sequence[Model], trajectories: Sequence[Trajectory]
) -> tuple[float, list[list[Trajectory]]]:
    spread = np.vstack([each.states for each in trajectories]).std(axis=0)
    batch, misses, integrated = Batch([model.program for model in models]), [], []
    stretches = max(STRETCHES // len(trajectories), 1)
    for t, states in trajectories:
        length = max(round(STRETCH_SHARE * len(t)), FEWEST_SAMPLES // 2)
        found = []
        for start in np.linspace(0, len(t) - 1 - length, stretches).astype(int):
            rows = slice(start, start + length + 1)
            found.append(Trajectory(t[rows], _integrate(batch, t[rows], states[start], spread)))
            misses.append((found[-1].states - states[rows]) / spread)
        integrated.append(found)
    return root_mean_square(np.vstack(misses).ravel()), integrated


def _integrate(batch: Batch, t: Array, start: Array, spread: Array) -> Array:
    """NaN where the equations blow up or are too stiff to follow."""
    from scipy.integrate import solve_ivp  # noqa: PLC0415 - slow to import

    calls = itertools.count()

    def slopes(_: float, state: Array) -> Array:
        values = batch(state[None])[:, 0]
        if next(calls) > CALLS_PER_STRETCH or not np.isfinite(values).all():
            raise OverflowError
        return values

    states = np.full((len(t), len(start)), np.nan)
    with contextlib.suppress(OverflowError), np.errstate(all="ignore"):
        result = solve_ivp(slopes, t[[0, -1]], start, "LSODA", t, rtol=1e-8, atol=1e-10 * spread)
        states[: len(result.t)] = np.transpose(result.y)
    return states
