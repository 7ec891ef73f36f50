"""Submit a campaign, and the job that compacts its results."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from alsr.atomic import write_text, writing_to
from alsr.errors import UserError
from alsr.execution.slurm import array, commands, registry, scripts
from alsr.execution.slurm.site import Site
from alsr.manifest import Manifest, digest

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Submission:
    manifest: Manifest
    folder: Path  # absolute
    site: Site
    nodes: int | None
    tasks: int | None  # of an array, if `nodes` is None

    def __post_init__(self) -> None:
        if re.search(r"[%\\\n\r]", str(self.folder)):
            raise UserError(
                f"Slurm cannot log to {self.folder}. Choose a path without %, \\ or a line break."
            )

    @property
    def _frozen(self) -> Path:
        """Jobs read this copy, so that editing the campaign file does not change a queued job."""
        return self.folder / "slurm" / f"campaign-{digest(self.manifest.text)}.json"

    @property
    def _target(self) -> scripts.Target:
        return scripts.Target.submitted(
            f"alsr-{digest(str(self.folder))[:6]}", self._frozen, self.folder
        )

    def preview(self) -> str:
        """The main job's script."""
        site, target = self.site, self._target
        if self.nodes:
            return scripts.mpi_script(site, target, self.nodes).text()
        tasks = self._allowed_tasks(site.max_array_size)
        return array.preview(scripts.array_script(site, target, tasks), site, target.logs, tasks)

    @commands.outside_any_job()
    def send(self, trials_left: int) -> tuple[str, str]:
        """Gives the numbers of the main job and of the one that follows it."""
        site, target = self.site, self._target
        registry.clear_ended(self.folder)
        if active := registry.active_jobs(self.folder):
            _log.warning(
                "Jobs %s already work on this folder, so some trials may run twice. "
                "`alsr cancel` ends them all.",
                ", ".join(active),
            )
        with writing_to(self.folder):
            target.logs.mkdir(parents=True, exist_ok=True)
        write_text(self._frozen, self.manifest.text)
        if self.nodes:
            main = self._sbatch("mpi", self.preview())
        else:
            limit = site.max_array_size or commands.max_array_size()
            tasks = min(self._allowed_tasks(limit), trials_left)
            run = ["run", str(self._frozen), "--out", str(self.folder), "--batch", "array"]
            script = scripts.array_script(site, target, tasks)
            main = array.submit(script, site, target.logs, tasks, scripts.alsr_command() + run)
        registry.register(self.folder, main, target.name)
        # afterany waits through requeues, and unlike afterok it runs after a failure too.
        text = scripts.aggregate_script(site, target).text()
        aggregate = self._sbatch("aggregate", text, f"--dependency=afterany:{main}")
        registry.register(self.folder, aggregate, target.name)
        return main, aggregate

    def _allowed_tasks(self, limit: int | None) -> int:
        wanted = self.tasks or 1
        if limit and wanted > limit:
            _log.warning("The site allows %d array tasks. They will share all the trials.", limit)
        return min(wanted, limit or wanted)

    def _sbatch(self, kind: str, text: str, *options: str) -> str:
        path = self.folder / "slurm" / f"{kind}.sbatch"
        write_text(path, text)
        return commands.sbatch(str(path), *options)
