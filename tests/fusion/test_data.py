"""Campaign files, conversion, splits and shares."""

import re

import h5py
import numpy as np
import pytest

from alsr import UserError
from alsr.campaign.load import load_campaign
from alsr.fusion.convert import convert_tables
from alsr.fusion.dataset import SPLITS, TRAINING, Dataset
from alsr.fusion.shares import Share
from alsr.tables import table
from tests.fusion.tables import EFS, fusion_campaign, rows_of
from tests.support import ROOT


def converted(space, methods=(EFS,), **problem):
    manifest = load_campaign(fusion_campaign(space, methods, **problem))
    convert_tables(manifest, space / "out")
    return Dataset(space / "out", manifest.cells[0].setup["problem"]), manifest


def rows_in(dataset, split, stride=1):
    return [
        (*x, y)
        for b in dataset.blocks(split, stride)
        for x, y in zip(b.X.tolist(), b.y, strict=True)
    ]


def test_a_messy_file_read_in_parts_gives_the_clean_files_splits(space, monkeypatch):
    X, y = (each.round(5) for each in rows_of(1500))
    X[:900, 1] = 7  # constant in the first part
    space.table("data.csv", "z,b,c,y", np.vstack([X, X[:200]]), np.append(y, y[:200] + 1))
    clean, _ = converted(space)
    lines = [
        ";".join(map(repr, row)).replace(".", ",")
        for row in np.loadtxt(space / "data.csv", delimiter=",", skiprows=1).tolist()
    ]
    lines[1000:1000] = ["", "# a remark", "1;2;3;n/a"]
    space.write("messy.csv", "My rows\r\n\r\nz;b;c;Y\r\n" + "\r\n".join(lines))
    monkeypatch.setattr(table, "PART_BYTES", 9000)
    messy, _ = converted(space, data="messy.csv")
    splits = [rows_in(clean, split) for split in SPLITS]
    for split, rows in zip(SPLITS, splits, strict=True):
        np.testing.assert_allclose(sorted(rows_in(messy, split)), sorted(rows), 1e-14)
    assert [len(rows) / 1700 for rows in splits] == pytest.approx([0.6, 0.2, 0.2], abs=0.04)
    points = [{row[:3] for row in rows} for rows in splits]
    assert sum(map(len, points)) == len(set.union(*points)) == 1500  # replicates stay together


def test_an_error_in_a_later_part_names_its_line_and_leaves_no_file(space, monkeypatch):
    lines = [f"{n},{n % 2}" for n in range(2000)]
    lines[1500] = "5,2"
    space.write("data.csv", "x,y\n" + "\n".join(lines))
    monkeypatch.setattr(table, "PART_BYTES", 3000)
    with pytest.raises(UserError, match="line 1502 has a third class, '2'"):
        converted(space, task="classification")
    assert not list((space / "out" / "data").iterdir())


@pytest.mark.parametrize("wanted", [5, 700, 5000, 10**6])
def test_a_share_is_distinct_training_rows_and_reads_no_others(space, monkeypatch, wanted):
    space.table("data.csv", "z,b,c,y", *rows_of(12_000))
    dataset, manifest = converted(space, [EFS | {"rows": wanted}])
    training, read, original = set(rows_in(dataset, TRAINING)), [], h5py.Dataset.__getitem__

    def counting(self, key):
        read.append(len(block := original(self, key)))
        return block

    monkeypatch.setattr(h5py.Dataset, "__getitem__", counting)
    X, y, *_ = Share.draw(manifest.cells[0].setup, 0, dataset).read(dataset)
    rows = set(map(tuple, np.column_stack([X, y]).tolist()))
    assert rows <= training and len(rows) == sum(read) == min(wanted, len(training))


def test_classes_in_any_case_and_order_are_split_and_sampled_apart(space):
    labels = ["Sick", "sick"] * 100 + ["well"] * 800
    space.write("data.csv", "x,y\n" + "".join(f"{n},{label}\n" for n, label in enumerate(labels)))
    method = EFS | {"rows": 100, "positive_share": 0.5}
    dataset, manifest = converted(space, [method], task="classification", positive="SICK")
    assert dataset.classes == ("well", "Sick")
    X, y, *_ = Share.draw(manifest.cells[0].setup, 0, dataset).read(dataset)
    assert y.sum() == 50 and ((X[:, 0] < 200) == y).all()
    assert rows_in(dataset, TRAINING, 7) == rows_in(dataset, TRAINING)[::7]


@pytest.mark.parametrize(
    ("method", "problem", "message"),
    [
        ({"learner": "Rigde"}, {}, "Did you mean 'Ridge'"),
        ({"learner": "Ridge"}, {}, "Ridge has no setting 'generations'"),
        ({"learner": "SVC", "settings": {}}, {}, "no learner 'SVC' for regression"),
        ({"settings": {"max_size": {"low": 1, "high": 99}}}, {}, "max_size: should be less"),
        ({"settings": {"operators": {"choose": ["WX", "Q"]}}}, {}, "unknown operator 'Q'"),
        ({"rows": 1.5}, {}, "a count such as 500"),
        ({"rows": 1}, {}, "a count such as 500"),
        ({"features": {"low": 3, "high": 1}}, {}, "range is reversed"),
        ({"command": "./absent"}, {}, "is no program"),
        ({"name": "all"}, {}, "stands for all methods"),
        ({}, {"target": "w"}, "no column 'w'"),
        ({}, {"test": "data.csv"}, "the test file is the training file"),
        ({}, {"data": "absent.csv"}, "is no file"),
        ({}, {"false_negative_weight": 0.3}, "need task"),
        ({}, {"task": "classification"}, "a third class"),
        ({}, {"fusion_share": 0.0001}, "the fusion split gets 0 rows"),
    ],
)
def test_mistakes_are_refused_before_any_member_runs(space, method, problem, message):
    with pytest.raises(UserError, match=message):
        converted(space, [EFS | method], **problem)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "jobs" / "fusion").glob("*.toml")), ids=lambda p: p.name
)
def test_the_campaigns_in_jobs_load_on_tables_of_their_shape(space, path):
    rows = np.random.default_rng(0).integers(2, size=(20, 12))
    for name in re.findall(r'^(?:data|test) = "(.*)"', path.read_text(), re.M):
        header = "a,b,c,d,e,f,g,h,i,j,k,class" * ("magic" in name)
        space.table(name, header, rows := rows[::-1])
    assert load_campaign(space.write("campaign.toml", path.read_text())).is_fusion
