"""Show a campaign's progress: a bar in a terminal, and plain lines in a log."""

import sys
import time
from typing import Any, Self

import click

from alsr.cli.text import duration
from alsr.execution.forecast import forecast
from alsr.store.ledger import Ledger
from alsr.threads import ISLANDS

BAR_SECONDS = 0.5
# Lines come after a tenth of the time so far, within these, so that a night's log stays short.
MIN_LINE_SECONDS, MAX_LINE_SECONDS = 5.0, 300.0


def time_to_go(ledger: Ledger, cores: int) -> str | None:
    expected = forecast(ledger)
    if not (expected and cores):
        return None
    return duration(expected.wall_seconds(cores, min(cores, ISLANDS)))


def describe(ledger: Ledger, running: int, cores: int) -> str:
    counts, to_go = ledger.counts, time_to_go(ledger, cores)
    return f"{counts.done}/{counts.total} done, {running} running, {counts.failed} failed" + (
        f", about {to_go} to go" if to_go else ""
    )


class Progress:
    def __init__(self) -> None:
        self._began = time.monotonic()
        self._due = self._began + (0 if sys.stderr.isatty() else MIN_LINE_SECONDS)
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, ledger: Ledger, running: int, cores: int) -> None:
        if (now := time.monotonic()) < self._due:
            return
        elapsed, text = now - self._began, describe(ledger, running, cores)
        if self._bar or sys.stderr.isatty():
            self._bar = self._bar or _start_bar()
            counts = ledger.counts
            ended = counts.total - counts.left
            self._bar.update(0, description=text, total=counts.total, completed=ended, refresh=True)
            self._due = now + BAR_SECONDS
        else:
            click.echo(f"[{duration(elapsed)}] {text}", err=True)
            self._due = now + min(max(elapsed / 10, MIN_LINE_SECONDS), MAX_LINE_SECONDS)


def _start_bar() -> Any:
    from rich import console, progress  # noqa: PLC0415 - logs do without it

    bar = progress.Progress(
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}"),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
    )
    bar.add_task("")
    bar.start()
    return bar
