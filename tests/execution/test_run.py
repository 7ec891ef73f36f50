"""Whole campaigns, through the command line."""

import json
import os
import random
import signal
import time

import h5py
import numpy as np
import psutil
import pytest

from alsr.active.methods import SAMPLERS
from alsr.problems.catalogue import catalogue
from tests.support import BIN, by_sympy, wait_until

RUN = ("run", "campaign.toml", "--out", "out")
LONG = {"problems": ["I.9.18"], "max_points": 40, "settings": {"generations": 600}}


def test_one_seed_gives_one_course_on_any_threads_processes_and_ranks(space):
    hybrid = {
        "name": "hybrid",
        "sampler": "auto",
        "learner": "hybrid",
        "settings": {"generations": 4},
        "noise": 0.01,
    }
    space.campaign(
        problems=["I.12.1", "III.9.52"],
        methods=[*SAMPLERS.keys() - {"correlation"}, "hybrid"],
        method=[hybrid],
        max_points=12,
    )
    done = space.alsr(*RUN, "--workers", 1, "--threads", 1)
    expected = space.courses()
    assert len(expected) == 2 * len(SAMPLERS)
    assert "Median points" in done.stdout and "> 12 (0)" in done.stdout
    for out, prefix, options in [
        ("threads", [], ["--workers", 2, "--threads", 3]),
        ("one-rank", ["mpiexec", "-n", 1], []),
        ("ranks", ["mpiexec", "-n", 3], ["--threads", 2]),
    ]:
        space.call(*prefix, "alsr", "run", "campaign.toml", "--out", out, *options)
        assert space.courses(out) == expected, out
    starts = {
        tuple(course[2][:18]) for (problem, *_), course in expected.items() if problem == "III.9.52"
    }
    assert len(starts) == 1


def test_results_hold_true_responses_errors_settings_and_versions(space):
    space.campaign(problems=["I.6.2"], methods=["entropy-de"], max_points=8)
    space.alsr(*RUN)
    problem = catalogue()["I.6.2"]
    with h5py.File(space / "out" / "results.h5") as file:
        assert file.attrs["version"] == 1
        X, y = file["inputs/value"][()].reshape(8, 2), file["queries/response"][()]
        np.testing.assert_allclose(y, by_sympy(problem.formula, problem.space.names, X), 1e-12)
        rounds = {name: column[()] for name, column in file["rounds"].items()}
        assert json.loads(file["setups/json"][0])["learner"]["settings"]["mutation_rate"] == 79
        assert json.loads(file["environments/json"][0])["versions"]["numpy"] == np.__version__
    assert rounds["points"].tolist() == [3, 4, 5, 6, 7, 8]
    assert np.isfinite(rounds["uncertainty"][rounds["origin"] == b"optimiser"]).all()
    predictions = by_sympy(rounds["formula"][-1].decode(), problem.space.names, X)
    assert rounds["training_error"][-1] == pytest.approx(np.mean((predictions - y) ** 2) / y.var())


def test_a_query_where_the_oracle_fails_counts_and_is_not_repeated(space):
    problem = {
        "name": "p",
        "formula": "sqrt(a - 3)*exp(sin(a*b))",
        "variables": {"a": [1, 5], "b": [1, 5]},
    }
    space.campaign(problem=[problem], methods=["std"], max_points=25)
    space.alsr(*RUN)
    _, _, X, y, _ = space.courses()["p", "std", 0]
    assert "nan" in y and len(y) == len(np.unique(np.reshape(X, (-1, 2)), axis=0)) == 25


def test_only_what_is_new_runs_and_nothing_old_is_touched(space):
    base = {"problems": ["I.12.1", "I.9.18"], "seeds": 2}
    space.campaign(**base, max_points=5)
    space.alsr(*RUN)
    first = space.export()
    space.campaign(**base | {"seeds": 3}, max_points=9, methods=["uniform", "std"])
    space.alsr(*RUN)
    space.alsr("run", "campaign.toml", "--out", "direct")
    assert space.courses() == space.courses("direct")
    second = space.export()
    assert [row in second for row in first] == [True, True, False, False]  # the unsolved went on

    space.campaign(**base, max_points=5, settings={"population": 50, "generations": 15})
    space.alsr(*RUN)
    third = space.export()
    assert len(third) == 4 and not {row["setup_id"] for row in third} & {
        row["setup_id"] for row in second
    }
    earlier = [row for row in space.export("out", "--all") if row.pop("current") == "False"]
    assert sorted(earlier, key=str) == sorted(second, key=str)


def test_methods_that_differ_only_in_name_share_their_trials(space):
    space.campaign(
        problems=["I.6.2"],
        methods=["uniform", "twin"],
        method=[{"name": "twin", "sampler": "uniform"}],
        max_points=4,
    )
    space.alsr(*RUN, "--workers", 2)
    first, second = space.export()
    assert first | {"method": "twin"} == second


def test_a_cpu_cap_ends_a_trial_and_a_higher_one_extends_it(space):
    for seconds in (0.01, 0.5):
        space.campaign(**LONG, max_cpu_seconds=seconds)
        space.alsr(*RUN)
        (trial,) = space.export()
        assert trial["stop_reason"] == "max_cpu_seconds" and float(trial["cpu_seconds"]) >= seconds


def test_a_claim_is_stored_beside_the_verdict_and_is_final(space):
    trap = {
        "name": "trap",
        "formula": "a*b + exp(40*(a - 7))",
        "variables": {"a": [1, 5], "b": [1, 5]},
    }
    space.campaign(
        problems=["I.12.1", "trap"], problem=[trap], learner="hybrid", settings={}, stop="confident"
    )
    space.alsr(*RUN)
    right, _ = rows = space.export()
    assert [(row["stop_reason"], row["confident"], row["points"]) for row in rows] == [
        ("confident", "True", "5")
    ] * 2
    assert right["status"] == "solved" and float(right["validation_error"]) < 1e-14
    space.alsr(*RUN)
    assert space.export() == rows


@pytest.mark.parametrize("launcher", [[], ["mpiexec", "-n", "2"]], ids=["local", "mpi"])
def test_kills_and_interrupts_change_nothing(space, compiled, launcher):
    space.campaign(**LONG, methods=["uniform", "entropy"])
    space.alsr("run", "campaign.toml", "--out", "direct")
    rng = random.Random(0)
    with space.started(*launcher, BIN / "alsr", *RUN) as run:
        saved = wait_until(space.stored_points)
        assert 0 < saved < 80
        assert "running     0" not in space.alsr("status", "out").stdout
        family = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
        for process in family:
            process.kill()
    with space.started(*launcher, BIN / "alsr", *RUN) as run:
        wait_until(lambda: list((space / "out" / "running").glob("*.json")))
        time.sleep(1.5 + rng.random())
        os.killpg(run.pid, signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=15)[1]
    assert space.stored_points() >= saved
    space.call(*launcher, BIN / "alsr", *RUN)
    assert space.courses() == space.courses("direct")


def test_ctrl_c_stops_in_the_middle_of_an_endless_round(space, compiled):
    space.campaign(problems=["I.9.18"], settings={"generations": 10**8})
    with space.started(BIN / "alsr", *RUN) as run:
        wait_until(lambda: "running     1" in space.alsr("status", "out", status=None).stdout)
        workers = psutil.Process(run.pid).children()
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(15) == 130
    assert workers and not any(worker.is_running() for worker in workers)


def test_two_jobs_on_one_folder_give_each_trial_once(space):
    space.campaign(problems=["I.6.2", "I.12.1"], seeds=30, max_points=6)
    with space.started(BIN / "alsr", *RUN) as first, space.started(BIN / "alsr", *RUN) as second:
        while first.poll() is None or second.poll() is None:
            space.alsr("status", "out", status=None)
    assert (first.returncode, second.returncode) == (0, 0)
    space.alsr("run", "campaign.toml", "--out", "direct")
    assert len(space.export()) == 60 and space.courses() == space.courses("direct")


def test_a_damaged_files_trials_run_again(space):
    space.campaign(problems=["I.6.2"], seeds=2, max_points=5)
    space.alsr(*RUN)
    expected = space.courses()
    for path in (space / "out").rglob("*.h5"):
        path.write_bytes(path.read_bytes()[:-100])
    assert space.alsr(*RUN).stderr.count("is damaged and was moved") == 2
    assert space.courses() == expected


def test_a_full_disk_is_explained_and_the_run_resumes(space):
    if space.call("unshare", "--map-root-user", "--mount", "true", status=None).returncode:
        pytest.skip("cannot mount a small disk here")
    space.campaign(problems=["I.6.2"], seeds=60, max_points=6)
    script = """
        mkdir disk; mount -t tmpfs -o size=100k none disk
        alsr run campaign.toml --out disk/out; echo "status $?"
        mount -o remount,size=20m disk
        alsr run campaign.toml --out disk/out && cp -r disk/out out
    """
    done = space.call("unshare", "--map-root-user", "--mount", "bash", "-c", script)
    assert "status 2" in done.stdout and "No space left on device" in done.stderr
    assert len(space.courses()) == 60


def test_names_and_formulas_stay_text_in_a_spreadsheet(space):
    space.campaign(problem=[{"name": "=1+1", "formula": "-2*a", "variables": {"a": [1, 2]}}])
    space.alsr(*RUN)
    (row,) = space.export()
    assert row["problem"] == "'=1+1" and row["formula"].startswith("(-")


@pytest.mark.parametrize(
    "command", [["status"], ["export", "--csv", "x.csv"], ["compact"], ["cancel"]]
)
def test_a_foreign_folder_is_explained(space, command):
    assert "holds no campaign" in space.alsr(command[0], ".", *command[1:], status=2).stderr


def test_an_unwritable_folder_is_explained_before_any_work(space):
    space.campaign(problems=["I.6.2"])
    space.write("file", "")
    assert (
        "cannot write to"
        in space.alsr("run", "campaign.toml", "--out", "file/out", status=2).stderr
    )


def test_an_estimate_from_a_pilot_brackets_what_the_campaign_then_takes(space, compiled):
    space.campaign(problems=["I.9.18"], seeds=30, max_points=6, settings={"generations": 100})
    table = space.alsr("estimate", "campaign.toml", "--seconds", 1, "--nodes", 2).stdout
    low, _, high = (float(hours) for hours in table.splitlines()[2].split()[-3:])
    space.alsr(*RUN)
    spent = sum(float(row["cpu_seconds"]) for row in space.export()) / 3600
    assert low / 5 < spent < 5 * high and "2 x 40 cores" in table
    assert space.alsr("estimate", "out").stdout.splitlines()[2].split()[-3:] == ["0", "0", "0"]
