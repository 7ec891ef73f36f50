"""The keys of a campaign file."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from alsr.learners import DEFAULT_LEARNER, LEARNERS
from alsr.protocols import STARTING_POINTS
from alsr.validation import Name, Schema

MAX_SEEDS = 1_000_000
MAX_POINTS = 100_000


def _count_as_list(seeds: Any) -> Any:
    if isinstance(seeds, list):
        return seeds
    if type(seeds) is not int or not 1 <= seeds <= MAX_SEEDS:
        raise ValueError(f"give a count from 1 to {MAX_SEEDS:,}, or a list such as [0, 7].")
    return list(range(seeds))


def _name_as_list(names: Any) -> Any:
    return [names] if isinstance(names, str) else names


Seeds = Annotated[
    list[Annotated[int, Field(ge=0, lt=2**63)]],
    Field(min_length=1, max_length=MAX_SEEDS),
    BeforeValidator(_count_as_list),
]
Names = Annotated[list[str], BeforeValidator(_name_as_list)]


class MethodKeys(Schema):
    """What the top of the file sets for all methods, and a [[method]] table for its own."""

    learner: str = DEFAULT_LEARNER
    settings: dict[str, Any] = {}
    ensemble: Literal["clusters", "first-k"] = "clusters"
    judge: Literal["best", "any"] = "best"
    noise: float = Field(0.0, ge=0, le=100)
    stop: Literal["solved", "confident"] = "solved"
    max_points: int = Field(1000, ge=STARTING_POINTS, le=MAX_POINTS)
    max_cpu_seconds: float | None = Field(None, gt=0)


class MethodTable(MethodKeys):
    name: Name
    sampler: str
    uncertainty: str | None = None


class CampaignFile(MethodKeys):
    problems: Names = []
    methods: Names = []
    seeds: Seeds = [0]
    problem: list[dict[str, Any]] = []
    method: list[dict[str, Any]] = []


# The remedies for keys that stand in the wrong table.
AT_THE_TOP = dict.fromkeys(CampaignFile.model_fields, "Move it above the first [table].")
IN_SETTINGS = {
    key: "Move it under [settings]."
    for entry in LEARNERS.values()
    for key in entry.settings.model_fields
}
