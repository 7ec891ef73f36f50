"""Replace a file in one step, so that a crash leaves the old one or the new one, whole."""

import contextlib
import errno
import os
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from alsr.errors import UserError

_SUFFIX = ".alsr-partial"
ABANDONED_AFTER_SECONDS = 600


@contextlib.contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[int]:
    """Yield the descriptor of a new file, which takes the place of `path` if the block succeeds.

    A durable file also outlives a power cut.
    """
    temporary = path.with_name(f".{uuid.uuid4().hex}{_SUFFIX}")
    with writing_to(path.parent):
        descriptor = os.open(temporary, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
        try:
            try:
                yield descriptor
                if durable:
                    os.fsync(descriptor)
            finally:
                os.close(descriptor)
            temporary.replace(path)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
    if durable:
        _sync_folder(path.parent)


def write_bytes(path: Path, content: bytes, durable: bool = True) -> None:
    with replacing(path, durable) as descriptor, open(descriptor, "wb", closefd=False) as file:
        file.write(content)


def write_text(path: Path, text: str, durable: bool = True) -> None:
    write_bytes(path, text.encode(), durable)


@contextlib.contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Explain a failure to write there."""
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = (
            "Free some space and run the same command again: what was stored is safe."
            if full
            else "Choose a folder that exists and that you may write to."
        )
        raise UserError(
            f"cannot write to {folder} ({error.strerror or error}). {remedy}"
        ) from error


def _sync_folder(folder: Path) -> None:
    with contextlib.suppress(OSError):  # some network file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_abandoned(folder: Path) -> None:
    """Delete what killed writers left. A live writer's file is never this old."""
    for path in folder.glob(f".*{_SUFFIX}"):
        with contextlib.suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > ABANDONED_AFTER_SECONDS:
                path.unlink()
