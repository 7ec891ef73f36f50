"""A fusion campaign or a fused model with one value replaced is read, or refused in words."""

import contextlib
import copy
import datetime
import json

import numpy as np
import pytest

import alsr
from alsr.campaign.load import resolve_campaign
from alsr.fusion.rules import Combination
from tests.fusion.tables import rows_of

JUNK = [0, -1, 10**30, 0.5, float("nan"), True, "", "\0", "x" * 300, [], [[]], ["a", 1], {}]
JUNK += [{"choose": []}, {"choose": [{}]}, {"low": 1}, {"low": 0, "high": 1e400}]
JUNK += [{"low": 1, "high": 9, "step": 0}]


def places(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def mutants(document, junk):
    for *parents, key in places(document):
        for value in junk:
            node = mutant = copy.deepcopy(document)
            for parent in parents:
                node = node[parent]
            node[key] = value
            yield mutant


def test_campaigns(space):
    space.table("data.csv", "a,b,c,y", *rows_of(8))
    problem = {"name": "p", "data": "data.csv", "target": "y", "ignore": ["c"], "test_share": 0.1}
    settings = {"operators": {"choose": ["W"], "weights": [1]}, "max_size": {"low": 5, "high": 9}}
    methods = [
        {"name": "efs", "members": 1, "rows": 0.5, "features": 2, "settings": settings},
        {"name": "c", "command": ["sh", "x"], "members": 1, "model": "m", "settings": {"k": 1}},
    ]
    document = {"seeds": 1, "fusion": {"keep": 2}, "problem": [problem], "method": methods}
    read = []
    for mutant in mutants(document, [*JUNK, datetime.date(2020, 1, 1)]):
        with contextlib.suppress(alsr.UserError):
            read.append(resolve_campaign(mutant, space.folder).text)
    assert 10 < len(read) < 150


@pytest.mark.parametrize("classes", [(), ("no", "yes")])
def test_fused_models(tmp_path, classes):
    member, path = alsr.Model("x", ("x",), ("x",)), tmp_path / "model.json"
    combination = Combination("BAM", np.array([1.0, 0.0]))
    alsr.FusedModel((member, member), combination, "y", classes).save(path)
    refusals = []
    for mutant in mutants(json.loads(path.read_text()), [*JUNK, None]):
        path.write_text(json.dumps(mutant))
        try:
            assert alsr.load_models(path)[0].predict([[3.0]]).shape == (1,)
        except alsr.UserError as error:
            refusals.append(str(error))
    assert len(refusals) > 200 and all(text.startswith(f"{path}: ") for text in refusals)
