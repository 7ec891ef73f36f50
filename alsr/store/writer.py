"""Add to a results folder. No step needs a lock, and any may be killed.

Records are committed as new segments. A merge writes a new segment and then deletes its own
inputs, so a trial may be stored twice for a while, but never less than once.
"""

import contextlib
import dataclasses
import logging
import shutil
import threading
import time
import uuid
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from alsr.atomic import remove_abandoned, replacing, write_text, writing_to
from alsr.errors import UserError
from alsr.manifest import Manifest, digest
from alsr.protocols import Array
from alsr.store import hdf5
from alsr.store.index import Index
from alsr.store.ledger import Ledger
from alsr.store.listing import label
from alsr.store.reader import Reader
from alsr.store.record import Record, Status
from alsr.store.segment import Damaged, Segment, Vanished
from alsr.store.write import Merge, write_records

_log = logging.getLogger(__name__)


class Store(Reader):
    def begin(self, manifest: Manifest) -> None:
        """Make the folder this campaign's."""
        self._refuse_foreign_snapshot()
        with writing_to(self.folder):
            self.segments.mkdir(parents=True, exist_ok=True)
        self.scan()  # refuses a newer format before anything is changed
        write_text(self.manifest_path, manifest.text)
        for folder in (self.folder, self.segments):
            remove_abandoned(folder)

    def _refuse_foreign_snapshot(self) -> None:
        if self.snapshot.is_file() and not (self.manifest_path.exists() or self.segments.exists()):
            with writing_to(self.folder), self.snapshot.open("rb") as file:
                if file.read(len(hdf5.MAGIC)) != hdf5.MAGIC:
                    raise UserError(f"{self.snapshot} is not alsr's. Choose another folder.")

    def _new_path(self) -> Path:
        return self.segments / f"{uuid.uuid4().hex}.h5"

    def commit(self, records: Sequence[Record], job: str) -> None:
        """Once this returns, the records outlive any crash."""
        if records:
            now = time.time()
            stamped = [dataclasses.replace(record, job=job, written=now) for record in records]
            write_records(self._new_path(), stamped)

    def reopen_failed(self, manifest: Manifest) -> int:
        """Make the campaign's failed trials pending again, from their last round."""
        cells, seeds = np.nonzero(self.ledger(manifest).having(Status.FAILED))
        keys = {
            (manifest.cells[c].setup_id, manifest.seeds[s])
            for c, s in zip(cells, seeds, strict=True)
        }
        reopened = [
            dataclasses.replace(
                record, status=Status.PAUSED, stop_reason="", error="", attempt=record.attempt + 1
            )
            for key in sorted(keys)
            if (record := self.record(*key))
        ]
        self.commit(reopened, job="")
        return len(reopened)

    def _on_damage(self, path: Path) -> None:
        aside = self.folder / "damaged" / f"{uuid.uuid4().hex[:8]}-{path.name}"
        with writing_to(self.folder):
            aside.parent.mkdir(exist_ok=True)
            with contextlib.suppress(FileNotFoundError):  # another job was first
                path.rename(aside)
                _log.warning(
                    "%s is damaged and was moved to %s. Trials that only it held will run again.",
                    path,
                    aside,
                )

    def verify(self) -> None:
        """Set aside every damaged file."""

        def verify_each() -> None:
            for path in self.index.paths:
                self._segment(path).verify()

        self.scan()
        self.consistently(verify_each)

    def merge_small(self, cancelled: threading.Event | None = None) -> None:
        """Merge the smallest segments, up to the last one that is no larger than those below it.

        Each merge of a segment at least doubles it, so a trial is copied only a few times.
        """
        sizes = {}
        for path in self.segment_paths():
            with contextlib.suppress(FileNotFoundError):
                sizes[path] = path.stat().st_size
        paths = sorted(sizes, key=sizes.__getitem__)
        ordered = np.array([sizes[path] for path in paths])
        (fitting,) = np.nonzero(2 * ordered <= np.cumsum(ordered))
        try:
            self._merge(paths[: fitting.max(initial=0) + 1], cancelled)
        except Vanished:
            pass  # another job is merging the same files
        except Damaged as damage:
            self._on_damage(damage.path)

    def _merge(self, paths: list[Path], cancelled: threading.Event | None = None) -> None:
        if len(paths) < 2:
            return
        tables = {}
        for path in paths:
            with Segment(path) as segment:
                tables[path] = segment.index()
        Merge(_rows_by_file(Index.of(tables))).write(self._new_path(), {}, cancelled)
        with writing_to(self.segments):
            for path in paths:
                path.unlink(missing_ok=True)

    def compact(self, manifest: Manifest) -> None:
        """Merge all segments into one, and rebuild results.h5 unless it is up to date."""
        self.scan()
        self.consistently(self._rescue_snapshot)
        self.consistently(lambda: self._merge(self.segment_paths()))
        self.scan()
        self.consistently(lambda: self._write_snapshot(manifest))

    def _rescue_snapshot(self) -> None:
        """Copy results.h5 into the segments if it holds the only copy of any trial."""
        if self.snapshot in _rows_by_file(self.index):
            self._segment(self.snapshot).verify()
            with writing_to(self.segments):
                self.segments.mkdir(exist_ok=True)
            with (
                replacing(self._new_path()) as descriptor,
                open(descriptor, "wb", closefd=False) as copy,
                self.snapshot.open("rb") as source,
            ):
                shutil.copyfileobj(source, copy)

    def _write_snapshot(self, manifest: Manifest) -> None:
        index = self.index
        names = [path.name for path in index.paths if path != self.snapshot]
        built_from = digest([names, manifest.text])
        if (
            self.snapshot in index.paths
            and self._segment(self.snapshot).note("built_from") == built_from
        ):
            return
        merge = Merge(_rows_by_file(index))
        in_index_order = Index.of({self.snapshot: merge.trials}).row
        trials = {name: values[in_index_order] for name, values in merge.trials.items()}
        merge.trials = label(trials, Ledger(manifest, index))
        merge.write(self.snapshot, {"campaign": manifest.text, "built_from": built_from})


def _rows_by_file(index: Index) -> dict[Path, Array]:
    return {index.paths[n]: index.row[index.file == n] for n in np.unique(index.file)}
