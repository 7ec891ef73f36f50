"""The samplers by name, and those that users bring."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from alsr.active import diversity, samplers, uncertainty
from alsr.active.auto import auto
from alsr.active.optimise import by_evolution, from_centre
from alsr.active.proposals import Proposal, Sampler, Situation
from alsr.active.samplers import MostUncertain
from alsr.errors import UserError, nearest
from alsr.plugins import load_function
from alsr.protocols import Array

# name: (sampler, revision). Raise a revision with any change that alters the chosen points.
SAMPLERS: dict[str, tuple[Sampler, int]] = {
    "auto": (auto, 1),
    "std-mean": (MostUncertain(uncertainty.std_over_mean, from_centre), 1),
    "trimstd-trimmean": (MostUncertain(uncertainty.trimmed_std_over_trimmed_mean, from_centre), 1),
    "std-trimmean": (MostUncertain(uncertainty.std_over_trimmed_mean, from_centre), 1),
    "std": (MostUncertain(uncertainty.std, from_centre), 1),
    "entropy": (MostUncertain(uncertainty.entropy, from_centre), 1),
    "entropy-de": (MostUncertain(uncertainty.entropy, by_evolution), 1),
    "uniform": (samplers.uniform, 1),
    "normal": (samplers.normal, 1),
    "distance": (diversity.distance, 1),
    "correlation": (diversity.correlation, 1),
    "pareto": (diversity.Pareto(), 1),
    "sobol": (diversity.sobol, 1),
}
DEFAULT_SAMPLER = "auto"
UNCERTAINTY_SAMPLER = "entropy-de"  # the one into which a user's own uncertainty goes


def describe_sampler(name: str, ensemble: str = "clusters") -> dict[str, Any]:
    """The sampler's part of a setup. It holds only what can change this sampler's points."""
    if name not in SAMPLERS:
        raise UserError(f"unknown sampler {name!r}. {nearest(name, SAMPLERS)}")
    sampler, revision = SAMPLERS[name]
    settings = {"ensemble": ensemble} if hasattr(sampler, "ensemble") else {}
    return {"name": name, "revision": revision, "settings": settings}


def check_inputs(name: str, inputs: int) -> None:
    if name == "correlation" and inputs < diversity.FEWEST_CORRELATED_INPUTS:
        raise UserError(f"`correlation` needs three or more inputs, not {inputs}. Use `distance`.")


def make_sampler(description: Mapping[str, Any], sources: Mapping[str, str]) -> Sampler:
    """`sources` says where a user's `sampler` or `uncertainty` function is."""
    if "sampler" in sources:
        return users_sampler(load_function(sources["sampler"]))
    sampler: Any = SAMPLERS[description["name"]][0]
    if description["settings"]:
        sampler = dataclasses.replace(sampler, **description["settings"])
    if "uncertainty" in sources:
        return with_uncertainty(sampler, load_function(sources["uncertainty"]))
    return sampler


def users_sampler(choose: Callable[[np.random.Generator, Situation], Any]) -> Sampler:
    def sampler(rng: np.random.Generator, situation: Situation) -> Proposal:
        point = np.asarray(choose(rng, situation), float)
        if point.shape != (len(situation.space),) or not np.isfinite(point).all():
            raise UserError(
                f"a sampler must return {len(situation.space)} finite numbers, not {point}."
            )
        return Proposal(point, "user")

    return sampler


def with_uncertainty(sampler: Sampler, metric: uncertainty.Metric) -> Sampler:
    if not isinstance(sampler, MostUncertain):
        raise UserError(f"this sampler measures no uncertainty. Use {UNCERTAINTY_SAMPLER!r}.")

    def checked(predictions: Array) -> Array:
        values = np.asarray(metric(predictions), float)
        if values.shape != predictions.shape[1:]:
            raise UserError("an uncertainty function must map (models, points) to (points,).")
        return values

    return dataclasses.replace(sampler, metric=checked)
