"""Trials that raise or kill their process, by way of a user's sampler."""

import sys

import pytest

from tests.support import BIN

PLUGINS = """
import os, pathlib, time

def centre(rng, situation):
    return situation.candidates(rng, 1)[0]

def fragile(rng, situation):
    if len(situation.asked) == 5 and not pathlib.Path("mended").exists():
        raise ZeroDivisionError("bad luck")
    return centre(rng, situation)

def deadly(rng, situation):
    time.sleep(0.3)
    os.kill(os.getpid(), 9)

def slow(rng, situation):
    time.sleep(0.3)
    return centre(rng, situation)

def spread(predictions):
    return predictions.max(axis=0) - predictions.min(axis=0)
"""
RUN = (BIN / "alsr", "run", "campaign.toml", "--out", "out")


def campaign(space, *samplers):
    space.write("mine.py", PLUGINS)
    tables = [{"name": name, "sampler": f"mine.py:{name}"} for name in samplers]
    space.campaign(problems=["I.9.18"], methods=[], method=tables, max_points=7)


def test_a_trial_that_raises_is_recorded_and_can_be_retried(space):
    campaign(space, "fragile", "centre")
    assert "ZeroDivisionError: bad luck" in space.call(*RUN, status=1).stderr
    failed, other = space.export()
    assert (failed["status"], failed["points"], other["status"]) == ("failed", "5", "unsolved")
    assert "bad luck" in space.alsr("status", "out").stdout
    space.write("mended", "")
    space.call(*RUN, status=1)
    space.call(*RUN, "--retry-failed")
    courses = space.courses()
    assert courses["I.9.18", "fragile", 0] == courses["I.9.18", "centre", 0]


@pytest.mark.parametrize(
    "command", [[*RUN, "--workers", 1], ["mpiexec", "-n", 2, *RUN]], ids=["local", "mpi"]
)
def test_a_trial_that_kills_its_process_fails_alone(space, command):
    campaign(space, "deadly", "slow", "centre")
    space.call(*command, "--threads", 2, status=1)
    deadly, *others = space.export()
    assert (deadly["status"], deadly["stop_reason"]) == ("failed", "crashed")
    assert "signal 9" in deadly["error"]
    assert [row["status"] for row in others] == ["unsolved", "unsolved"]


def test_a_users_uncertainty_chooses_points_and_an_edit_makes_it_another_method(space):
    space.write("mine.py", PLUGINS)
    mine = {"name": "mine", "uncertainty": "mine.py:spread"}
    space.campaign(problems=["I.9.18"], methods=["mine", "entropy-de"], method=[mine], max_points=6)
    space.call(*RUN)
    courses = space.courses()
    assert courses["I.9.18", "mine", 0][2] != courses["I.9.18", "entropy-de", 0][2]
    space.write("mine.py", PLUGINS.replace("max(axis=0) -", "mean(axis=0) -"))
    space.call(*RUN)
    assert len(space.export("out", "--all")) == 3


def test_bad_input_under_mpi_is_said_once_and_hangs_nobody(space):
    space.campaign(problems=["I.6.3"])
    assert space.call("mpiexec", "-n", 3, *RUN, status=2).stderr.count("unknown problem") == 1


CUT_OFF = """
from mpi4py import MPI
from alsr.cli import main

class World(MPI.Intracomm):
    def gather(self, message):
        if self.rank:
            raise MPI.Exception(MPI.ERR_INTERN)
        return super().gather(message)

MPI.COMM_WORLD = World(MPI.COMM_WORLD)
main()
"""


def test_a_rank_that_cannot_reach_the_others_says_so_and_hangs_nobody(space):
    space.campaign(problems=["I.6.2"])
    done = space.call("mpiexec", "-n", 2, sys.executable, "-c", CUT_OFF, *RUN[1:], status=None)
    assert done.returncode and "cannot reach the others" in done.stderr
