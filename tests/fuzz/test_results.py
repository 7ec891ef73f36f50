"""Whatever befalls one file of a results folder, readers give true results or name the file."""

import json
import os

import h5py
import numpy as np
import pytest
from click.testing import CliRunner

from alsr.campaign.load import load_campaign
from alsr.cli import main
from alsr.errors import UserError
from alsr.fusion.convert import convert_tables
from alsr.fusion.dataset import SPLITS, Dataset
from alsr.manifest import Manifest
from alsr.store import heartbeat
from alsr.store.writer import Store
from tests.fusion.tables import fusion_campaign
from tests.fuzz.mutants import IN_JSON, damaged, mutants
from tests.store.records import manifest_of, record_of

COUNT = int(os.environ.get("ALSR_FUZZ_COUNT", "100"))


def alsr(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "out")
    store.begin(manifest_of(3))
    store.commit([record_of(0), record_of(1)], "job")
    return store


@pytest.mark.parametrize("victim", ["segment", "snapshot"])
def test_a_wrong_byte_loses_nothing_that_another_file_holds(store, victim):
    store.compact(manifest_of(3))
    commands = [("status", store.folder), ("export", store.folder, "--csv", "-")]
    expected = [alsr(*command).stdout for command in commands]
    path = store.snapshot if victim == "snapshot" else store.segment_paths()[0]
    for content in damaged(path.read_bytes(), COUNT):
        path.write_bytes(content)
        assert [alsr(*command).stdout for command in commands] == expected


def write_foreign(path):
    with h5py.File(path, "w") as file:
        file["trials/seed"] = 1


@pytest.mark.parametrize(
    "make", [write_foreign, os.mkdir, os.mkfifo, lambda path: path.symlink_to("nowhere")]
)
def test_a_stranger_among_the_segments_is_named(store, make):
    make(store.segments / "odd.h5")
    assert "odd.h5" in alsr("status", store.folder).stderr


def test_a_changed_manifest_is_no_manifest():
    whole = json.loads(manifest_of(2).text)
    for mutant in mutants(whole, IN_JSON):
        try:
            assert Manifest.parse(json.dumps(mutant)) is None or mutant == whole
        except UserError as error:
            assert mutant.get("version") != whole["version"] and "version" in str(error)


def test_a_changed_heartbeat_is_passed_over(store):
    heartbeat.beat(store.folder, "job", running=1, cores=2)
    (path,) = (store.folder / "running").iterdir()
    assert len(heartbeat.live_jobs(store.folder)) == 1
    for mutant in mutants(json.loads(path.read_text()), [-1, "", None, []]):
        path.write_text(json.dumps(mutant))
        assert heartbeat.live_jobs(store.folder) == []


def test_a_wrong_byte_in_a_converted_table_never_gives_wrong_rows(space):
    manifest = load_campaign(fusion_campaign(space))
    convert_tables(manifest, space.folder)
    (path,) = (space / "data").iterdir()

    def read():
        with Dataset(space.folder, manifest.cells[0].setup["problem"]) as dataset:
            return np.vstack([np.c_[rows.X, rows.y] for s in SPLITS for rows in dataset.blocks(s)])

    expected, refused = read(), 0
    for content in damaged(path.read_bytes(), COUNT):
        path.write_bytes(content)
        try:
            np.testing.assert_array_equal(read(), expected)
        except UserError as error:
            refused += "damaged" in str(error)
    assert refused > COUNT / 2
