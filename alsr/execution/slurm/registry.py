"""Which Slurm jobs belong to a results folder."""

import contextlib
import os
import shutil
from pathlib import Path

from alsr.atomic import write_text, writing_to
from alsr.execution.slurm import commands
from alsr.execution.slurm.job import job_number


def _folder(folder: Path) -> Path:
    return folder / "slurm" / "jobs"


def register(folder: Path, number: str, name: str) -> None:
    """The name guards against Slurm giving the number to another job later."""
    path = _folder(folder) / number
    if not path.exists():
        with writing_to(folder):
            path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, name, durable=False)


def register_self(folder: Path) -> None:
    """For jobs that plain sbatch started."""
    register(folder, job_number(), os.environ.get("SLURM_JOB_NAME", ""))


def _registered(folder: Path) -> set[tuple[str, str]]:
    jobs = set()
    for path in _folder(folder).glob("[0-9]*"):
        with contextlib.suppress(OSError):
            jobs.add((path.name, path.read_text("utf-8", "replace")))
    return jobs


def active_jobs(folder: Path) -> list[str]:
    """Newest first, so that cancelling them in order starts none that waited for another."""
    registered = _registered(folder)
    active = registered and registered & commands.queued_jobs()
    return sorted((number for number, _ in active), key=int, reverse=True)


def cancel(folder: Path) -> list[str]:
    jobs = active_jobs(folder)
    for number in jobs:
        commands.call("scancel", number)
    return jobs


def clear_ended(folder: Path) -> None:
    """Delete what only a queued job needs. Logs and scripts stay."""
    slurm = folder / "slurm"
    for number, _ in _registered(folder) - commands.queued_jobs():
        for cursors in slurm.glob(f"array-{number}-*"):
            shutil.rmtree(cursors, ignore_errors=True)
        for path in (*slurm.glob(f"logs/{number}_*.pkl"), _folder(folder) / number):
            path.unlink(missing_ok=True)
