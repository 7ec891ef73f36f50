"""The learners. Naming one and checking its settings loads no kernel."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from alsr.errors import UserError, located, nearest
from alsr.learners.settings import StackGPSettings
from alsr.protocols import Learner
from alsr.validation import Schema, validate


@dataclass(frozen=True)
class _Entry:
    module: str
    factory: str
    settings: type[Schema]
    revision: int  # raise it with any change that alters the learner's results


LEARNERS = {
    "stackgp": _Entry("alsr.learners.stackgp", "StackGP", StackGPSettings, revision=1),
}
DEFAULT_LEARNER = "stackgp"


def describe_learner(
    name: str, settings: Mapping[str, Any], misplaced: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The learner's part of a setup, with every default filled in."""
    if name not in LEARNERS:
        raise UserError(f"unknown learner {name!r}. {nearest(name, LEARNERS)}", ("learner",))
    with located("settings"):
        resolved = validate(LEARNERS[name].settings, settings, misplaced)
    return {"name": name, "revision": LEARNERS[name].revision, "settings": resolved.model_dump()}


def make_learner(description: Mapping[str, Any]) -> Learner:
    entry = LEARNERS[description["name"]]
    factory = getattr(importlib.import_module(entry.module), entry.factory)
    return factory(entry.settings(**description["settings"]))
