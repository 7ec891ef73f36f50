"""The samplers by name."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from alsr.active import samplers, uncertainty
from alsr.active.optimise import by_evolution, from_centre
from alsr.active.proposals import Sampler
from alsr.active.samplers import MostUncertain
from alsr.errors import UserError, nearest

# name: (sampler, revision). Raise a revision with any change that alters the chosen points.
SAMPLERS: dict[str, tuple[Sampler, int]] = {
    "std-mean": (MostUncertain(uncertainty.std_over_mean, from_centre), 1),
    "trimstd-trimmean": (MostUncertain(uncertainty.trimmed_std_over_trimmed_mean, from_centre), 1),
    "std-trimmean": (MostUncertain(uncertainty.std_over_trimmed_mean, from_centre), 1),
    "std": (MostUncertain(uncertainty.std, from_centre), 1),
    "entropy": (MostUncertain(uncertainty.entropy, from_centre), 1),
    "entropy-de": (MostUncertain(uncertainty.entropy, by_evolution), 1),
    "uniform": (samplers.uniform, 1),
    "normal": (samplers.normal, 1),
}


def describe_sampler(name: str, ensemble: str = "clusters") -> dict[str, Any]:
    """The sampler's part of a setup. It holds only what can change this sampler's points."""
    if name not in SAMPLERS:
        raise UserError(f"unknown sampler {name!r}. {nearest(name, SAMPLERS)}")
    sampler, revision = SAMPLERS[name]
    settings = {"ensemble": ensemble} if isinstance(sampler, MostUncertain) else {}
    return {"name": name, "revision": revision, "settings": settings}


def make_sampler(description: Mapping[str, Any]) -> Sampler:
    sampler, _ = SAMPLERS[description["name"]]
    if isinstance(sampler, MostUncertain):
        return dataclasses.replace(sampler, **description["settings"])
    return sampler
