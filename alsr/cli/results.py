"""`alsr status`, `alsr export` and `alsr compact`."""

import csv
import sys
from pathlib import Path
from typing import TextIO

import click

from alsr.atomic import replacing, writing_to
from alsr.cli import options, text
from alsr.cli.progress import time_to_go
from alsr.cli.summary import conclude, failures, outcomes
from alsr.execution.forecast import forecast
from alsr.spreadsheets import as_text
from alsr.store.heartbeat import live_jobs
from alsr.store.layout import Table
from alsr.store.ledger import Ledger
from alsr.store.listing import label
from alsr.store.reader import Reader
from alsr.store.writer import Store

EXPORTED = (
    *("problem", "method", "seed", "status", "stop_reason", "points", "formula", "evaluations"),
    *("cpu_seconds", "wall_seconds", "validation_error", "confident", "error", "setup_id"),
)


@click.command()
@options.folder
def status(folder: Path) -> None:
    """Show the trials that are done, running, failed and left, and the time to go."""
    reader = Reader(folder)
    ledger, jobs = reader.ledger(), live_jobs(folder)
    counts = ledger.counts
    running = min(sum(job.running for job in jobs), counts.left)
    rows = [
        ("trials", counts.total),
        ("done", f"{counts.done} ({outcomes(ledger)})"),
        ("running", running),
        ("failed", counts.failed),
        ("left", counts.left - running),
        ("time to go", _time_to_go(ledger, sum(job.cores for job in jobs))),
    ]
    click.echo("\n".join([text.table(rows, numeric=False), *failures(reader, ledger)]))


def _time_to_go(ledger: Ledger, cores: int) -> str:
    if not ledger.counts.left:
        return "none"
    if not (expected := forecast(ledger)):
        return "unknown until a trial has ended"
    if cores:
        return f"about {time_to_go(ledger, cores)} on {cores} cores"
    return f"about {text.duration(expected.cpu_seconds)} of CPU time; no job is running"


@click.command()
@options.folder
@click.option(
    "--csv", "path", required=True, type=options.PATH, metavar="FILE", help="- prints it."
)
@click.option("--all", "everything", is_flag=True, help="Add unfinished and earlier trials.")
def export(folder: Path, path: Path, everything: bool) -> None:
    """Write a row for each finished trial of the campaign that last ran in DIR."""
    reader = Reader(folder)
    manifest = reader.manifest()
    reader.scan()
    stored = reader.columns(EXPORTED)
    ledger = Ledger(manifest, reader.index)
    trials = label(stored, ledger)
    if not everything:
        current = trials.pop("current")
        trials = {name: values[current] for name, values in trials.items()}
        if hidden := len(current) - current.sum():
            click.echo(
                f"{hidden} stored trials are unfinished or earlier; --all adds them.", err=True
            )
    if left := ledger.counts.left:
        click.echo(f"The campaign is unfinished: {left} trials are left.", err=True)

    if str(path) in ("-", "/dev/stdout"):
        _write_csv(sys.stdout, trials)
    elif path.exists() and not path.is_file():
        with writing_to(path), path.open("w", encoding="utf-8", newline="") as file:
            _write_csv(file, trials)
    else:
        with (
            replacing(path.resolve()) as descriptor,
            open(descriptor, "w", encoding="utf-8", newline="", closefd=False) as file,
        ):
            _write_csv(file, trials)


def _write_csv(file: TextIO, trials: Table) -> None:
    columns = []
    for name, values in trials.items():
        cells = values.tolist()
        if values.dtype.kind in "OS":
            cells = [as_text(cell.decode(), name) for cell in cells]
        columns.append(cells)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(trials)
    writer.writerows(zip(*columns, strict=True))


@click.command()
@options.folder
def compact(folder: Path) -> None:
    """Merge the segments in DIR and rebuild its results.h5. Jobs may be running meanwhile."""
    store = Store(folder)
    manifest = store.manifest()
    store.verify()
    store.compact(manifest)
    sys.exit(conclude(store, manifest))
