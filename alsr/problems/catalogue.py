"""The problem sets that come with alsr."""

import functools
import tomllib
from importlib import resources

from alsr.problems.problem import Problem, read_problem

SETS = ("feynman", "feynman-bonus", "laws-tuning", "laws-test")


@functools.cache
def problem_set(name: str) -> list[Problem]:
    source = resources.files(__package__) / "sets" / f"{name}.toml"
    document = tomllib.loads(source.read_text(encoding="utf-8"))
    return [read_problem({"credit": document["credit"], **table}) for table in document["problem"]]


def catalogue() -> dict[str, Problem]:
    return {problem.name: problem for name in SETS for problem in problem_set(name)}
