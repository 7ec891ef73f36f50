"""A campaign file with a [fusion] table: its cells are the members of fused models."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, JsonValue

from alsr.campaign.cells import FUSION_REVISION
from alsr.campaign.schema import MAX_CELLS, Seeds, check_size, read_tables
from alsr.errors import UserError, located
from alsr.fusion import factors
from alsr.fusion.fuse import ALL
from alsr.learners import LEARNERS, describe_learner
from alsr.manifest import Cell, Manifest
from alsr.plugins import file_digest
from alsr.problems.real import describe_command
from alsr.tables.measurements import note_symbols, usable_inputs
from alsr.tables.table import read_in_parts
from alsr.validation import Name, Schema, validate

USUAL_KEPT = 10  # for regression
FLEXGP = {  # what members of this learner draw unless the campaign says otherwise
    "mrgp": {
        "operators": {"choose": ["W", "WX", "WY", "WZ", "WXY", "WXZ", "WYZ", "WXYZ"]},
        "norm": {"choose": [1, 2, "max"]},
        "choose": "accurate",  # the filter does the choosing, on the fusion rows
    }
}
_Share = Annotated[float, Field(gt=0, lt=1)]
_log = logging.getLogger(__name__)


class _Problem(Schema):
    name: Name
    data: str
    target: str | int
    task: Literal["regression", "classification"] = "regression"
    test: str | None = None
    ignore: list[str | int] = []
    decimal: Literal[".", ","] | None = None
    fusion_share: _Share = 0.2
    test_share: _Share = 0.2
    positive: str | int | None = None
    false_negative_weight: _Share | None = None


class _Method(Schema):
    name: Name
    learner: str | None = None
    command: str | list[str] | None = None
    model: str | None = None
    members: int = Field(10, ge=1, le=MAX_CELLS)
    seconds: float = Field(60.0, gt=0, le=1e8)
    rounds: int | None = Field(None, ge=1)
    rows: Any = None
    features: Any = 1.0
    positive_share: Any = None
    settings: dict[str, JsonValue] = {}


class _Filter(Schema):
    keep: int | None = Field(None, ge=1)


class _File(Schema):
    seeds: Seeds = [0]
    fusion: _Filter
    problem: list[dict[str, Any]] = Field(min_length=1)
    method: list[dict[str, Any]] = Field(min_length=1)


_MISPLACED = dict.fromkeys(_Method.model_fields, "With [fusion], it belongs in a [[method]] table.")


def resolve_fusion(document: Mapping[str, Any], folder: Path) -> Manifest:
    file = validate(_File, document, _MISPLACED)
    problems = read_tables("problem", file.problem, lambda table: validate(_Problem, table))
    methods = read_tables("method", file.method, lambda table: validate(_Method, table))
    seeds = list(dict.fromkeys(file.seeds))
    check_size(len(problems) * sum(method.members for method in methods.values()), len(seeds))
    cells = []
    for problem in problems.values():
        with located(f"problem {problem.name!r}"):
            definition, paths = _describe_table(problem, folder)
        keep = file.fusion.keep or (USUAL_KEPT if problem.task == "regression" else None)
        for method in methods.values():
            with located(f"method {method.name!r}"):
                setup, sources = _describe_method(method, problem.task, folder)
            setup |= {"problem": definition, "false_negative_weight": problem.false_negative_weight}
            sources |= {**paths, "method": method.name, "keep": keep}
            cells += [
                Cell(problem.name, f"{method.name} {n}", setup | {"member": n}, 0, None, sources)
                for n in range(1, method.members + 1)
            ]
    return Manifest(cells, seeds)


def _describe_table(problem: _Problem, folder: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """The problem's part of a setup, and where its files are."""
    of_classes = problem.model_fields_set & {"positive", "false_negative_weight"}
    if of_classes and problem.task == "regression":
        raise UserError('classes and their costs need task = "classification". Add it.')
    if problem.test is not None and "test_share" in problem.model_fields_set:
        raise UserError("give either a `test` file or a `test_share`.")
    test_share = 0.0 if problem.test else problem.test_share
    if problem.fusion_share + test_share >= 1:
        raise UserError("the fusion and test shares leave no rows to train on. Lower them.")
    given = {"data": problem.data, "test": problem.test}
    paths = {key: (folder / name).absolute() for key, name in given.items() if name is not None}
    for path in paths.values():
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):
            raise UserError(f"{path} is no file that can be read. Check its path and permissions.")
    digests = {key: file_digest(path) for key, path in paths.items()}
    if digests.get("test") == digests["data"]:
        raise UserError("the test file is the training file. Give another, or a `test_share`.")

    table = next(read_in_parts(paths["data"], [str(problem.target)], problem.decimal))
    notes: list[str] = []
    with located(paths["data"]):
        target = table.find(str(problem.target))
        others = [target, *(table.find(str(name)) for name in problem.ignore)]
        if not (inputs := usable_inputs(table, others, notes, is_whole=False)):
            raise UserError(
                " ".join(["no column is left as an input. Add one of numbers.", *notes])
            )
        if problem.task == "regression" and target.kind == "text":
            raise UserError(
                f'{target.name!r} holds text. For two classes, add task = "classification".'
            )
    note_symbols(inputs, notes)
    for note in notes:
        _log.info("%s", note)
    return {
        "test": None,
        **digests,
        "target": target.name,
        # As pairs, since the keys of a stored setup are sorted.
        "inputs": [[column.symbol, column.name] for column in inputs],
        **problem.model_dump(include={"task", "decimal", "fusion_share"}),
        "test_share": test_share,
        "positive": None if problem.positive is None else str(problem.positive),
        "revision": FUSION_REVISION,
    }, {key: str(path) for key, path in paths.items()}


def _describe_method(
    method: _Method, task: str, folder: Path
) -> tuple[dict[str, Any], dict[str, Any]]:
    if method.name == ALL:
        raise UserError("this name stands for all methods together. Choose another.")
    share = method.model_dump(include={"rows", "features", "positive_share"})
    for key, value in share.items():
        with located(key):
            for each in factors.extremes(value):
                _check_amount(key, each, task)
    sources: dict[str, Any] = {}
    if method.command is None:
        learner = _describe_learner(method.learner or method.name, method.settings, task)
    elif method.learner:
        raise UserError("give either a `learner` or a `command`.")
    else:
        with located("command"):
            described = describe_command(method.command, folder)
        # It runs in a scratch directory, so files beside the campaign need their whole paths.
        sources["command"] = [
            str((folder / word).absolute()) if os.path.isfile(folder / word) else word
            for word in described["command"]
        ]
        learner = {
            "name": "command",
            **described,
            "model": method.model,
            "settings": method.settings,
        }
    with located("settings"):
        factors.draw(np.random.default_rng(0), learner["settings"])
    return {
        "learner": learner,
        "share": share,
        "seconds": method.seconds,
        "rounds": method.rounds,
    }, sources


def _check_amount(key: str, value: Any, task: str) -> None:
    is_share = isinstance(value, float) and 0 < value <= 1
    if key == "positive_share":
        if value is not None and not (is_share and value < 1 and task == "classification"):
            raise UserError("give a share between 0 and 1, and only for classification.")
    elif not (value is None or is_share or (type(value) is int and value > (key == "rows"))):
        raise UserError(
            f"give a count such as 500, or a share such as 0.5 or 1.0; not {value!r:.40}."
        )


def _describe_learner(name: str, given: Mapping[str, Any], task: str) -> dict[str, Any]:
    if name not in LEARNERS:
        from alsr.fusion.estimators import find_estimator  # noqa: PLC0415 - slow to import

        return {"name": find_estimator(name, task, given, LEARNERS), "settings": dict(given)}
    if LEARNERS[name].only_classifies and task == "regression":
        raise UserError(f"{name} only classifies. Choose another learner.")
    settings = {**FLEXGP.get(name, {}), **given}
    with located("settings"):
        options = {key: factors.extremes(value) for key, value in settings.items()}
    first = {key: values[0] for key, values in options.items()}
    for key, values in options.items():
        for value in values:
            describe_learner(name, first | {key: value})
    return {"name": name, "revision": LEARNERS[name].revision, "settings": settings}
