"""Send a job array through submitit."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import submitit

from alsr.errors import UserError
from alsr.execution.slurm.scripts import Script
from alsr.execution.slurm.site import Site

# submitit writes these itself.
_ITS_OWN = ("array", "output", "open-mode", "ntasks")


class _Executor(submitit.SlurmExecutor):
    @classmethod
    def affinity(cls) -> int:
        return 2  # as if Slurm were here, so that a dry run works anywhere

    def preview(self, tasks: int) -> str:
        self.parameters["map_count"] = tasks
        return self._make_submission_file_text(self._submitit_command_str, "")


def _executor(script: Script, site: Site, logs: Path, tasks: int) -> _Executor:
    executor = _Executor(logs)
    directives = {key: value for key, value in script.directives.items() if key not in _ITS_OWN}
    executor.update_parameters(
        time=site.minutes,
        job_name=directives.pop("job-name"),
        wckey=None,
        array_parallelism=site.array_throttle or tasks,
        stderr_to_stdout=True,
        additional_parameters=directives,
        setup=script.before,
        srun_args=[f"--cpus-per-task={site.threads}", "--open-mode=append"],
        teardown=script.after,
    )
    return executor


def preview(script: Script, site: Site, logs: Path, tasks: int) -> str:
    return _executor(script, site, logs, tasks).preview(tasks)


def submit(script: Script, site: Site, logs: Path, tasks: int, command: Sequence[str]) -> str:
    """Gives the array's number.

    Each task becomes `command`, which then takes signals as it does under the plain script.
    """
    become = partial(os.execv, command[0], list(command))
    try:
        jobs = _executor(script, site, logs, tasks).submit_array([become] * tasks)
    except submitit.core.utils.FailedJobError as error:
        raise UserError(f"sbatch refused: {str(error).strip()}") from None
    return str(jobs[0].job_id).partition("_")[0]
