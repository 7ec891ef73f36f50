"""Call Slurm's own commands."""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterator

from alsr.errors import UserError

TIMEOUT_SECONDS = 120


# These say which cluster to talk to, where the other SLURM_ variables describe a job.
_OF_THE_CLUSTER = ("SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT")


@contextlib.contextmanager
def outside_any_job() -> Iterator[None]:
    """A job that is submitted from another would inherit its memory, tasks and binding."""
    names = [n for n in os.environ if n.startswith("SLURM_") and not n.startswith(_OF_THE_CLUSTER)]
    hidden = {name: os.environ.pop(name) for name in names if "SLURM_JOB_ID" in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def call(*command: str) -> str:
    # A user's own filters would hide live jobs, whose files would then be cleared away.
    unfiltered = {n: v for n, v in os.environ.items() if not n.startswith(("SQUEUE_", "SCANCEL_"))}
    try:
        done = subprocess.run(
            command,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
            env=unfiltered,
        )
    except FileNotFoundError:
        raise UserError(
            f"{command[0]} was not found. Run this on a cluster's login node, or use `alsr run`."
        ) from None
    except subprocess.TimeoutExpired:
        raise UserError(f"{command[0]} did not answer. Try again later.") from None
    if done.returncode:
        raise UserError(f"{command[0]} refused: {done.stderr.strip()}")
    return done.stdout


def sbatch(script: str, *options: str) -> str:
    """Gives the job's number."""
    return call("sbatch", "--parsable", *options, script).strip().splitlines()[-1].split(";")[0]


def queued_jobs() -> set[tuple[str, str]]:
    """The number and name of each of this user's jobs; an array counts as one."""
    lines = call("squeue", "--noheader", "--all", f"--user={os.getuid()}", "--format=%F %j")
    return {
        (number, name) for number, _, name in (line.partition(" ") for line in lines.splitlines())
    }


def is_running(job: str) -> bool:
    state = call("squeue", "--noheader", "--all", f"--jobs={job}", "--format=%T")
    return state.split() == ["RUNNING"]


def max_array_size() -> int | None:
    found = re.search(
        r"^MaxArraySize\s*=\s*(\d+)", call("scontrol", "show", "config"), re.MULTILINE
    )
    return int(found[1]) if found else None
