"""Write a store's files: a segment of new records, or a merge streamed from other files."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from alsr.protocols import Array, Interrupted
from alsr.store import hdf5
from alsr.store.index import concatenate
from alsr.store.layout import (
    DOCUMENTS,
    FORMAT,
    INDEX_COLUMNS,
    PARTS,
    TRIAL_COLUMNS,
    VERSION,
    Table,
    document_table,
    runs_in_batches,
    starts_of,
    to_tables,
)
from alsr.store.record import Record
from alsr.store.segment import Segment

BATCH_BYTES = 4_000_000
_TEXT_BYTES = 200  # about what one text takes in memory


def write_records(path: Path, records: Sequence[Record]) -> None:
    with hdf5.create(path) as writer:
        _write_tables(writer.file, to_tables(records))


def _write_tables(file: h5py.File, tables: Mapping[str, Table]) -> None:
    file.attrs["format"], file.attrs["version"] = np.bytes_(FORMAT), VERSION
    for name, table in tables.items():
        group = file.create_group(name)
        for column, values in table.items():
            checked = name == "trials" and column in INDEX_COLUMNS and len(values) > 0
            kind = TRIAL_COLUMNS.get(column) if name == "trials" else None
            group.create_dataset(column, data=values, dtype=kind, fletcher32=checked)


class Merge:
    """Chosen rows of several files, as one. Only the `trials` table is held in memory."""

    def __init__(self, sources: Mapping[Path, Array]) -> None:
        """`sources` gives the rows to keep from each file."""
        self._sources: dict[Path, Table] = {}
        self._documents: dict[bytes, bytes] = {}
        for path, rows in sources.items():
            with Segment(path) as segment:
                table = segment.table("trials", TRIAL_COLUMNS)
                self._documents |= segment.documents
            in_order = rows[np.argsort(table["first_query"][rows], kind="stable")]
            self._sources[path] = {name: values[in_order] for name, values in table.items()}
        self.trials = concatenate(list(self._sources.values()), list(TRIAL_COLUMNS))
        self._sizes = {name: int(self.trials[part.length].sum()) for name, part in PARTS.items()}
        for part in PARTS.values():
            self.trials[part.start] = starts_of(self.trials[part.length])

    def write(
        self, path: Path, notes: Mapping[str, str], cancelled: threading.Event | None = None
    ) -> None:
        """Until now, the caller may reorder, repeat and relabel the rows of `trials`."""
        documents = {
            name: document_table({i: self._documents[i] for i in np.unique(self.trials[column])})
            for name, column in DOCUMENTS.items()
        }
        with hdf5.create(path) as writer:
            file = writer.file
            _write_tables(file, {"trials": self.trials, **documents})
            for name, text in notes.items():
                file[name] = text
            for name, part in PARTS.items():
                for column, kind in part.columns.items():
                    file.create_dataset(f"{name}/{column}", (self._sizes[name],), kind)
            filled = dict.fromkeys(PARTS, 0)
            for name, batch in self._batches():
                writer.check()
                if cancelled and cancelled.is_set():
                    raise Interrupted
                start = filled[name]
                for column, values in batch.items():
                    file[name][column][start : start + len(values)] = values
                    filled[name] = start + len(values)

    def _batches(self) -> Iterator[tuple[str, Table]]:
        for path, trials in self._sources.items():
            with Segment(path) as segment:
                for name, part in PARTS.items():
                    lengths = trials[part.length]
                    wanted = runs_in_batches(trials[part.start], lengths, _batch_rows(part.columns))
                    for rows in wanted:
                        window = slice(rows.min(), rows.max() + 1)
                        table = segment.table(name, part.columns, window)
                        yield name, {c: values[rows - window.start] for c, values in table.items()}


def _batch_rows(columns: Mapping[str, Any]) -> int:
    return BATCH_BYTES // sum(_TEXT_BYTES if kind.hasobject else 8 for kind in columns.values())
