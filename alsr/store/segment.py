"""Read one immutable file of a store."""

import contextlib
import io
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import h5py

from alsr.errors import UserError, located
from alsr.manifest import require_version
from alsr.protocols import Array
from alsr.store import hdf5
from alsr.store.layout import (
    DOCUMENTS,
    INDEX_COLUMNS,
    PARTS,
    TRIAL_COLUMNS,
    VERSION,
    Table,
    to_record,
)
from alsr.store.record import Record


class Vanished(Exception):
    """A merge has replaced this file, so its trials are now in another."""


class Damaged(Exception):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path


def stamp_of(status: os.stat_result) -> tuple[int, int]:
    """Tells apart the files that have stood under one name."""
    return status.st_size, status.st_mtime_ns


def _open_at_once(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)  # a pipe would wait for a writer


class Segment:
    """An open file. It stays readable if it is deleted meanwhile, except on network disks."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._datasets: dict[str, h5py.Dataset] = {}
        self._stack = contextlib.ExitStack()
        self._verified = False
        try:
            # Given a file object, HDF5 takes no lock, which a shared file system may refuse.
            self._raw = self._stack.enter_context(io.FileIO(path, opener=_open_at_once))
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not path.is_symlink():
                raise Vanished from None
            raise UserError(
                f"cannot read {path} ({error.strerror}). Check its permissions, or move it away."
            ) from None
        self.stamp = stamp_of(os.fstat(self._raw.fileno()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    def verify(self) -> None:
        """Raise Damaged unless the whole file is as it was written."""
        if self._verified:
            return
        try:
            self._verified = hdf5.is_whole(self._raw.fileno())
        except OSError as error:
            if not self.path.exists():
                raise Vanished from None
            raise UserError(f"cannot read {self.path} ({error.strerror}). Try again.") from None
        if not self._verified:
            raise Damaged(self.path)

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        """HDF5's errors do not tell damage from a passing fault; the checksum does."""
        try:
            yield
        except UserError:
            raise
        except Exception:
            self._verified = False
            self.verify()
            raise

    @cached_property
    def _file(self) -> h5py.File:
        file = self._stack.enter_context(h5py.File(self._raw, "r"))
        with located(self.path):
            require_version(file.attrs["version"], VERSION)
        return file

    def _read(self, name: str, rows: Any = ()) -> Any:
        if name not in self._datasets:
            self._datasets[name] = self._file[name]
        return self._datasets[name][rows]

    def index(self) -> Table:
        with self._reading():
            return {name: self._read(f"trials/{name}") for name in INDEX_COLUMNS}

    def table(self, name: str, columns: Iterable[str], rows: Any = ()) -> Table:
        self.verify()
        with self._reading():
            return {column: self._read(f"{name}/{column}", rows) for column in columns}

    def note(self, name: str) -> str | None:
        """One of the texts that only a snapshot has."""
        self.verify()
        with self._reading():
            return self._read(name).decode() if name in self._file else None

    @cached_property
    def documents(self) -> dict[bytes, bytes]:
        tables = [self.table(name, ("id", "json")) for name in DOCUMENTS]
        return {id_: text for t in tables for id_, text in zip(t["id"], t["json"], strict=True)}

    def record(self, row: int | Array) -> Record:
        trial = self.table("trials", TRIAL_COLUMNS, row)
        parts = {
            name: self.table(
                name, part.columns, slice(trial[part.start], trial[part.start] + trial[part.length])
            )
            for name, part in PARTS.items()
        }
        return to_record(trial, parts, self.documents)
