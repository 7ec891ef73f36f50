"""What a running Slurm job knows of itself, and its decision to go round again."""

import logging
import os
import time
from pathlib import Path

from alsr.errors import UserError
from alsr.execution.cursors import has_signed_off
from alsr.execution.slurm import commands
from alsr.manifest import Manifest, digest
from alsr.store.reader import Reader

_log = logging.getLogger(__name__)


def job_number() -> str:
    """The same for all tasks of an array."""
    number = os.environ.get("SLURM_ARRAY_JOB_ID") or os.environ.get("SLURM_JOB_ID")
    if not number:
        raise UserError("this is not a Slurm job. Use `alsr submit`, or sbatch with a script.")
    return number


def array_task() -> str:
    return os.environ.get("SLURM_ARRAY_TASK_ID", "0")


def array_folder(folder: Path, manifest: Manifest) -> Path:
    """Where the tasks of this array share out the trials."""
    return folder / "slurm" / f"array-{job_number()}-{digest(manifest.text)}"


def requeue_if_useful(manifest: Manifest, folder: Path, is_array_task: bool, seconds: int) -> None:
    """Requeue the job if it has work left, and any trial advanced in the `seconds` of its pass.

    Other tasks' trials count, so that an array task killed just after its start comes back.
    """
    reader, began = Reader(folder), time.time() - seconds
    counts = reader.ledger(manifest).counts
    if counts.left == 0 or (
        is_array_task and has_signed_off(array_folder(folder, manifest), array_task())
    ):
        if counts.failed:
            raise UserError(f"{counts.failed} trials failed. `alsr status` says why.")
        return
    if not (reader.index.columns["written"] >= began).any():
        raise UserError(
            f"this pass advanced no trial, so the job ends with {counts.left} left. "
            "Mend any error above, or raise the time limit, and submit again."
        )
    # A bare number would mean the whole array.
    job = f"{job_number()}_{array_task()}" if "SLURM_ARRAY_JOB_ID" in os.environ else job_number()
    if commands.is_running(job):  # requeuing a cancelled job would revive it
        _log.info("Requeuing, with %d trials left.", counts.left)
        commands.call("scontrol", "requeue", job)
