"""Site profiles: what differs from one cluster to the next."""

import math
import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from alsr.errors import located
from alsr.threads import ISLANDS
from alsr.validation import Schema, read_toml, validate


def _matching(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"write it like {example}, not {text!r:.60}.")
        return text

    return AfterValidator(check)


Word = Annotated[str, _matching(r"[^\s'\"#\\]+", '"name", without spaces or quotes')]
Option = Annotated[str, _matching(r"--[a-z][a-z-]*(=[^\n\r]+)?", '"--hint=nomultithread"')]
Time = Annotated[str, _matching(r"(\d+-)?\d+(:\d\d){0,2}", '"24:00:00" or "2-00:00:00"')]
Memory = Annotated[str, _matching(r"\d+[KMGT]?", '"500M" or "1G"')]


class Site(Schema):
    partition: Word | None = None
    account: Word | None = None
    cores_per_node: int = Field(40, ge=1)
    threads: int = Field(ISLANDS, ge=1)  # of an MPI rank, and of an array task
    time: Time = "04:00:00"  # of one pass
    warning_seconds: int = Field(120, ge=5, le=65535)
    memory_per_core: Memory = "1G"
    modules: list[Word] = []
    mpi: Word = "auto"  # a value of `srun --mpi`
    max_array_size: int | None = Field(None, ge=1)  # None: ask Slurm
    array_throttle: int | None = Field(None, ge=1)
    options: list[Option] = []

    @property
    def minutes(self) -> int:
        """`time`, read as Slurm reads it."""
        days, _, clock = self.time.rpartition("-")
        parts = [int(part) for part in clock.split(":")]
        units = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
        seconds = sum(part * unit for part, unit in zip(parts, units, strict=False))
        return int(days or 0) * 1440 + math.ceil(seconds / 60)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.threads > self.cores_per_node:
            raise ValueError("`threads` is more than `cores_per_node`. Lower it.")
        if self.warning_seconds >= 60 * self.minutes:
            raise ValueError("`warning_seconds` leaves no `time` to work. Lower it.")
        return self


def load_site(path: Path | None, threads: int | None = None) -> Site:
    """`threads` overrides the profile's."""
    with located(path or "--threads"):
        table = read_toml(path) if path else {}
        if threads:
            table["threads"] = threads
        elif isinstance(cores := table.get("cores_per_node"), int):
            table.setdefault("threads", max(min(cores, ISLANDS), 1))
        return validate(Site, table)
