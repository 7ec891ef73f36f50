"""The settings of the FlexGP family. Defaults are the authors', but for a round's length."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from alsr.gp.trees.primitives import PRIMITIVES
from alsr.learners.settings import ARITHMETIC, SharedSettings, canonical_operators

MOST_ROWS = 16_384  # of more, each round draws its own
OPERATOR_SETS = {
    "W": ARITHMETIC,
    "X": ["exp", "log"],
    "Y": ["sqrt", "square", "cube", "quartic"],
    "Z": ["sin", "cos"],
}


def _with_sets_spelt_out(given: Any) -> Any:
    """A word such as "WXZ" stands for those sets' operators."""
    words = [given] if isinstance(given, str) else given
    if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
        return given
    spelt = []
    for word in words:
        is_sets = set(word.upper()) <= OPERATOR_SETS.keys()
        spelt += [name for s in word.upper() for name in OPERATOR_SETS[s]] if is_sets else [word]
    return spelt


Primitives = Annotated[
    list[str],
    Field(min_length=1, validate_default=True),
    BeforeValidator(_with_sets_spelt_out),
    AfterValidator(partial(canonical_operators, list(PRIMITIVES))),
]


class TreeSettings(SharedSettings):
    islands: int = Field(1, ge=1, le=256)
    operators: Primitives = ["WXYZ"]
    max_size: int = Field(100, ge=1, le=250)  # of one tree
    generations: int = Field(20, ge=0, le=10**9)
    choose: Literal["held-out", "knee", "accurate", "simplest"] = "held-out"


class PopulationSettings(TreeSettings):
    population: int = Field(100, ge=2, le=2000)
    tournament_size: int = Field(7, ge=1, le=1000)
    mutation_rate: float = Field(100 / 6, ge=0, le=100)  # the other children come from crossover
    initial_depth: int = Field(5, ge=1, le=17)
    max_depth: int = Field(17, ge=1, le=50)


class MRGPSettings(PopulationSettings):
    norm: Literal[1, 2, "max"] = 2


class GPFunctionSettings(PopulationSettings):
    pass


class BGPSettings(PopulationSettings):
    operators: Primitives = ["WXZ", "negate"]
    tournament_size: int = Field(4, ge=1, le=1000)
    mutation_rate: float = Field(10.0, ge=0, le=100)
    objectives: Literal[2, 4] = 2
    archive: int = Field(50, ge=0, le=10_000)  # its size; with 0, crossover is the ordinary one


class EFSSettings(TreeSettings):
    operators: Primitives = ["WXZ", "sqrt", "square", "cube"]
    max_size: int = Field(5, ge=1, le=50)
    generations: int = Field(100, ge=0, le=10**9)
