"""Campaigns on a real two-node Slurm cluster."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import alsr_analysis
import psutil
import pytest

from tests.fusion.tables import fusion_campaign
from tests.support import ROOT, Workspace, wait_until

SANDBOX = ROOT / "tests" / "slurm-sandbox.sh"
SITE = "cores_per_node = 1\nthreads = 1\n"
# Its queries wait while a file named `hold` exists, so that a test decides when it may end.
GATED = """
import pathlib, time
def gated(rng, situation):
    if len(situation.asked) > 5 and pathlib.Path(__file__).with_name("hold").exists():
        time.sleep(2)
    return situation.candidates(rng, 1)[0]
"""


@pytest.fixture(scope="module")
def sandbox():
    if os.geteuid() != 0 or not all(map(shutil.which, ("slurmctld", "munged", "ip"))):
        reason = "the cluster tests need root and Debian's slurm-wlm, munge and iproute2"
        if os.environ.get("ALSR_REQUIRE_SLURM"):
            pytest.fail(reason)
        pytest.skip(reason)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # short, for Unix sockets
        subprocess.run([SANDBOX, "up", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run([SANDBOX, "down", folder], check=True)


class Cluster(Workspace):
    def __init__(self, folder, sandbox):
        super().__init__(folder, [str(sandbox / "run")])
        self.write("site.toml", SITE)
        self.write("gate.py", GATED)
        gated = {"name": "gated", "sampler": "gate.py:gated"}
        self.campaign(
            problems=["I.9.18", "I.12.1"],
            methods=["gated", "std"],
            method=[gated],
            seeds=2,
            max_points=70,
        )

    def submit(self, *options, **keywords):
        return self.alsr(
            "submit", "campaign.toml", "--out", "out", "--site", "site.toml", *options, **keywords
        )

    def queue(self):
        """Each job's or task's name in Slurm, and its state."""
        return dict(
            line.split()
            for line in self.call("squeue", "-h", "-r", "-o", "%i %T").stdout.splitlines()
        )

    def wait_for_progress(self):
        """Until a held trial has stored another round."""
        wait_until(
            lambda: (
                "running     0"
                not in (self.alsr("status", "out", status=None).stdout or "running     0")
            ),
            120,
        )
        for _ in range(2):
            before = self.stored_points()
            wait_until(lambda before=before: self.stored_points() > before, 120, "a checkpoint")

    def ranks(self):
        return [
            process
            for process in psutil.process_iter(["cmdline"])
            if {"run", "--batch", str(self / "out")} <= set(words := process.info["cmdline"] or [])
            and "python" in words[0]
        ]

    def logs(self):
        return "".join(
            path.read_text()
            for pattern in ("*.log", "*.out")
            for path in self.folder.rglob(pattern)
        )

    def finish(self):
        (self / "hold").unlink(missing_ok=True)
        wait_until(lambda: not self.queue(), 200, "an empty queue")
        assert "Traceback" not in self.logs()
        return self.courses()


@pytest.fixture
def cluster(sandbox, tmp_path):
    cluster = Cluster(tmp_path, sandbox)
    yield cluster
    cluster.call("scancel", "--partition=main")
    wait_until(lambda: not cluster.queue())
    print(cluster.logs())


@pytest.fixture(scope="module")
def expected(sandbox, tmp_path_factory):
    local = Cluster(tmp_path_factory.mktemp("local"), sandbox)
    local.alsr("run", "campaign.toml", "--out", "out")
    return local.courses()


MODES = pytest.mark.parametrize("mode", ["--nodes", "--array"])


@MODES
def test_a_requeue_a_killed_rank_and_a_cancel_change_no_trial(cluster, expected, mode):
    cluster.write("hold", "")
    cluster.submit(mode, 2)
    cluster.wait_for_progress()

    running = [job for job, state in cluster.queue().items() if state == "RUNNING"]
    first_ranks = cluster.ranks()
    cluster.call("scontrol", "requeue", ",".join(running))
    wait_until(lambda: not any(rank.is_running() for rank in first_ranks))
    victim = wait_until(cluster.ranks)[-1]
    cluster.wait_for_progress()

    victim.kill()
    wait_until(lambda: "Requeuing" in cluster.logs(), what="a requeue after the kill")
    cluster.wait_for_progress()

    assert "Cancelled jobs" in cluster.alsr("cancel", "out").stdout
    wait_until(lambda: not cluster.queue(), what="an empty queue")
    done = cluster.export()
    assert len(done) < len(expected)

    (cluster / "hold").unlink()
    assert "Median points" in cluster.submit(mode, 2, "--wait").stdout
    assert cluster.finish() == expected
    assert all(row in cluster.export() for row in done)
    assert not list(cluster.folder.rglob("*.pkl"))


def test_jobs_requeue_themselves_before_their_time_limit(
    sandbox, tmp_path_factory, cluster, expected
):
    """Both modes and both plain scripts at once, because Slurm's shortest limit is a minute."""
    jobs = [Cluster(tmp_path_factory.mktemp("limit"), sandbox) for _ in range(2)]
    plain = [Cluster(tmp_path_factory.mktemp("plain"), sandbox) for _ in range(2)]
    limit = ["--time=1", "--signal=USR1@15"]
    for job in (*jobs, *plain):
        job.write("hold", "")
        job.write(
            "site.toml", SITE + 'time = "1"\nwarning_seconds = 15\noptions = ["--oversubscribe"]'
        )
    jobs[0].submit("--nodes", 1)
    jobs[1].submit("--array", 1)
    for job, script, size in zip(
        plain, ["mpi", "array"], ["--ntasks-per-node=2", "--array=0-1"], strict=True
    ):
        command = [
            "--parsable",
            size,
            "--cpus-per-task=1",
            *limit,
            ROOT / "slurm" / f"{script}.sbatch",
        ]
        number = job.call("sbatch", *command, "campaign.toml", "out").stdout.strip()
        job.call(
            "sbatch", f"--dependency=afterany:{number}", ROOT / "slurm" / "aggregate.sbatch", "out"
        )
    waiting = [*jobs, *plain]
    while waiting:
        job = wait_until(
            lambda: next((job for job in waiting if "Requeuing" in job.logs()), None), 200
        )
        (job / "hold").unlink()
        waiting.remove(job)
    assert [job.finish() for job in (*jobs, *plain)] == [expected] * 4


def test_a_wrong_launch_is_explained_and_the_job_does_not_loop(cluster):
    cluster.write("site.toml", SITE + 'mpi = "none"')
    assert "left" in cluster.submit("--nodes", 2, "--wait", status=1).stdout
    logs = cluster.logs()
    assert "each is rank 0" in logs and "advanced no trial" in logs and "Requeuing" not in logs


def test_slurms_refusal_is_passed_on(cluster):
    cluster.write("site.toml", SITE + 'partition = "nowhere"')
    for mode in ("--nodes", "--array"):
        assert "nvalid partition" in cluster.submit(mode, 2, status=2).stderr


def test_a_fusion_campaign_gives_one_leaderboard_as_an_array_and_over_mpi(cluster):
    fusion_campaign(cluster)
    scores = []
    for out, mode in (("out", "--array"), ("mpi", "--nodes")):
        options = ("--out", out, "--site", "site.toml", mode, 2, "--wait")
        assert "3 trained" in cluster.alsr("submit", "campaign.toml", *options).stdout
        assert (cluster / out / "report" / "leaderboard.csv").exists()
        scores.append(alsr_analysis.leaderboard(cluster / out).scores["test_error"].tolist())
    assert scores[0] == scores[1]


@MODES
def test_a_submit_from_another_job_and_a_filtered_queue_change_nothing(cluster, expected, mode):
    plain = dict(cluster.environment)
    # These choose the instructions that libraries use, and with them how results are rounded.
    of_the_cpu = [name for name in plain if name.startswith(("OPENBLAS_", "NPY_", "NUMBA_CPU_"))]
    cluster.environment |= {
        "SLURM_JOB_ID": "987",
        "SLURM_MEM_PER_NODE": "100",
        "SLURM_CPU_BIND": "quiet,mask_cpu:0x400",
        "SQUEUE_NAMES": "other",
        "SBATCH_EXPORT": ",".join(["PATH", "OMPI_MCA_btl_tcp_if_include", *of_the_cpu]),
    }
    assert "0 failed, 0 left" in cluster.submit(mode, 2, "--wait").stdout
    cluster.environment = plain
    assert cluster.finish() == expected
