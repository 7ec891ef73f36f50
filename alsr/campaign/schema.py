"""The keys of a campaign file."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field

from alsr.errors import UserError, located
from alsr.learners import DEFAULT_LEARNER, LEARNERS
from alsr.protocols import STARTING_POINTS
from alsr.validation import Name, Schema

MAX_CELLS, MAX_TRIALS = 100_000, 10_000_000
MAX_SEEDS = 1_000_000
MAX_POINTS = 100_000

_Named = TypeVar("_Named", bound=Any)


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
OF_FUSION = dict.fromkeys(("members", "rows", "features"), "Add a [fusion] table, or drop it.")


def check_size(cells: int, seeds: int) -> None:
    if cells > MAX_CELLS or cells * seeds > MAX_TRIALS:
        raise UserError(
            f"a campaign holds at most {MAX_CELLS:,} pairs of problem and method or member, "
            f"and {MAX_TRIALS:,} trials. Split it."
        )


def read_tables(
    kind: str, tables: list[dict[str, Any]], read: Callable[[Mapping[str, Any]], _Named]
) -> dict[str, _Named]:
    named: dict[str, _Named] = {}
    for number, table in enumerate(tables, start=1):
        with located(f"{kind} {table.get('name', number)!r}"):
            item = read(table)
            if named.setdefault(item.name, item) is not item:
                raise UserError(f"two [[{kind}]] tables have this name. Rename one.", ("name",))
    return named
