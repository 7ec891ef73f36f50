"""`alsr estimate`."""

import tempfile
import threading
from pathlib import Path

import click
import numpy as np

from alsr.campaign.load import load_campaign
from alsr.cli import options, text
from alsr.cli.progress import Progress
from alsr.execution import machine
from alsr.execution.estimate import Estimate, estimate_cost, pilot_of
from alsr.execution.forecast import Forecast
from alsr.execution.run import Run, hire_locally
from alsr.execution.signals import catching_stop_signals
from alsr.execution.slurm.site import Site, load_site
from alsr.manifest import Manifest
from alsr.store.reader import Reader
from alsr.store.writer import Store
from alsr.threads import ISLANDS

PILOT_START_SECONDS = 30  # for workers to start, and to compile on a first run


@click.command()
@click.argument("source", metavar="CAMPAIGN.toml|DIR", type=options.PATH)
@click.option("--out", type=options.PATH, metavar="DIR", help="Results to judge a campaign from.")
@click.option("--nodes", type=options.COUNT, default=1, metavar="N", show_default=True)
@options.site
@click.option("--seconds", type=options.COUNT, default=60, metavar="S", help="The pilot's length.")
def estimate(source: Path, out: Path | None, nodes: int, site: Path | None, seconds: int) -> None:
    """Estimate what a campaign still needs, from its results so far or else from a pilot here."""
    profile = load_site(site)
    manifest = Reader(source).manifest() if source.is_dir() else load_campaign(source)
    if manifest.is_fusion:
        seconds_each = [cell.setup["seconds"] for cell in manifest.cells]
        allowed = Forecast(len(manifest.seeds) * sum(seconds_each), max(seconds_each))
        wall = text.duration(allowed.wall_seconds(nodes * profile.cores_per_node))
        click.echo(
            f"The members may train for {allowed.cpu_seconds / 3600:.3g} core-hours in all, "
            f"or {wall} on {nodes} x {profile.cores_per_node} cores."
        )
        return
    folder = source if source.is_dir() else out
    if folder and (reader := Reader(folder)).ledger(manifest).points.any():
        result = estimate_cost(manifest, reader, is_pilot=False)
    else:
        result = _from_pilot(manifest, seconds)
    click.echo(_describe(result, profile, nodes))


def _from_pilot(manifest: Manifest, seconds: int) -> Estimate:
    click.echo(f"Running a pilot of about {seconds} s. Ctrl-C ends it early.", err=True)
    pilot = pilot_of(manifest, seconds * len(machine.own_seat().cores))
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(Path(scratch))
        with catching_stop_signals() as stop, Progress() as progress:
            timer = threading.Timer(2 * seconds + PILOT_START_SECONDS, stop.set, [-1])
            timer.start()
            try:
                Run(pilot, store).execute(hire_locally(None, None), stop, progress)
            finally:
                timer.cancel()
        return estimate_cost(manifest, store, is_pilot=True)


def _describe(result: Estimate, site: Site, nodes: int) -> str:
    cores = nodes * site.cores_per_node
    walls = [
        Forecast(total, longest).wall_seconds(cores, min(site.threads, ISLANDS))
        for total, longest in zip(result.cpu_seconds, result.longest_trial, strict=True)
    ]
    hours = [
        np.format_float_positional(s / 3600, 3, fractional=False, trim="-")
        for s in result.cpu_seconds
    ]
    rows = [
        ["", "low", "expected", "high"],
        ["core-hours left", *hours],
        [f"wall time on {nodes} x {site.cores_per_node} cores", *map(text.duration, walls)],
        ["disk", *map(text.size, result.disk_bytes)],
    ]
    return (
        f"From {result.finished} finished and {result.unfinished} unfinished trials, "
        f"at the speed of the cores that ran them:\n{text.table(rows)}\n"
        "Low: trials like the unfinished ones end where those stand. High: they run to their caps."
    )
