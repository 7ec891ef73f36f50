"""`alsr report`."""

from pathlib import Path

import alsr_analysis
import click
from alsr_analysis.recovery import SECONDS

from alsr.cli import options
from alsr.execution.signals import dying_on_interrupt
from alsr.store.reader import Reader


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=options.PATH)
@click.option("--out", type=options.PATH, metavar="FOLDER", help="[default: DIR/report]")
@click.option("--baseline", multiple=True, metavar="METHOD", help="[default: uniform and normal]")
@click.option("--pool", is_flag=True, help="Count one name as one method, whatever its settings.")
@click.option("--no-symbolic", is_flag=True, help="Skip the symbolic recovery check.")
@click.option(
    "--symbolic-seconds",
    type=click.FloatRange(0.001, 1e6),
    default=SECONDS,
    metavar="S",
    help=f"That check's time for each formula.  [default: {SECONDS:g}]",
)
@click.option(
    "--round",
    "stored_round",
    type=(str, str, int, int),
    metavar="PROBLEM METHOD SEED POINTS",
    help="The round whose uncertainty is drawn.",
)
def report(
    folders: tuple[Path, ...],
    out: Path | None,
    baseline: tuple[str, ...],
    pool: bool,
    no_symbolic: bool,
    symbolic_seconds: float,
    stored_round: tuple[str, str, int, int] | None,
) -> None:
    """Write the tables, statistics and figures of a campaign, finished or not."""
    out, seconds = out or folders[0] / "report", None if no_symbolic else symbolic_seconds
    with dying_on_interrupt():
        if len(folders) == 1 and Reader(folders[0]).manifest().is_fusion:
            written = alsr_analysis.write_fusion_report(folders[0], out)
        else:
            results = alsr_analysis.load(*folders, pool=pool)
            written = alsr_analysis.write_report(results, out, baseline, seconds, stored_round)
    click.echo("\n".join([*written.findings, f"Report: {written.page}"]))
