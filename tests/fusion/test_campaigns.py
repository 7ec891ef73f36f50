"""Fusion campaigns, through the command line."""

import signal
import sys

import alsr_analysis
import numpy as np
import pandas as pd
import pytest

import alsr
from alsr.store.reader import Reader
from tests.fusion.tables import EFS, fusion_campaign, rows_of
from tests.support import BIN, ROOT, by_sympy, wait_until

RUN = ("run", "campaign.toml", "--out", "out")
STUMP = [sys.executable, str(ROOT / "jobs" / "fusion" / "stump.py")]


def errors_of(space, out="out"):
    return alsr_analysis.leaderboard(space / out).scores.set_index(["method", "rule"])["test_error"]


def test_each_saved_rule_has_the_test_error_of_the_leaderboard(space):
    X, y = rows_of(300, seed=1)
    space.table("test.csv", "y,c,b,z", y, X[:, ::-1])
    mrgp = {"name": "mrgp", "members": 3, "rounds": 2, "settings": {"generations": 2}}
    ridge = {"name": "Ridge", "members": 1, "settings": {"alpha": {"low": 0.1, "high": 1.0}}}
    fusion_campaign(space, [mrgp, EFS | {"features": 2}, ridge], test="test.csv")
    assert "7 trained" in space.alsr(*RUN).stdout
    errors = errors_of(space)
    assert errors["mrgp", "AVE"] < errors["mrgp", "AMP"] < 0.3 < 1 < errors["Ridge", "AVE"]
    for rule in ("AVE", "MAD", "ARM", "bam"):
        space.alsr("fuse", "out", "--method", "mrgp", "--rule", rule, "--save", "model.json")
        (model,) = alsr.load_models(space / "model.json")
        assert np.square(model.predict(X) - y).mean() == pytest.approx(errors["mrgp", rule.upper()])

    each = np.array([by_sympy(member.formula, "zbc", X) for member in model.members])
    said = space.json("predict", "model.json", "test.csv")
    np.testing.assert_allclose([said["predictions"], said["spread"]], [each[0], each.std(0)], 1e-6)
    assert model.members[0].formula in space.alsr("show", "model.json").stdout
    bounds = [word for name in "bcz" for word in ("--bounds", f"{name}=-2:2")]
    suggested = space.json(
        "suggest", "test.csv", "--target", "y", *bounds, "--model", "model.json", "--learner", "efs"
    )
    assert model.spread(suggested["points"][0]) > np.quantile(model.spread(X), 0.95)
    refused = space.alsr("fuse", "out", "--method", "Ridge", "--save", "x.json", status=2)
    assert "only formulas can be saved" in refused.stderr

    assert "mrgp" in space.alsr("report", "out").stdout
    members = pd.read_csv(space / "out" / "report" / "members.csv")
    assert members["features"].str.count(" ").tolist() == [2] * 3 + [1] * 3 + [2]
    assert members.query("method == 'mrgp'")["settings"].nunique() > 1
    assert (space / "out" / "report" / "leaderboard-1.pdf").exists()


def test_the_test_rows_decide_nothing(space):
    X, y = rows_of(100, seed=1)
    saved = []
    for out, answers in (("out", y), ("other", -y)):
        space.table("test.csv", "z,b,c,y", X, answers)
        fusion_campaign(space, test="test.csv")
        space.alsr("run", "campaign.toml", "--out", out)
        space.alsr("fuse", out, "--rule", "ARM", "--save", "model.json")
        saved.append((space / "model.json").read_text())
    assert saved[0] == saved[1]


def test_ranks_and_an_interrupted_run_give_the_same_fusion_and_partial_work_counts(space):
    fusion_campaign(space, [EFS | {"members": 2, "rounds": 60, "settings": {"generations": 50}}])
    space.call("mpiexec", "-n", 2, "alsr", "run", "campaign.toml", "--out", "ranks")
    with space.started(BIN / "alsr", *RUN, "--workers", 1, "--threads", 1) as process:
        wait_until(lambda: len(Reader(space / "out").scan()), 120, "a checkpoint")
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    early = alsr_analysis.leaderboard(space / "out").scores.iloc[0]
    assert early["trained"] < 2 and early["test_error"] < 0.3
    space.alsr(*RUN)
    assert errors_of(space).to_dict() == errors_of(space, "ranks").to_dict()


def test_classes_with_every_kind_of_learner_and_every_kind_of_failure(space):
    X, y = rows_of(1500)
    frame = pd.DataFrame(X, columns=list("zbc")).assign(y=np.where(y > 0, "=up", "down"))
    frame.to_csv(space / "data.csv", index=False)

    def program(name, text, **keys):
        space.write(f"{name}.sh", text)
        return {"name": name, "command": ["sh", f"{name}.sh"], "members": 1, **keys}

    slow = {"hidden_layer_sizes": [500, 500], "max_iter": 10**6, "n_iter_no_change": 10**6}
    methods = [
        {
            "name": "gp-function",
            "members": 5,
            "rounds": 1,
            "rows": 0.5,
            "settings": {"generations": 4},
        },
        {"name": "forest", "learner": "sklearn.ensemble.RandomForestClassifier", "members": 1},
        {"name": "stump", "command": STUMP, "members": 2, "settings": {"cuts": {"choose": [5, 9]}}},
        program("cheat", '[ "$1" = -train ] && touch model || cut -d, -f4 "$2" > "$6"'),
        program("crash", "echo no licence >&2; exit 3"),
        program("hang", "sleep 100", seconds=0.1),
        program("short", '[ "$1" = -train ] && touch model || echo 1 > "$6"'),
        {"name": "MLPClassifier", "members": 1, "seconds": 0.2, "settings": slow},
    ]
    fusion_campaign(space, methods, task="classification", positive="=up")
    space.alsr(*RUN, status=1)
    ended = {row["method"]: (row["stop_reason"], row["error"]) for row in space.export()}
    assert ended["crash 1"] == ("error", "exit status 3: no licence")
    assert ended["hang 1"][0] == ended["MLPClassifier 1"][0] == "deadline"
    assert "each with one 0 or 1" in ended["short 1"][1]
    errors = errors_of(space)
    assert ended["cheat 1"][0] == "trained" and np.isnan(errors["cheat", "AMP"])
    assert errors["all", "logistic"] < errors["all", "AMP"] < errors["stump", "vote"] < 0.4
    assert "4 of 13 members failed" in space.alsr("report", "out").stdout

    space.alsr("fuse", "out", "--method", "gp-function", "--save", "model.json")
    said = space.json("predict", "model.json", "data.csv")["predictions"]
    assert np.mean(said == frame["y"]) > 0.75
    assert "\n'=up," in space.alsr("predict", "model.json", "data.csv").stdout
