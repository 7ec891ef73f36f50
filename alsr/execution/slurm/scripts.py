"""The batch scripts: one source for those in slurm/ and for those that `alsr submit` sends."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from alsr.execution.slurm.site import Site

Directives = dict[str, str | int | bool]
PLAIN_ARRAY_TASKS = 100


@dataclass(frozen=True)
class Target:
    """What a script works on, as shell words."""

    name: str = "alsr"
    alsr: str = "alsr"
    campaign: str = '"${1:?give a campaign file and a results folder}"'
    out: str = '"${2:?give a results folder}"'
    logs: Path = Path()

    @classmethod
    def submitted(cls, name: str, campaign: Path, out: Path) -> Self:
        words = shlex.join(alsr_command()), shlex.quote(str(campaign)), shlex.quote(str(out))
        return cls(name, *words, logs=out / "slurm" / "logs")


def alsr_command() -> list[str]:
    return [sys.executable, "-P", "-m", "alsr"]


@dataclass(frozen=True)
class Script:
    directives: Directives
    before: list[str]
    command: str
    after: list[str]

    def text(self, usage: str = "") -> str:
        lines = ["#!/bin/bash", *([f"# {usage}"] if usage else [])]
        for key, value in self.directives.items():
            lines.append(
                f"#SBATCH --{key}" + ("" if value is True else f"={shlex.quote(str(value))}")
            )
        return "\n".join([*lines, "", *self.before, self.command, *self.after, ""])


def _directives(site: Site, target: Target, log: str, own: Directives) -> Directives:
    options = (option.removeprefix("--").partition("=") for option in site.options)
    directives = {
        "job-name": target.name,
        "partition": site.partition,
        "account": site.account,
        "time": site.time,
        "mem-per-cpu": site.memory_per_core,
        "output": str(target.logs / log),
        "open-mode": "append",
        "requeue": True,
        **own,
        **{key: value or True for key, _, value in options},
    }
    if "mem" in directives:  # sbatch takes only one of the two
        del directives["mem-per-cpu"]
    return {key: value for key, value in directives.items() if value is not None}


def _modules(site: Site) -> list[str]:
    return [f"module load {shlex.join(site.modules)} || exit"] if site.modules else []


def _campaign_script(site: Site, target: Target, batch: str, own: Directives, srun: str) -> Script:
    own = {**own, "cpus-per-task": site.threads, "signal": f"USR1@{site.warning_seconds}"}
    return Script(
        _directives(site, target, "alsr-%A_%a.log" if batch == "array" else "alsr-%j.log", own),
        before=[
            f"campaign={target.campaign}",
            f"out={target.out}",
            *_modules(site),
            "export SLURM_EXPORT_ENV=ALL  # or tasks would lose the modules under --export=NONE",
            "# SIGTERM means stop: let the tasks checkpoint, and leave any requeue to Slurm.",
            "trap 'exit 143' TERM",
        ],
        command=f'srun --cpus-per-task="$SLURM_CPUS_PER_TASK"{srun} \\\n'
        f'    {target.alsr} run "$campaign" --out "$out" --batch {batch}',
        after=[f'{target.alsr} job requeue "$campaign" --out "$out" --batch {batch} "$SECONDS"'],
    )


def mpi_script(site: Site, target: Target, nodes: int) -> Script:
    own: Directives = {
        "nodes": nodes,
        "exclusive": True,
        "ntasks-per-node": site.cores_per_node // site.threads,
    }
    plugin = f'"$({target.alsr} job mpi)"' if site.mpi == "auto" else shlex.quote(site.mpi)
    return _campaign_script(site, target, "mpi", own, f" --kill-on-bad-exit --mpi={plugin}")


def array_script(site: Site, target: Target, tasks: int) -> Script:
    throttle = f"%{site.array_throttle}" if site.array_throttle else ""
    return _campaign_script(
        site, target, "array", {"array": f"0-{tasks - 1}{throttle}", "ntasks": 1}, ""
    )


def aggregate_script(site: Site, target: Target) -> Script:
    own: Directives = {"ntasks": 1, "cpus-per-task": min(site.cores_per_node, 2)}
    return Script(
        _directives(site, target, "alsr-%j.log", own),
        before=[f"out={target.out}", *_modules(site), f'{target.alsr} job clean "$out"'],
        command=f'{target.alsr} compact "$out"',
        after=["status=$?", f'{target.alsr} report "$out" || exit', 'exit "$status"'],
    )


def plain_scripts(site: Site) -> dict[str, str]:
    """By file name."""
    tasks = min(PLAIN_ARRAY_TASKS, site.max_array_size or PLAIN_ARRAY_TASKS)
    aggregate = aggregate_script(site, Target(out='"${1:?give a results folder}"'))
    return {
        "mpi.sbatch": mpi_script(site, Target(), 1).text(
            "sbatch [--nodes=N] mpi.sbatch CAMPAIGN.toml DIR"
        ),
        "array.sbatch": array_script(site, Target(), tasks).text(
            "sbatch [--array=0-N] array.sbatch CAMPAIGN.toml DIR"
        ),
        "aggregate.sbatch": aggregate.text("sbatch --dependency=afterany:JOB aggregate.sbatch DIR"),
    }
