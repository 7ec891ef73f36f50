"""How far each lane of the queue has been handed out: in memory, or shared by an array's tasks."""

import contextlib
import json
import os
import shutil
import uuid
from pathlib import Path
from typing import Any

import numpy as np

from alsr.atomic import write_text, writing_to
from alsr.protocols import Array

Trial = tuple[int, int]  # a cell's and a seed's number in the manifest
VERSION = 1


class Cursors:
    """One coordinator's own."""

    batch_seconds = 0.0  # how much work to take at once

    def __init__(self, lanes: int) -> None:
        self._positions = np.zeros(lanes, np.int64)

    def positions(self) -> Array:
        return self._positions

    def advance(self, lane: int, old: int, new: int, held: list[Trial]) -> bool:
        """Move a cursor if it still stands at `old`. `held` is all that the caller then owes."""
        self._positions[lane] = new
        return True

    def held(self) -> list[Trial]:
        """What the caller owed when it last ran."""
        return []

    def release(self) -> None:
        """The caller owes nothing and will take no more."""


class SharedCursors(Cursors):
    """Each cursor is an empty file named `LANE.POSITION`, and moves by being renamed.

    Only one of several tasks can rename a name, so this needs no lock and no server. Results do
    not depend on it: a trial that is taken twice is stored once, and one that is dropped stays
    pending for the next submission.
    """

    batch_seconds = 0.2

    def __init__(self, lanes: int, folder: Path, task: str) -> None:
        super().__init__(lanes)
        self._folder = folder / "cursors"
        self._note = _note_path(folder, task)
        if not self._folder.exists():
            self._create()

    def _create(self) -> None:
        draft = self._folder.with_name(f".{uuid.uuid4().hex}")
        with writing_to(draft.parent):
            draft.mkdir(parents=True)
            for lane in range(len(self._positions)):
                (draft / f"{lane}.0").touch()
            try:
                draft.rename(self._folder)
            except OSError:
                shutil.rmtree(draft)
                if not self._folder.exists():  # or else another task was first
                    raise

    def positions(self) -> Array:
        # A name that a listing misses keeps its old position, and `advance` then fails on it.
        with writing_to(self._folder):
            for name in os.listdir(self._folder):
                lane, _, position = name.partition(".")
                if lane.isdecimal() and position.isdecimal():
                    self._positions[int(lane)] = max(self._positions[int(lane)], int(position))
        return self._positions

    def advance(self, lane: int, old: int, new: int, held: list[Trial]) -> bool:
        # The note comes first, so that a kill in between repeats trials and drops none.
        self._write_note(held, signed_off=False)
        with writing_to(self._folder), contextlib.suppress(FileNotFoundError):
            (self._folder / f"{lane}.{old}").rename(self._folder / f"{lane}.{new}")
            return True
        return False

    def held(self) -> list[Trial]:
        return [(cell, seed) for cell, seed in _read_note(self._note).get("held", [])]

    def release(self) -> None:
        self._write_note([], signed_off=True)

    def _write_note(self, held: list[Trial], signed_off: bool) -> None:
        note = {"version": VERSION, "held": held, "signed_off": signed_off}
        write_text(self._note, json.dumps(note), durable=False)


def _note_path(folder: Path, task: str) -> Path:
    return folder / f"task-{task}.json"


def _read_note(path: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return {}


def has_signed_off(folder: Path, task: str) -> bool:
    """True once an array task has stored all that it took, and found nothing more to take."""
    return _read_note(_note_path(folder, task)).get("signed_off", False)
