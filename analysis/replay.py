"""Rebuild the models of a stored round, by running its searches again on the stored answers."""

from collections.abc import Callable
from functools import partial

import numpy as np

from alsr.active import auto, uncertainty
from alsr.active.domain import Domain
from alsr.active.loop import Loop
from alsr.active.methods import SAMPLERS
from alsr.active.samplers import MostUncertain, choose_ensemble
from alsr.errors import UserError
from alsr.gp.islands import IslandThreads
from alsr.learners import LEARNERS, make_learner
from alsr.manifest import Cell
from alsr.protocols import STARTING_POINTS, Array
from alsr.space import Space
from alsr.store.record import Record
from alsr.streams import Seed

_EQUATIONS: dict[uncertainty.Metric, str] = {
    uncertainty.std_over_mean: "std / mean (Eq. 1)",
    uncertainty.trimmed_std_over_trimmed_mean: "trimmed std / trimmed mean (Eq. 2)",
    uncertainty.std_over_trimmed_mean: "std / trimmed mean (Eq. 3)",
    uncertainty.std: "std (Eq. 4)",
    uncertainty.entropy: "entropy (Eq. 5)",
}
_IN_THE_PAPERS_FIGURES = (uncertainty.std_over_trimmed_mean, uncertainty.std)


def has_surface(cell: Cell) -> bool:
    """Users' own functions are never run from a results folder."""
    described = cell.setup["sampler"]
    sampler, _ = SAMPLERS.get(described["name"], (None, 0))
    measures = sampler is auto.auto or isinstance(sampler, MostUncertain)
    return measures and "uncertainty" not in described


def replay(cell: Cell, record: Record, points: int) -> Loop:
    """The loop as it stood after the search on so many points. No oracle is asked."""
    setup, space = cell.setup, Space.of(cell.setup["problem"])
    entry = LEARNERS.get(setup["learner"]["name"])
    if entry is None or entry.revision != setup["learner"]["revision"]:
        raise UserError("the learner has changed since this trial ran. Run the campaign again.")
    loop = Loop(
        Domain(space),
        make_learner(setup["learner"], space.names),
        SAMPLERS[setup["sampler"]["name"]][0],
        Seed.of_trial(setup["problem"], record.seed),
    )
    for played in record.rounds[: points - STARTING_POINTS + 1]:
        new = record.queries[len(loop.asked) : played.points]
        loop.tell(np.array([q.point for q in new]), np.array([q.response for q in new]))
        loop.learn(IslandThreads())
        if not loop.models or loop.models.formula(loop.models.best, space.names) != played.formula:
            raise UserError(
                "the search does not repeat the stored one here. "
                "Draw it on the type of CPU, and with the libraries, that ran the trial."
            )
    return loop


def measures(cell: Cell, loop: Loop) -> dict[str, Callable[[Array], Array]]:
    """By title: the uncertainty that chose the next point, then those that the paper draws."""
    rng, situation = loop.situation(loop.asked)
    if not isinstance(loop.sampler, MostUncertain):
        return {"disagreement": partial(auto.disagreement, situation)}
    members = choose_ensemble(rng, situation, cell.setup["sampler"]["settings"]["ensemble"])

    def measure(metric: uncertainty.Metric, X: Array) -> Array:
        return uncertainty.measure(metric, members.predict(X))

    metrics = (loop.sampler.metric, *_IN_THE_PAPERS_FIGURES)
    return {_EQUATIONS[metric]: partial(measure, metric) for metric in metrics}
