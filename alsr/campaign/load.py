"""Turn a campaign file into a manifest, or refuse it before any work starts."""

import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from alsr.active.methods import DEFAULT_SAMPLER, SAMPLERS, UNCERTAINTY_SAMPLER
from alsr.campaign.cells import Method, check_revisions
from alsr.campaign.schema import (
    AT_THE_TOP,
    IN_SETTINGS,
    OF_FUSION,
    CampaignFile,
    MethodKeys,
    MethodTable,
    check_size,
    read_tables,
)
from alsr.errors import UserError, located, nearest
from alsr.learners import describe_learner
from alsr.manifest import Manifest
from alsr.problems.catalogue import SETS, catalogue, problem_set
from alsr.problems.feynman_csv import read_feynman_csv
from alsr.problems.problem import Problem, read_problem
from alsr.problems.real import KINDS, read_real_problem
from alsr.validation import read_text, read_toml, validate

MAX_FROZEN_BYTES = 10**9

_Named = TypeVar("_Named", Problem, MethodTable)
_log = logging.getLogger(__name__)


def load_campaign(path: Path) -> Manifest:
    """From a TOML file, or from the manifest that `alsr submit` froze for its jobs."""
    with located(path):
        if path.suffix != ".json":
            return resolve_campaign(read_toml(path), path.parent)
        if (manifest := Manifest.parse(read_text(path, MAX_FROZEN_BYTES))) is None:
            raise UserError("this is not a campaign as alsr froze it. Give a TOML file.")
        for cell in manifest.cells:
            check_revisions(cell)
        return manifest


def resolve_campaign(document: Mapping[str, Any], folder: Path) -> Manifest:
    """`folder` is where the document's relative paths start."""
    if "fusion" in document:
        from alsr.campaign.fusion import resolve_fusion  # noqa: PLC0415 - it loads pandas

        return resolve_fusion(document, folder)
    file = validate(CampaignFile, document, IN_SETTINGS)
    describe_learner(file.learner, file.settings, AT_THE_TOP)
    methods = [Method(table, folder) for table in _methods(file)]
    problems = _problems(file, folder)
    seeds = list(dict.fromkeys(file.seeds))
    check_size(len(problems) * len(methods), len(seeds))
    return Manifest([method.cell(problem) for problem in problems for method in methods], seeds)


def _methods(file: CampaignFile) -> list[MethodTable]:
    shared = file.model_dump(include=set(MethodKeys.model_fields))

    def read(table: Mapping[str, Any]) -> MethodTable:
        sampler = UNCERTAINTY_SAMPLER if "uncertainty" in table else table.get("name")
        merged = {**shared, "sampler": sampler, **table}
        if isinstance(own := table.get("settings", {}), dict):
            # The shared settings are the shared learner's.
            merged["settings"] = (file.settings if merged["learner"] == file.learner else {}) | own
        return validate(MethodTable, merged, IN_SETTINGS | AT_THE_TOP | OF_FUSION)

    own = read_tables("method", file.method, read)

    def look_up(name: str) -> list[MethodTable]:
        if name not in own and name not in SAMPLERS:
            raise UserError(f"unknown method {name!r}. {nearest(name, [*own, *SAMPLERS])}")
        return [own.get(name) or read({"name": name})]

    is_unsaid = not own and "methods" not in file.model_fields_set
    return _select("method", [DEFAULT_SAMPLER] if is_unsaid else file.methods, own, look_up)


def _problems(file: CampaignFile, folder: Path) -> list[Problem]:
    def read(table: Mapping[str, Any]) -> Problem:
        if table.keys() & KINDS:
            return _checked(read_real_problem(table, folder, AT_THE_TOP))
        return _checked(read_problem(table, AT_THE_TOP))

    own = read_tables("problem", file.problem, read)

    def look_up(name: str) -> list[Problem]:
        if name in own:
            return [own[name]]
        if name in SETS:
            return problem_set(name)
        if name.casefold().endswith((".csv", ".tsv")):
            return list(_checked_rows(folder / name))
        if name not in (known := catalogue()):
            raise UserError(f"unknown problem {name!r}. {nearest(name, [*own, *SETS, *known])}")
        return [known[name]]

    return _select("problem", file.problems, own, look_up)


def _checked(problem: Problem) -> Problem:
    if problem.formula:
        from alsr.problems.oracle import Formula  # noqa: PLC0415 - the catalogue needs no Numba

        with located("formula"):
            Formula(problem.definition).check()
    return problem


def _checked_rows(path: Path) -> Iterable[Problem]:
    for problem in read_feynman_csv(path):
        with located(f"{path}: {problem.name}"):
            yield _checked(problem)


def _select(
    kind: str, names: list[str], own: dict[str, _Named], look_up: Callable[[str], list[_Named]]
) -> list[_Named]:
    """The named items, or all of the file's own if none is named."""
    chosen: dict[str, _Named] = {}
    with located(f"{kind}s"):
        for name in names or own:
            for item in look_up(name):
                if chosen.setdefault(item.name, item) != item:
                    raise UserError(f"two different {kind}s are named {item.name!r}. Rename one.")
        if not chosen:
            raise UserError(f"name at least one, or add a [[{kind}]] table.")
    for name in own.keys() - chosen.keys():
        _log.warning("The %s %r is defined, but `%ss` leaves it out.", kind, name, kind)
    return list(chosen.values())
