import os
import signal
import sys

import h5py
import numpy as np

from tests.support import BIN, wait_until

RANGES = {"a": [1, 5], "b": [1, 5]}
HYBRID = {"learner": "hybrid", "settings": {"generations": 10}, "methods": ["auto"]}
LOGGED = """
def measure(a, b):
    with open("calls.log", "a") as log:
        print(a, b, file=log)
    print("chatter")
    return {}
"""


def test_a_function_without_an_answer_key_stops_when_the_learner_is_confident(space):
    space.write("lab.py", LOGGED.format("2.5*a/b"))
    space.campaign(
        **HYBRID, problem=[{"name": "p", "function": "lab.py:measure", "variables": RANGES}]
    )
    space.alsr("run", "campaign.toml", "--out", "out")
    (trial,) = space.export()
    assert (trial["stop_reason"], trial["points"], trial["formula"]) == (
        "confident",
        "5",
        "2.5*a/b",
    )
    assert len((space / "calls.log").read_text().splitlines()) == 5


def test_under_mpi_a_simulator_may_start_an_mpi_of_its_own(space):
    space.write(
        "lab.py", "def f(a, b):\n    from mpi4py import MPI\n    return MPI.COMM_WORLD.size"
    )
    problem = {"name": "p", "function": "lab.py:f", "variables": RANGES, "timeout": 20}
    space.campaign(problem=[problem], max_points=3)
    space.call("mpiexec", "-n", 2, "alsr", "run", "campaign.toml", "--out", "out")
    with h5py.File(space / "out" / "results.h5") as file:
        assert file["queries/response"][()].tolist() == [1, 1, 1]


def test_a_commands_failures_and_time_outs_are_recorded_and_count_as_points(space):
    space.write(
        "sim.py",
        "import os, sys, time\n"
        "open('count', 'a').write('.'); n = os.path.getsize('count')\n"
        "if n == 1: sys.exit('mesh failed')\n"
        "if n == 2: time.sleep(60)\n"
        "print('result =', 'oops' if n == 3 else float(sys.argv[1]) * float(sys.argv[2]))\n",
    )
    command = [sys.executable, "sim.py", "{a}", "{b}"]
    space.campaign(
        **HYBRID, problem=[{"name": "p", "command": command, "timeout": 2, "variables": RANGES}]
    )
    space.alsr("run", "campaign.toml", "--out", "out")
    with h5py.File(space / "out" / "results.h5") as file:
        failures = file["queries/failure"].asstr()[()].tolist()
        assert np.isnan(file["queries/response"][:3]).all()
    assert failures[:2] == ["exit status 1: mesh failed", "no answer within 2 s"]
    assert "oops" in failures[2] and not any(failures[3:])
    assert space.export()[0]["formula"] == "a*b"


def test_an_oracle_that_always_fails_fails_its_trial(space):
    space.campaign(problem=[{"name": "p", "command": "false", "variables": RANGES}])
    assert (
        "10 queries failed in a row"
        in space.alsr("run", "campaign.toml", "--out", "out", status=1).stderr
    )


def test_no_paid_answer_is_bought_twice_after_a_kill(space, compiled):
    space.write("lab.py", LOGGED.format("(a*b*1e6) % 1"))
    problem = {"name": "p", "function": "lab.py:measure", "variables": RANGES}
    space.campaign(problem=[problem], max_points=4, settings={"generations": 6000})
    with space.started(BIN / "alsr", "run", "campaign.toml", "--out", "out") as run:
        wait_until(lambda: space.stored_points() == 3)  # while the first search is still running
        os.killpg(run.pid, signal.SIGKILL)
    space.alsr("run", "campaign.toml", "--out", "out")
    calls = np.loadtxt(space / "calls.log")
    assert calls.ravel().tolist() == space.courses()["p", "uniform", 0][2]
    assert len(calls) == 4


def test_a_data_file_is_a_pool_judged_on_rows_that_cannot_be_asked_for(space):
    X = np.random.default_rng(0).uniform(1, 5, (16, 2))
    space.table("rows.csv", "Mass (kg),b,y", X, np.round(X[:, 0] * X[:, 1], 2))
    strict = {"name": "strict", "data": "rows.csv", "target": "y"}
    space.campaign(**HYBRID, problem=[strict, {**strict, "name": "loose", "tolerance": 1e-4}])
    space.alsr("run", "campaign.toml", "--out", "out")
    first, second = space.export()
    assert (first["status"], first["stop_reason"], first["points"]) == (
        "unsolved",
        "exhausted",
        "12",
    )
    assert (second["status"], second["formula"]) == ("solved", "Mass*b")
    asked = np.reshape(space.courses()["strict", "auto", 0][2], (-1, 2))
    assert len({tuple(row) for row in asked} & {tuple(row) for row in X}) == 12
