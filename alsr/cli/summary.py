"""What a campaign has found, in a few lines."""

import click
import numpy as np

from alsr.cli import text
from alsr.manifest import Manifest
from alsr.medians import median_points
from alsr.store.ledger import Ledger
from alsr.store.reader import Reader
from alsr.store.record import Status

INCOMPLETE = 1  # the exit status when trials failed or are left
SHOWN_FAILURES = 10


def medians_table(ledger: Ledger) -> str:
    manifest = ledger.manifest
    cells = [
        f"{median_points(best, worst, cell.max_points)} ({np.isfinite(worst).sum()})"
        for cell, best, worst in zip(manifest.cells, *ledger.needs(), strict=True)
    ]
    rows = np.reshape(cells, (-1, len(manifest.methods)))
    body = [[problem, *row] for problem, row in zip(manifest.problems, rows, strict=True)]
    return f"Median points to a solution (seeds solved, of {len(manifest.seeds)})\n" + text.table(
        [["problem", *manifest.methods], *body]
    )


def outcomes(ledger: Ledger) -> str:
    counts = ledger.counts
    if ledger.manifest.is_fusion:
        return f"{counts.done} trained"
    return f"{counts.solved} solved, {counts.unsolved} unsolved"


def failures(reader: Reader, ledger: Ledger) -> list[str]:
    manifest, failed = ledger.manifest, np.argwhere(ledger.having(Status.FAILED))
    lines = []
    for cell_number, seed_number in failed[:SHOWN_FAILURES]:
        cell, seed = manifest.cells[cell_number], manifest.seeds[seed_number]
        if record := reader.record(cell.setup_id, seed):
            lines.append(f"Failed: {cell.problem}, {cell.method}, seed {seed}: {record.error}")
    if len(failed) > SHOWN_FAILURES:
        lines.append(f"{len(failed) - SHOWN_FAILURES} more failed. `alsr export` lists them all.")
    return lines


def conclude(reader: Reader, manifest: Manifest) -> int:
    """Print how a campaign has ended, and give the exit status."""
    ledger = reader.ledger(manifest)
    counts = ledger.counts
    if manifest.is_fusion:
        from alsr.cli.leaderboard import leaderboard_text  # noqa: PLC0415 - it loads kernels

        click.echo(leaderboard_text(reader, manifest))
    elif not counts.left:
        click.echo(medians_table(ledger))
    for line in failures(reader, ledger):
        click.echo(line, err=True)
    click.echo(
        f"{counts.total} trials: {outcomes(ledger)}, {counts.failed} failed, {counts.left} left."
    )
    if counts.failed:
        click.echo("Add --retry-failed to run the failed trials again.", err=True)
    if counts.left:
        click.echo("Run or submit the campaign again to continue.", err=True)
    return INCOMPLETE if counts.failed or counts.left else 0
