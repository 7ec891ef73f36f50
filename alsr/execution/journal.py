"""Commit a job's records in batches, and keep the number of files small."""

import random
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from alsr.store.record import Record
from alsr.store.writer import Store

COMMIT_SECONDS = 1.0
COMMIT_COST_SHARE = 0.02  # on a slow disk, commits come further apart
# Each commit starts a merge with this chance. However many jobs share a folder, about one in
# this many new files leads to a merge, with no election.
COMMITS_PER_MERGE = 32


class Journal:
    def __init__(self, store: Store, job: str) -> None:
        self._store, self._job = store, job
        self._unsaved: dict[tuple[str, int], Record] = {}
        self._due = 0.0
        self._merger = ThreadPoolExecutor(1)
        self._merge: Future[None] | None = None
        self._cancelled = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cancelled.set()
        self._merger.shutdown()

    def add(self, record: Record) -> None:
        self._unsaved[record.key] = record

    @property
    def is_due(self) -> bool:
        return bool(self._unsaved) and time.monotonic() >= self._due

    def commit(self) -> None:
        began = time.monotonic()
        self._store.commit(list(self._unsaved.values()), self._job)
        self._unsaved.clear()
        self._due = began + max(COMMIT_SECONDS, (time.monotonic() - began) / COMMIT_COST_SHARE)
        if self._merge and self._merge.done():
            merge, self._merge = self._merge, None
            merge.result()
        if not self._merge and random.randrange(COMMITS_PER_MERGE) == 0:
            # A store of its own, because one is not for two threads.
            self._merge = self._merger.submit(
                Store(self._store.folder).merge_small, self._cancelled
            )
