import dataclasses
import resource
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import h5py
import pytest
from hypothesis import given, strategies

from alsr.errors import UserError
from alsr.store import layout, write
from alsr.store.reader import Reader
from alsr.store.record import Status
from alsr.store.writer import Store
from tests.store.records import CELL, manifest_of, record_of
from tests.support import ROOT


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "out")
    store.begin(manifest_of(30))
    return store


def read_back(folder):
    reader = Reader(folder)
    seeds = reader.scan().columns["seed"].tolist()
    return [
        dataclasses.replace(reader.record(CELL.setup_id, s), job="", written=0.0) for s in seeds
    ]


def test_records_come_back_whole_through_merges_and_from_the_snapshot_alone(
    store, tmp_path, monkeypatch
):
    monkeypatch.setattr(write, "BATCH_BYTES", 3000)  # so that a merge takes many batches
    records = [record_of(0, 0, Status.FAILED, error="ünïcode"), *map(record_of, range(1, 30))]
    for start in range(6):
        store.commit(records[start::6][::-1], "job")
    assert read_back(store.folder) == records
    store.merge_small()
    store.compact(manifest_of(30))
    assert len(store.segment_paths()) == 1
    assert read_back(store.folder) == records
    (tmp_path / "copy").mkdir()
    shutil.copy(store.snapshot, tmp_path / "copy")
    assert read_back(tmp_path / "copy") == records
    assert Reader(tmp_path / "copy").manifest() == manifest_of(30)


def test_deleting_the_segments_loses_nothing_that_the_snapshot_holds(store):
    store.commit([record_of(0)], "job")
    store.compact(manifest_of(2))
    shutil.rmtree(store.segments)
    store.begin(manifest_of(2))
    store.commit([record_of(1)], "job")
    store.compact(manifest_of(2))
    store.snapshot.unlink()
    assert read_back(store.folder) == [record_of(0), record_of(1)]


COURSE = [
    record_of(1, 3, Status.PAUSED),
    record_of(1, 5, Status.PAUSED),
    record_of(1, 5, Status.UNSOLVED),
    record_of(1, 5, Status.FAILED),
    record_of(1, 5, Status.PAUSED, attempt=1),
    record_of(1, 6, Status.SOLVED, attempt=1),
]


@given(strategies.lists(strategies.integers(0, len(COURSE) - 1), min_size=1, max_size=4))
def test_the_furthest_record_counts_in_whatever_order_they_were_stored(tmp_path_factory, steps):
    store = Store(tmp_path_factory.mktemp("out"))
    store.begin(manifest_of(2))
    for step in steps:
        store.commit([COURSE[step]], "job")
    assert read_back(store.folder) == [COURSE[max(steps)]]


def test_two_hundred_kills_lose_duplicate_and_change_nothing(space):
    space.environment["PYTHONPATH"] = str(ROOT)
    done = space.call(sys.executable, "-m", "tests.store.killed_writers", space / "out", 200)
    committed, interrupted_writes = map(int, done.stdout.split())
    assert committed > 100 and interrupted_writes >= 100


def test_writers_mergers_and_readers_can_share_a_folder(store):
    def work(first):
        own = Store(store.folder)
        for seed in range(first, 30, 3):
            own.commit([record_of(seed)], "job")
            (own.merge_small if seed % 2 else lambda: own.compact(manifest_of(30)))()
            assert record_of(seed) in read_back(store.folder)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    assert read_back(store.folder) == list(map(record_of, range(30)))


@pytest.mark.parametrize("where", [0.0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.999, None])
def test_damage_anywhere_is_named_and_set_aside(store, caplog, where):
    store.commit([record_of(0)], "job")
    (victim,) = store.segment_paths()
    store.commit([record_of(1)], "job")
    content = bytearray(victim.read_bytes())
    if where is None:
        del content[2000:]
    else:
        content[int(where * len(content))] ^= 0xFF
    victim.write_bytes(content)
    Store(store.folder).verify()
    assert victim.name in caplog.text
    assert [path.read_bytes() for path in (store.folder / "damaged").iterdir()] == [content]
    assert read_back(store.folder) == [record_of(1)]


def test_a_reader_skips_a_damaged_file_and_leaves_it(store, caplog):
    store.commit([record_of(1)], "job")
    (store.segments / "junk.h5").write_bytes(b"junk")
    assert read_back(store.folder) == [record_of(1)]
    assert "junk.h5" in caplog.text and (store.segments / "junk.h5").exists()


@pytest.mark.parametrize("limit", [100, 5000, 20_000])
def test_a_write_that_runs_out_of_room_fails_cleanly(store, limit):
    store.commit(list(map(record_of, range(15))), "job")
    store.commit(list(map(record_of, range(15, 30))), "job")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, before[1]))
    try:
        with pytest.raises(UserError, match="Free some space"):
            store.compact(manifest_of(30))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not list(store.folder.rglob(".*"))
    assert read_back(store.folder) == list(map(record_of, range(30)))


def test_a_newer_format_is_refused_and_left_alone(store, monkeypatch):
    monkeypatch.setattr(write, "VERSION", layout.VERSION + 1)
    store.commit([record_of(0)], "job")
    with pytest.raises(UserError, match="Upgrade alsr"):
        Store(store.folder).begin(manifest_of(1))
    assert len(store.segment_paths()) == 1


def test_someone_elses_results_file_is_not_overwritten(tmp_path):
    with h5py.File(tmp_path / "results.h5", "w") as file:
        file["theirs"] = 1
    with pytest.raises(UserError, match="not alsr's"):
        Store(tmp_path).begin(manifest_of(1))
