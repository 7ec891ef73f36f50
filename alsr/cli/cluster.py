"""`alsr submit`, `alsr cancel`, `alsr scripts`, and the steps that batch scripts call."""

import sys
import time
from pathlib import Path

import click

from alsr.atomic import write_text, writing_to
from alsr.campaign.load import load_campaign
from alsr.cli import options
from alsr.cli.progress import Progress
from alsr.cli.summary import conclude
from alsr.errors import UserError
from alsr.execution.mpi import srun_plugin
from alsr.execution.run import prepare
from alsr.execution.slurm import registry
from alsr.execution.slurm.job import requeue_if_useful
from alsr.execution.slurm.scripts import plain_scripts
from alsr.execution.slurm.site import load_site
from alsr.execution.slurm.submit import Submission
from alsr.manifest import Manifest
from alsr.store.heartbeat import live_jobs
from alsr.store.reader import Reader
from alsr.store.writer import Store

# While waiting, Slurm is asked after a twentieth of the time so far, within these.
MIN_POLL_SECONDS, MAX_POLL_SECONDS = 1.0, 60.0
MAX_UNANSWERED_POLLS = 10


@click.command()
@options.campaign
@options.out
@click.option("--nodes", type=options.COUNT, metavar="N", help="One MPI job on N whole nodes.")
@click.option("--array", type=options.COUNT, metavar="N", help="A job array of N tasks, no MPI.")
@options.site
@options.threads
@options.retry_failed
@click.option("--dry-run", is_flag=True, help="Print the script, and change nothing.")
@click.option("--wait", is_flag=True, help="Follow the progress until the jobs have ended.")
def submit(
    campaign: Path,
    out: Path,
    nodes: int | None,
    array: int | None,
    site: Path | None,
    threads: int | None,
    retry_failed: bool,
    dry_run: bool,
    wait: bool,
) -> None:
    """Submit the trials of CAMPAIGN that DIR lacks. The job requeues itself until they are done."""
    if (nodes is None) == (array is None):
        raise click.UsageError("Give either --nodes N or --array N.")
    manifest, store = load_campaign(campaign), Store(out.absolute())
    # Members gain nothing from island threads.
    profile = load_site(site, threads or (1 if manifest.is_fusion else None))
    submission = Submission(manifest, store.folder, profile, nodes, array)
    if dry_run:
        click.echo(submission.preview())
        return
    prepare(manifest, store.folder)
    store.begin(manifest)
    store.verify()
    if retry_failed:
        store.reopen_failed(manifest)
    if not (left := store.ledger(manifest).counts.left):
        click.echo("No trial is left, so no job was submitted.")
        store.compact(manifest)
        sys.exit(conclude(store, manifest))
    main, aggregate = submission.send(left)
    click.echo(
        f"Submitted job {main} for {left} trials, and job {aggregate} to report the results."
    )
    if wait:
        _follow(Reader(store.folder), manifest)
        sys.exit(conclude(store, manifest))


def _follow(reader: Reader, manifest: Manifest) -> None:
    began, unanswered = time.monotonic(), 0
    with Progress() as progress:
        while True:
            try:
                if not registry.active_jobs(reader.folder):
                    return
                unanswered = 0
            except UserError:  # a busy controller must not end a night's wait
                if (unanswered := unanswered + 1) == MAX_UNANSWERED_POLLS:
                    raise
            jobs = live_jobs(reader.folder)
            running, cores = sum(job.running for job in jobs), sum(job.cores for job in jobs)
            progress(reader.ledger(manifest), running, cores)
            time.sleep(
                min(max((time.monotonic() - began) / 20, MIN_POLL_SECONDS), MAX_POLL_SECONDS)
            )


@click.command()
@options.folder
def cancel(folder: Path) -> None:
    """End the Slurm jobs of the campaign in DIR. They checkpoint first."""
    Reader(folder).manifest()
    jobs = registry.cancel(folder)
    click.echo(
        f"Cancelled jobs {', '.join(jobs)}." if jobs else "No job of this campaign is queued."
    )


@click.command()
@options.folder
@options.site
@options.threads
def scripts(folder: Path, site: Path | None, threads: int | None) -> None:
    """Write mpi.sbatch, array.sbatch and aggregate.sbatch for a site into DIR."""
    texts = {folder / name: text for name, text in plain_scripts(load_site(site, threads)).items()}
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in texts.items():
            if path.exists() and path.read_bytes() != text.encode():
                raise UserError(
                    f"{path} exists and differs. Move it away, or choose another folder."
                )
    for path, text in texts.items():
        write_text(path, text)
        click.echo(path)


@click.group()
def job() -> None:
    """Steps of the batch scripts."""


@job.command()
def mpi() -> None:
    """Print the value of `srun --mpi` that suits the MPI library."""
    click.echo(srun_plugin())


@job.command()
@options.campaign
@options.out
@options.batch
@click.argument("seconds", type=int)
def requeue(campaign: Path, out: Path, batch: str, seconds: int) -> None:
    """Requeue this job if it has work left and a trial advanced in the last SECONDS."""
    requeue_if_useful(load_campaign(campaign), out, batch == "array", seconds)


@job.command()
@options.folder
def clean(folder: Path) -> None:
    """Delete the working files of jobs that have ended."""
    registry.clear_ended(folder)
