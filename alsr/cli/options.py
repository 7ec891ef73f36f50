"""Arguments that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)
COUNT = click.IntRange(1, 1_000_000)

campaign = click.argument("campaign", type=PATH)
folder = click.argument("folder", metavar="DIR", type=PATH)
out = click.option("--out", required=True, type=PATH, metavar="DIR", help="The results folder.")
site = click.option("--site", type=PATH, metavar="FILE", help="A site profile.")
threads = click.option(
    "--threads", type=click.IntRange(1, 1024), metavar="N", help="Island threads for each worker."
)
retry_failed = click.option("--retry-failed", is_flag=True, help="Run the failed trials again.")
batch = click.option("--batch", type=click.Choice(["mpi", "array"]), hidden=True)
