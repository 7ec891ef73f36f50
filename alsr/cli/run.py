"""`alsr run`."""

import sys
from collections.abc import Callable
from pathlib import Path

import click

from alsr.campaign.load import load_campaign
from alsr.cli import BAD_INPUT, options, print_error
from alsr.cli.progress import Progress
from alsr.cli.summary import conclude
from alsr.errors import UserError
from alsr.execution import machine, mpi
from alsr.execution.run import Hire, Run, hire_locally, prepare
from alsr.execution.signals import StopRequest, catching_stop_signals, dying_on_interrupt
from alsr.store.writer import Store

STOPPED = 128  # plus the signal's number, as in a shell


@click.command()
@options.campaign
@options.out
@click.option("--workers", type=click.IntRange(1, 4096), metavar="N", help="Local processes.")
@options.threads
@options.retry_failed
@options.batch
def run(
    campaign: Path,
    out: Path,
    workers: int | None,
    threads: int | None,
    retry_failed: bool,
    batch: str | None,
) -> None:
    """Run the trials of CAMPAIGN that DIR lacks. Run it again to resume.

    It uses every core, or under mpiexec or srun every rank. The exit status is 1 if trials
    failed, 2 for bad input, and 128 plus the number of a signal that stopped it.
    """

    def lead(hire: Hire, stop: StopRequest) -> int:
        store = Store(out)
        with dying_on_interrupt():
            manifest = load_campaign(campaign)
            prepare(manifest, out)
            if retry_failed:
                store.reopen_failed(manifest)
        with Progress() as progress:
            Run(manifest, store, batch).execute(hire, stop, progress)
        if stop.number:
            click.echo("Stopped. The same command continues from here.", err=True)
            return STOPPED + stop.number
        if batch:  # the script decides what follows, and compacts on one core
            return 0
        with dying_on_interrupt():
            store.compact(manifest)
            status = conclude(store, manifest)
        click.echo(f"Results: {store.snapshot}")
        return status

    launch = machine.launch()
    with catching_stop_signals() as stop:
        if launch is None or launch.tasks == 1:
            # In a batch job, the cores of a task are one worker's.
            sys.exit(lead(hire_locally(1 if batch else workers, threads), stop))
        if workers and launch.rank == 0:
            click.echo("Under MPI each rank is one worker, so --workers is ignored.", err=True)
        sys.exit(_on_every_rank(launch, threads, stop, lead))


def _on_every_rank(
    launch: machine.Launch,
    threads: int | None,
    stop: StopRequest,
    lead: Callable[[Hire, StopRequest], int],
) -> int:
    try:
        mailbox = mpi.Mailbox(launch)
    except UserError:
        if launch.rank == 0:
            raise
        return 0  # a failure here would have srun kill rank 0 before it has explained
    with mailbox.aborting_on_faults():
        seats = mailbox.gather_seats()
        if mailbox.rank:
            mpi.relay(mailbox, stop)
            return 0
        with mailbox.leading():
            try:
                return lead(lambda _: mpi.MpiCrew(mailbox, seats, threads), stop)
            except UserError as error:
                print_error(error)
                return BAD_INPUT
