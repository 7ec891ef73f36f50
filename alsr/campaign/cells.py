"""Resolve a method, and pair it with a problem."""

from pathlib import Path
from typing import Any

from alsr.active.judge import describe_judge
from alsr.active.methods import SAMPLERS, check_inputs, describe_sampler, make_sampler
from alsr.campaign.schema import AT_THE_TOP, MethodTable
from alsr.errors import UserError, located
from alsr.learners import LEARNERS, describe_learner, make_learner
from alsr.manifest import Cell
from alsr.plugins import describe_function, is_reference, resolve_reference
from alsr.problems.problem import Problem

FUSION_REVISION = 1  # raise it with any change to the splits, the shares or a member's course


class Method:
    def __init__(self, table: MethodTable, folder: Path) -> None:
        self.table = table
        self.sources: dict[str, str] = {}
        with located(f"method {table.name!r}"):
            self.learner = describe_learner(table.learner, table.settings, AT_THE_TOP)
            with located("sampler"):
                self.sampler = self._describe_sampler(folder)

    def _describe_sampler(self, folder: Path) -> dict[str, Any]:
        table = self.table
        if is_reference(table.sampler):
            if table.uncertainty:
                raise UserError("your own sampler takes no `uncertainty`. Drop one of the two.")
            self.sources["sampler"] = resolve_reference(table.sampler, folder)
            return {"name": "user", "function": describe_function(self.sources["sampler"])}
        description = describe_sampler(table.sampler, table.ensemble)
        if table.uncertainty:
            self.sources["uncertainty"] = resolve_reference(table.uncertainty, folder)
            description["uncertainty"] = describe_function(self.sources["uncertainty"])
            make_sampler(description, self.sources)
        return description

    def cell(self, problem: Problem) -> Cell:
        table = self.table
        with located(f"problem {problem.name!r} with method {table.name!r}"):
            check_inputs(table.sampler, len(problem.space))
            if self.learner["settings"]["formulas"]:
                make_learner(self.learner, problem.space.names)
            if table.noise and problem.oracle:
                raise UserError("`noise` is only added to formulas. Set it to 0 for this problem.")
        has_judge = problem.formula or "data" in problem.sources
        setup = {
            "problem": problem.definition,
            "learner": self.learner,
            "sampler": self.sampler,
            "judge": describe_judge(table.judge),
            "noise": table.noise,
            "stop": table.stop if has_judge else "confident",
        }
        sources = problem.sources | self.sources
        return Cell(
            problem.name, table.name, setup, table.max_points, table.max_cpu_seconds, sources
        )


def check_revisions(cell: Cell) -> None:
    """Refuse a stored cell that today's code would run differently."""
    if not (_is_current_member if cell.is_member else _is_current)(cell):
        raise UserError("alsr or one of your functions has changed since then. Submit again.")


def _is_current_member(cell: Cell) -> bool:
    learner = cell.setup["learner"]
    revision = LEARNERS[learner["name"]].revision if learner["name"] in LEARNERS else None
    return (cell.setup["problem"]["revision"], learner.get("revision")) == (
        FUSION_REVISION,
        revision,
    )


def _is_current(cell: Cell) -> bool:
    learner, sampler, judge = (cell.setup[part] for part in ("learner", "sampler", "judge"))
    functions = {
        "sampler": sampler.get("function"),
        "uncertainty": sampler.get("uncertainty"),
        "function": (cell.setup["problem"]["oracle"] or {}).get("function"),
    }
    return (
        learner["revision"] == LEARNERS[learner["name"]].revision
        and judge == describe_judge(judge["name"])
        and (sampler["name"] == "user" or sampler["revision"] == SAMPLERS[sampler["name"]][1])
        and all(f == describe_function(cell.sources[key]) for key, f in functions.items() if f)
    )
