"""Write an HDF5 file that is either whole or absent, and tell later whether it still is whole.

Each file's user block, which HDF5 skips, holds a CRC-32 of the rest.
"""

import contextlib
import io
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py

from alsr.atomic import replacing

_HEADER_BYTES = 512
MAGIC = b"alsr crc32 "
_CHUNK_BYTES = 1 << 22


class _ForgivingFile(io.RawIOBase):
    """A file whose writes never fail, because HDF5 can crash the process when one does.

    From the first failure on, writes are kept in memory, and `check` raises that failure.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._position = self._size = 0
        self._failure: OSError | None = None
        self._unwritten: list[tuple[int, bytes]] = []

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        while rest and not self._failure:
            try:
                written = os.pwrite(self._descriptor, rest, self._position + size - len(rest))
                rest = rest[written:]
            except OSError as error:
                self._failure = error
        if rest:
            self._unwritten.append((self._position + size - len(rest), bytes(rest)))
        self._position += size
        self._size = max(self._size, self._position)
        return size

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        start, size = self._position, len(target)
        target[:] = os.pread(self._descriptor, size, start).ljust(size, b"\0")
        for offset, data in self._unwritten:
            low, high = max(start, offset), min(start + size, offset + len(data))
            if low < high:
                target[low - start : high - start] = data[low - offset : high - offset]
        self._position += size
        return size

    def truncate(self, size: int | None = None) -> int:
        self._size = self._position if size is None else size
        try:
            os.ftruncate(self._descriptor, self._size)
        except OSError as error:
            self._failure = self._failure or error
        return self._size


class Writer:
    def __init__(self, file: h5py.File, raw: _ForgivingFile) -> None:
        self.file = file
        self.check = raw.check  # call it between large writes, or they pile up in memory


@contextlib.contextmanager
def create(path: Path) -> Iterator[Writer]:
    """A new file that appears at `path` when the block ends."""
    with replacing(path) as descriptor:
        raw = _ForgivingFile(descriptor)
        # From format 1.10 on, HDF5 checks its own metadata, so damage is an error and no crash.
        with h5py.File(raw, "w", userblock_size=_HEADER_BYTES, libver=("v110", "v110")) as file:
            yield Writer(file, raw)
        raw.check()
        os.pwrite(descriptor, _header(descriptor), 0)


def is_whole(descriptor: int) -> bool:
    return os.pread(descriptor, _HEADER_BYTES, 0) == _header(descriptor)


def _header(descriptor: int) -> bytes:
    checksum, offset = 0, _HEADER_BYTES
    while chunk := os.pread(descriptor, _CHUNK_BYTES, offset):
        checksum, offset = zlib.crc32(chunk, checksum), offset + len(chunk)
    return (MAGIC + b"%08x\n" % checksum).ljust(_HEADER_BYTES, b"\0")
