"""Call Slurm's own commands."""

import getpass
import re
import subprocess

from alsr.errors import UserError

TIMEOUT_SECONDS = 120


def call(*command: str) -> str:
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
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
    lines = call("squeue", "--noheader", f"--user={getpass.getuser()}", "--format=%F %j")
    return {
        (number, name) for number, _, name in (line.partition(" ") for line in lines.splitlines())
    }


def is_running(job: str) -> bool:
    return call("squeue", "--noheader", f"--jobs={job}", "--format=%T").split() == ["RUNNING"]


def max_array_size() -> int | None:
    found = re.search(
        r"^MaxArraySize\s*=\s*(\d+)", call("scontrol", "show", "config"), re.MULTILINE
    )
    return int(found[1]) if found else None
