"""A campaign with every default and name resolved: all that workers and readers need of it."""

import hashlib
import json
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from alsr.errors import UserError

FORMAT = "alsr-campaign"
VERSION = 1

Setup = dict[str, Any]  # all that decides a trial's course but its seed; see docs/results.md


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest(value: Any) -> str:
    """Sixteen hexadecimal digits that stand for a JSON value."""
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:16]


def sealed(document: dict[str, Any]) -> dict[str, Any]:
    """For files that only alsr writes, and whose content its kernels must be able to trust."""
    return document | {"digest": digest(document)}


def is_intact(document: dict[str, Any]) -> bool:
    return document.get("digest") == digest({k: v for k, v in document.items() if k != "digest"})


def require_version(found: Any, supported: int) -> None:
    if found != supported:
        raise UserError(
            f"it has format version {found!s:.40}, and this alsr reads version {supported}. "
            "Upgrade alsr."
        )


@dataclass(frozen=True)
class Cell:
    """One problem under one method. With a seed, it is a trial.

    The setup and the seed are the trial's identity. Names, caps and paths stay outside it.
    """

    problem: str
    method: str
    setup: Setup
    max_points: int
    max_cpu_seconds: float | None
    sources: dict[str, Any]  # where the user's functions and data are

    @cached_property
    def setup_id(self) -> str:
        return digest(self.setup)

    @property
    def is_member(self) -> bool:
        """Whether its trials are members of a fused model, and not active learning."""
        return "member" in self.setup


@dataclass(frozen=True)
class Manifest:
    cells: list[Cell]  # by problem, then by method
    seeds: list[int]

    @property
    def is_fusion(self) -> bool:
        return self.cells[0].is_member

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(cell.problem for cell in self.cells))

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(cell.method for cell in self.cells))

    @cached_property
    def text(self) -> str:
        cells = [{f.name: getattr(cell, f.name) for f in fields(Cell)} for cell in self.cells]
        return canonical(
            sealed({"format": FORMAT, "version": VERSION, "cells": cells, "seeds": self.seeds})
        )

    @staticmethod
    def parse(text: str) -> "Manifest | None":
        """None if the text is damaged, edited or no manifest."""
        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            return None
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            return None
        require_version(document.get("version"), VERSION)
        if not is_intact(document):
            return None
        return Manifest([Cell(**cell) for cell in document["cells"]], document["seeds"])
