"""The learners' settings."""

from pydantic import Field

from alsr.validation import Schema


class StackGPSettings(Schema):
    """The paper's Table 1. Rates are percentages of the population."""

    population: int = Field(300, ge=2, le=100_000)
    generations: int = Field(1000, ge=0, le=10**9)
    islands: int = Field(4, ge=1, le=256)
    mutation_rate: float = Field(79.0, ge=0, le=100)
    crossover_rate: float = Field(11.0, ge=0, le=100)
    spawn_rate: float = Field(10.0, ge=0, le=100)
    elitism_rate: float = Field(10.0, ge=0, le=100)
    tournament_size: int = Field(5, ge=1, le=1000)
    carried: int = Field(20, ge=1, le=10_000)
    max_complexity: int = Field(100, ge=1, le=100)
