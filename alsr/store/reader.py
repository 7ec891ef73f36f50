"""Read a results folder, while any number of jobs write to it."""

import contextlib
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from alsr.errors import UserError, located
from alsr.manifest import Manifest
from alsr.protocols import Array
from alsr.store.index import Index
from alsr.store.layout import PARTS, TRIAL_COLUMNS, Table, rows_of_runs, starts_of
from alsr.store.ledger import Ledger
from alsr.store.record import Record
from alsr.store.segment import Damaged, Segment, Vanished, stamp_of

MAX_OPEN_FILES = 16
MAX_RESCANS = 1000
WINDOW_ROWS = 1 << 18  # of a long table, read at a time

_Result = TypeVar("_Result")
_log = logging.getLogger(__name__)


class Reader:
    """Changes nothing in the folder. One thread at a time may use it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.segments = folder / "segments"
        self.snapshot = folder / "results.h5"
        self.manifest_path = folder / "alsr-campaign.json"
        self.index = Index.of({})
        self._tables: dict[Path, Table] = {}
        self._snapshot_stamp: tuple[int, int] | None = None
        self._open: dict[Path, Segment] = {}
        self._damaged: set[Path] = set()

    def manifest(self) -> Manifest:
        """The campaign that was last run or submitted here."""
        manifest = None
        with contextlib.suppress(OSError), located(self.manifest_path):
            manifest = Manifest.parse(self.manifest_path.read_text("ascii", "replace"))
        if manifest is None:
            with contextlib.suppress(Vanished, Damaged), Segment(self.snapshot) as snapshot:
                manifest = Manifest.parse(snapshot.note("campaign") or "")
        if manifest is None:
            raise UserError(
                f"{self.folder} holds no campaign that alsr can read. "
                "Give the folder that `alsr run` was given as --out, or run the campaign again."
            )
        return manifest

    def ledger(self, manifest: Manifest | None = None) -> Ledger:
        return Ledger(manifest or self.manifest(), self.scan())

    def segment_paths(self) -> list[Path]:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            names = [name for name in os.listdir(self.segments) if name.endswith(".h5")]
            return [self.segments / name for name in sorted(names) if not name.startswith(".")]
        return []

    def scan(self) -> Index:
        """Bring `index` up to date, reading only the files that are new."""
        for attempt in range(MAX_RESCANS):
            paths = self.segment_paths()
            try:
                self._index_files([*paths, *self._current_snapshot()])
            except Vanished:
                continue
            except Damaged as damage:
                self._on_damage(damage.path)
                continue
            # A listing made during a merge can miss both the inputs and the output.
            if set(self.segment_paths()) <= set(paths) or attempt >= 2:
                break
        else:
            raise UserError(f"the files in {self.segments} keep vanishing. Try again later.")
        if self.index.paths != list(self._tables):
            self.index = Index.of(self._tables)
        return self.index

    def _current_snapshot(self) -> list[Path]:
        """results.h5 is a source like any other, so that a copy of it alone is enough to read."""
        try:
            stamp = stamp_of(self.snapshot.stat())
        except (FileNotFoundError, NotADirectoryError):
            return []
        if stamp != self._snapshot_stamp:
            self._snapshot_stamp = stamp
            self._damaged.discard(self.snapshot)
            self._tables.pop(self.snapshot, None)
            self._close(self.snapshot)
            self.index = Index.of({})
        return [self.snapshot]

    def _index_files(self, paths: list[Path]) -> None:
        paths = [path for path in paths if path not in self._damaged]
        for path in paths:
            if path not in self._tables:
                self._tables[path] = self._segment(path).index()
        for path in self._open.keys() - paths:
            self._close(path)
        self._tables = {path: self._tables[path] for path in paths}

    def _segment(self, path: Path) -> Segment:
        segment = self._open.pop(path, None) or Segment(path)
        if path == self.snapshot and segment.stamp != self._snapshot_stamp:
            segment.close()
            raise Vanished
        self._open[path] = segment
        if len(self._open) > MAX_OPEN_FILES:
            self._close(next(iter(self._open)))
        return segment

    def _close(self, path: Path) -> None:
        if segment := self._open.pop(path, None):
            segment.close()

    def _on_damage(self, path: Path) -> None:
        self._damaged.add(path)
        _log.warning("%s is damaged and was skipped. `alsr run` will redo what it held.", path)

    def consistently(self, read: Callable[[], _Result]) -> _Result:
        """Call `read`, which works from `index`, again if a file fails under it."""
        while True:
            try:
                return read()
            except Vanished:
                pass
            except Damaged as damage:
                self._on_damage(damage.path)
            self.scan()

    def record(self, setup_id: str, seed: int) -> Record | None:
        """A trial's record as of the last scan."""

        def read() -> Record | None:
            index = self.index
            (position,) = index.find(setup_id, np.array([seed]))
            if position < 0:
                return None
            return self._segment(index.paths[index.file[position]]).record(index.row[position])

        return self.consistently(read)

    def columns(self, names: Sequence[str]) -> Table:
        """These columns of `trials`, in the order of `index`, which this may bring up to date."""

        def read() -> Table:
            index = self.index
            result = {name: np.empty(len(index), TRIAL_COLUMNS[name]) for name in names}
            for number in np.unique(index.file):
                here: Array = index.file == number
                for name, values in (
                    self._segment(index.paths[number]).table("trials", names).items()
                ):
                    result[name][here] = values[index.row[here]]
            return result

        return self.consistently(read)

    def runs(self, name: str, kinds: Mapping[str, Any], positions: Array) -> tuple[Table, Array]:
        """Some trials' rows of a table, run after run, and the runs' lengths.

        `kinds` gives each column's type: text of fixed width takes a tenth of the memory.
        `positions` are places in `index`, so call this within `consistently`.
        """
        index, part = self.index, PARTS[name]
        files, rows = index.file[positions], index.row[positions]
        starts, lengths = np.zeros((2, len(positions)), int)
        for number in np.unique(files):
            trials = self._segment(index.paths[number]).table("trials", part[:2])
            here = files == number
            starts[here], lengths[here] = (trials[column][rows[here]] for column in part[:2])
        targets = starts_of(lengths)
        result = {column: np.empty(lengths.sum(), kind) for column, kind in kinds.items()}
        batches = files * 2**32 + starts // WINDOW_ROWS
        for batch in np.unique(batches[lengths > 0]):
            here = (batches == batch) & (lengths > 0)
            source, target = (rows_of_runs(each[here], lengths[here]) for each in (starts, targets))
            window = slice(source.min(), source.max() + 1)
            table = self._segment(index.paths[batch >> 32]).table(name, kinds, window)
            for column, values in table.items():
                result[column][target] = values[source - window.start]
        return result, lengths
