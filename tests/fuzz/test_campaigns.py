"""A campaign or a site profile with one fault is read, or refused in words."""

import contextlib
import datetime

import pytest

from alsr.campaign.load import load_campaign, resolve_campaign
from alsr.errors import UserError
from alsr.execution.slurm.scripts import plain_scripts
from alsr.execution.slurm.site import Site
from alsr.validation import validate
from tests.fusion.tables import rows_of
from tests.fuzz.mutants import JUNK, damaged, mutants
from tests.support import ROOT

IN_TOML = [*JUNK, datetime.date(2020, 1, 1)]
RANGES = {"x": [1, 5, "log", 0.5]}
PROBLEMS = {
    "formula": {"formula": "2*x", "variables": RANGES, "number": 1, "title": "t"},
    "function": {"function": "own.py:f", "variables": RANGES, "formula": "x", "timeout": 5.0},
    "command": {"command": ["sh", "run.sh", "{x}"], "variables": RANGES},
    "data": {"data": "data.csv", "target": "y", "held_out": 0.3, "tolerance": 0.1},
}


def count_read(read, inputs):
    count = 0
    for each in inputs:
        with contextlib.suppress(UserError):
            count += bool(read(each))
    return count


@pytest.fixture
def resolve(space):
    space.table("data.csv", "a,b,c,y", *rows_of(8))
    space.write("own.py", "def f(*arguments, **named):\n    return 1\n")
    return lambda document: resolve_campaign(document, space.folder).text


@pytest.mark.parametrize("kind", PROBLEMS)
def test_problems(resolve, kind):
    document = {"problem": [{"name": "p", **PROBLEMS[kind]}]}
    assert resolve(document) and count_read(resolve, mutants(document, IN_TOML)) < 40


def test_methods(resolve):
    settings = {"operators": ["+", "*"], "formulas": ["mu"], "without": ["distil"], "islands": 2}
    methods = [
        {"name": "a", "sampler": "std", "uncertainty": "own.py:f", "ensemble": "first-k"},
        {"name": "b", "sampler": "own.py:f", "learner": "efs", "settings": {"operators": "WX"}},
    ]
    document = {"problems": ["I.12.1"], "methods": ["a", "b", "sobol"], "seeds": [0, 3]}
    document |= {"learner": "hybrid", "settings": settings, "method": methods, "noise": 0.1}
    document |= {"max_points": 9, "max_cpu_seconds": 1.5, "judge": "any", "stop": "confident"}
    assert resolve(document) and count_read(resolve, mutants(document, IN_TOML)) < 80


def test_fusion(resolve):
    problem = {"name": "p", "data": "data.csv", "target": "y", "ignore": ["c"], "test_share": 0.1}
    settings = {"operators": {"choose": ["W"], "weights": [1]}, "max_size": {"low": 5, "high": 9}}
    methods = [
        {"name": "efs", "members": 1, "rows": 0.5, "features": 2, "settings": settings},
        {"name": "c", "command": ["sh", "x"], "members": 1, "model": "m", "settings": {"k": 1}},
    ]
    document = {"seeds": 1, "fusion": {"keep": 2}, "problem": [problem], "method": methods}
    assert resolve(document) and count_read(resolve, mutants(document, IN_TOML)) < 180


def test_a_file_with_a_wrong_byte(space):
    def read(content):
        (space / "c.toml").write_bytes(content)
        return load_campaign(space / "c.toml")

    assert 0 < count_read(read, damaged((ROOT / "jobs" / "demo.toml").read_bytes(), 300)) < 250


def test_site_profiles():
    document = Site(modules=["a"], options=["--qos=long"], account="b", array_throttle=2)
    faulty = mutants(document.model_dump(exclude_none=True), IN_TOML)
    assert 0 < count_read(lambda table: plain_scripts(validate(Site, table)), faulty) < 40
