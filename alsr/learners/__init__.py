"""The learners. Naming one and checking its settings loads no kernel."""

import functools
import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from alsr.errors import UserError, located, nearest
from alsr.gp.islands import IslandThreads
from alsr.learners.settings import HybridSettings, SharedSettings, StackGPSettings
from alsr.learners.tree_settings import (
    MOST_ROWS,
    BGPSettings,
    EFSSettings,
    GPFunctionSettings,
    MRGPSettings,
)
from alsr.programs.parse import parse
from alsr.protocols import Learner, Models, Rows
from alsr.validation import validate


@dataclass(frozen=True)
class _Entry:
    module: str
    factory: str
    settings: type[SharedSettings]
    revision: int  # raise it with any change that alters the learner's results
    most_rows: int = MOST_ROWS  # that `fit` gives it
    only_classifies: bool = False
    settles_early: bool = False  # whether, on few rows, part of a round finds what a whole one does


LEARNERS = {
    "hybrid": _Entry(
        "hybrid", "Hybrid", HybridSettings, revision=3, most_rows=8192, settles_early=True
    ),
    "stackgp": _Entry("stackgp", "StackGP", StackGPSettings, revision=2, most_rows=1000),
    "mrgp": _Entry("mrgp", "MRGP", MRGPSettings, revision=1),
    "efs": _Entry("efs", "EFS", EFSSettings, revision=2),
    "bgp": _Entry("bgp", "BGP", BGPSettings, revision=1),
    "gp-function": _Entry(
        "gp_function", "GPFunction", GPFunctionSettings, revision=1, only_classifies=True
    ),
}
DEFAULT_LEARNER = "hybrid"


def describe_learner(
    name: str, settings: Mapping[str, Any], misplaced: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The learner's part of a setup, with every default filled in."""
    if name not in LEARNERS:
        raise UserError(f"unknown learner {name!r}. {nearest(name, LEARNERS)}", ("learner",))
    of_others = {
        key: f"It is a setting of the learner {other!r}, not of {name!r}: choose that, or drop it."
        for key in settings
        for other, entry in reversed(LEARNERS.items())
        if key in entry.settings.model_fields
    }
    with located("settings"):
        resolved = validate(LEARNERS[name].settings, settings, {**(misplaced or {}), **of_others})
    return {"name": name, "revision": LEARNERS[name].revision, "settings": resolved.model_dump()}


def make_learner(description: Mapping[str, Any], names: Sequence[str]) -> Learner:
    """`names` are the variables', which starting formulas refer to."""
    entry = LEARNERS[description["name"]]
    factory = getattr(importlib.import_module(f"alsr.learners.{entry.module}"), entry.factory)
    settings = entry.settings(**description["settings"])
    with located("formulas"):
        return factory(settings, [parse(formula, names) for formula in settings.formulas])


def toy_rows(count: int, variables: int) -> Rows:
    """Rows that no formula fits, so that a search on them runs every part of a learner."""
    X = np.random.default_rng(0).uniform(1, 2, (count, variables))
    return Rows(X, np.round(X.prod(axis=1) + np.cos(1e6 * X[:, 0]) / 10, 4))


@functools.cache
def warm_up(name: str) -> Models:
    """Compile or load a learner's kernels, so that no clock counts it."""
    learner, rows = (
        make_learner({"name": name, "settings": {"generations": 1}}, []),
        toy_rows(12, 3),
    )
    if LEARNERS[name].only_classifies:
        rows = Rows(rows.X, np.sign(rows.y - np.median(rows.y)))
    memory, _ = learner.search(None, rows, np.random.default_rng, IslandThreads())
    models = learner.models(memory, rows)
    models.formula(models.best, "abc")
    return models
