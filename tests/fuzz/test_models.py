"""A saved model or learner with one fault is read, or refused in words."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import alsr
from alsr.cli import main
from alsr.fusion.rules import Combination
from tests.fuzz.mutants import IN_JSON, damaged, mutants

MEMBER = alsr.Model("2*x", ("x", "z"), ("x", "z (m)"))
MODELS = {
    "formula": MEMBER,
    "fused": alsr.FusedModel((MEMBER, MEMBER), Combination("BAM", np.array([1.0, 0.0])), "y"),
    "classes": alsr.FusedModel((MEMBER,), Combination("vote", np.ones(1)), "y", ("no", "yes")),
}


def faulty(path, count):
    """Rewrites the file with each fault in turn."""
    content = path.read_bytes()
    replaced = (json.dumps(mutant).encode() for mutant in mutants(json.loads(content), IN_JSON))
    for each in [*replaced, *damaged(content, count)]:
        path.write_bytes(each)
        yield path


@pytest.mark.parametrize("kind", MODELS)
def test_models(space, kind):
    MODELS[kind].save(space / "model.json")
    data, statuses = space.write("data.csv", "x,z (m)\n3,4\n"), []
    for path in faulty(space / "model.json", 100):
        for command in (["predict", path, data], ["show", path, "--as", "numpy"]):
            result = CliRunner().invoke(main, list(map(str, command)), catch_exceptions=False)
            assert result.exit_code == 0 or f"Error: {space.folder}" in result.stderr
            statuses.append(result.exit_code)
    assert set(statuses) == {0, 2}


def test_a_saved_learner_is_refused_unless_it_is_as_it_was(space):
    learner = alsr.ActiveLearner(
        {"x": (1, 2)}, learner="stackgp", settings={"generations": 2, "carried": 1}
    )
    learner.tell([1, 1.5, 2], [2, 3, 4])
    learner.save(space / "learner.json")
    whole, refused = json.loads((space / "learner.json").read_text()), 0
    for path in faulty(space / "learner.json", 100):
        try:
            assert alsr.ActiveLearner.load(path).formula == learner.formula
            assert json.loads(path.read_text()) == whole
        except alsr.UserError as error:
            refused += str(error).startswith(str(path))
    assert refused > 1000
