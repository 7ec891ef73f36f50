"""Kill writers at random moments, and check the store after each: `python -m ... DIR KILLS`.

Half of the kills come after a random time. The disk's speed decides where those land, so the other
half come at a random write. It runs as a process of its own, because it forks.
"""

import dataclasses
import itertools
import os
import random
import signal
import struct
import sys
import time
from pathlib import Path

import h5py

from alsr.store.reader import Reader
from alsr.store.writer import Store
from tests.store.records import CELL, manifest_of, record_of

MANIFEST = manifest_of(10)
MOST_WRITES = 1000  # about eight files


def die_at_write(fatal):
    pwrite, writes = os.pwrite, itertools.count()

    def write_or_die(*arguments):
        if next(writes) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        return pwrite(*arguments)

    os.pwrite = write_or_die


def write_for_ever(folder, first_seed, acknowledge):
    store, rng = Store(folder), random.Random(first_seed)
    for seed in range(first_seed, 10**9, 2):
        repeated = rng.randrange(seed + 1)
        store.commit([record_of(seed), record_of(seed + 1), record_of(repeated)], "job")
        os.write(acknowledge, struct.pack("q", seed + 2))
        rng.choice([store.merge_small, store.merge_small, lambda: store.compact(MANIFEST)])()


def kill_a_writer(folder, committed, rng, at_a_write):
    """The number of seeds that writers have acknowledged so far."""
    read_end, write_end = os.pipe()
    moment = rng.random()
    if (child := os.fork()) == 0:
        if at_a_write:
            die_at_write(int(moment * MOST_WRITES))
        write_for_ever(folder, committed, write_end)
    os.close(write_end)
    if not at_a_write:
        time.sleep(moment * 0.15)
        os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL, "the writer failed by itself"
    with os.fdopen(read_end, "rb") as acknowledged:
        return max([committed, *(seed for (seed,) in struct.iter_unpack("q", acknowledged.read()))])


def main(folder, kills):
    Store(folder).begin(MANIFEST)
    rng, committed, written, interrupted_writes = random.Random(0), 0, {}, 0
    for kill in range(kills):
        committed = kill_a_writer(folder, committed, rng, at_a_write=kill % 2 == 0)
        reader = Reader(folder)
        columns = reader.scan().columns
        assert columns["seed"][:committed].tolist() == list(range(committed)), "lost or duplicated"
        for seed, when in zip(columns["seed"].tolist(), columns["written"].tolist(), strict=True):
            assert written.setdefault(seed, when) == when, "replaced"
        if reader.snapshot.exists():
            with h5py.File(reader.snapshot) as file:
                assert len(file["queries/response"]) == file["trials/points"][()].sum()
        for leftover in folder.rglob(".*partial"):
            interrupted_writes += 1
            leftover.unlink()
    for seed in range(committed):
        stored = reader.record(CELL.setup_id, seed)
        assert dataclasses.replace(stored, job="", written=0.0) == record_of(seed), "changed"
    assert not (folder / "damaged").exists()
    print(committed, interrupted_writes)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
