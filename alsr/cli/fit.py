"""`alsr fit`."""

import contextlib
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from alsr.active.loop import Loop
from alsr.cli import fit_output, lab_options, options
from alsr.errors import UserError, located
from alsr.excerpts import shortened
from alsr.execution.signals import dying_on_interrupt
from alsr.lab.dynamics import fit_dynamics
from alsr.lab.fit import fit_rows
from alsr.lab.given import fit_formula
from alsr.lab.model import Model, save_models
from alsr.lab.search import Search, island_threads
from alsr.lab.trajectories import read_trajectories
from alsr.learners import warm_up
from alsr.protocols import STARTING_POINTS
from alsr.tables.measurements import Choice, read_measurements

LOG_LINE_SECONDS = 5.0


@click.command()
@click.argument("data", nargs=-1, required=True, type=options.PATH)
@click.option("--target", metavar="COLUMN", help="The response, by name or by number from 1.")
@click.option("--input", "inputs", multiple=True, metavar="COLUMN", help="Use only these inputs.")
@lab_options.ignore
@lab_options.errors
@lab_options.decimal
@lab_options.learner
@click.option(
    "--seconds",
    type=click.FloatRange(0, 1e9, min_open=True),
    default=20,
    metavar="S",
    help="The search's time budget; it may settle sooner.  [default: 20]",
)
@lab_options.seed
@click.option(
    "--formula", metavar="FORMULA", help="Score this, fitting any names that are no column."
)
@click.option("--refine", is_flag=True, help="Fit the numbers in --formula too.")
@click.option("--time", "time_column", metavar="COLUMN", help="Find dx/dt for each other column.")
@click.option("--trajectory", metavar="COLUMN", help="With --time: tells trajectories apart.")
@click.option("--save", type=options.PATH, metavar="MODEL.json", help="For `alsr predict`.")
@click.option(
    "--plot",
    is_flag=False,
    flag_value="fit.png",
    type=options.PATH,
    metavar="[FILE]",
    help="Draw the fit, to fit.png unless named.",
)
@lab_options.as_json
def fit(data: tuple[Path, ...], **given: Any) -> None:
    """Find the formula behind a table of measurements. Ctrl-C keeps the best so far."""
    _check_together(data, given)
    lab_options.check_output(given["save"], data)
    lab_options.check_output(given["plot"], data, (".png", ".pdf", ".svg"))
    learner = lab_options.learner_from(given)
    choice = Choice(given["inputs"], given["ignore"], given["errors"])
    with dying_on_interrupt():
        (_fit_dynamics if given["time_column"] else _fit_table)(data, choice, learner, given)


def _check_together(data: Sequence[Path], given: Mapping[str, Any]) -> None:
    if not given["seconds"] > 0:
        raise click.UsageError("--seconds must be a number above 0.")
    if given["refine"] and not given["formula"]:
        raise click.UsageError("--refine needs a --formula.")
    if given["time_column"]:
        if extra := [name for name in ("target", "errors", "formula") if given[name]]:
            raise click.UsageError(f"--time takes no --{extra[0]}.")
    elif not given["target"]:
        raise click.UsageError("Name the response with --target COLUMN, or use --time COLUMN.")
    elif len(data) > 1 or given["trajectory"]:
        raise click.UsageError("Several files, and --trajectory, go only with --time.")


def _fit_table(
    data: Sequence[Path], choice: Choice, learner: dict[str, Any], given: Mapping[str, Any]
) -> None:
    measurements = read_measurements(data[0], given["target"], choice, given["decimal"])
    lab_options.print_notes(measurements.notes)
    rows = measurements.rows
    parameters: dict[str, float] = {}
    if len(rows.y) < STARTING_POINTS:
        raise UserError(
            f"{data[0]}: a fit needs {STARTING_POINTS} complete rows, and it has {len(rows.y)}. "
            "`alsr suggest` says what to measure."
        )
    columns = tuple(column.name for column in measurements.inputs)
    template = Model("0", tuple(measurements.symbols), columns, measurements.target.name)
    if given["formula"]:
        with located("--formula"):
            result, parameters = fit_formula(
                given["formula"], rows, template, given["refine"], given["seed"]
            )
    else:
        with _searching(learner, template.symbols, given["seed"]) as search:
            result = fit_rows(search, rows, template, given["seconds"])
    fit_output.print_fit(result, parameters, measurements.notes, given["as_json"])
    if given["save"]:
        result.model.save(given["save"])
    if given["plot"]:
        from alsr.lab.plots import plot_fit  # noqa: PLC0415 - Matplotlib is slow to import

        plot_fit(result, rows, given["plot"])


def _fit_dynamics(
    data: Sequence[Path], choice: Choice, learner: dict[str, Any], given: Mapping[str, Any]
) -> None:
    read = read_trajectories(
        data, given["time_column"], given["trajectory"], choice, given["decimal"]
    )
    lab_options.print_notes(read.notes)
    with _searching(learner, read.templates[0].symbols, given["seed"]) as search:
        result = fit_dynamics(search, read.trajectories, read.templates, given["seconds"])
    fit_output.print_dynamics(result, read.notes, given["as_json"])
    if given["save"]:
        save_models(given["save"], result.models)
    if given["plot"]:
        from alsr.lab.plots import plot_dynamics  # noqa: PLC0415

        plot_dynamics(result, read.trajectories, read.time, given["plot"])


@contextlib.contextmanager
def _searching(learner: dict[str, Any], symbols: Sequence[str], seed: int) -> Iterator[Search]:
    """A first Ctrl-C ends the search after its round; a second ends the process."""
    warm_up(learner["name"])
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        click.echo("\nStopping with the best formula so far.", err=True)

    signal.signal(signal.SIGINT, interrupt)
    with island_threads() as threads, _progress(symbols) as report:
        yield Search(learner, symbols, seed, threads, lambda: interrupted, report)


@contextlib.contextmanager
def _progress(symbols: Sequence[str]) -> Iterator[Callable[[Loop], None]]:
    began = last_line = time.monotonic()

    def describe(loop: Loop) -> str:
        formula = loop.fitted.formula(loop.fitted.best, symbols)
        rounded = Model(formula, tuple(symbols), ()).rounded(4)
        return f"[{time.monotonic() - began:.0f} s] {shortened(rounded)}"

    def log(loop: Loop) -> None:
        nonlocal last_line
        if time.monotonic() > last_line + max(LOG_LINE_SECONDS, (last_line - began) / 10):
            last_line = time.monotonic()
            click.echo(describe(loop), err=True)

    if not sys.stderr.isatty():
        yield log
        return
    from rich.console import Console  # noqa: PLC0415 - logs do without it
    from rich.text import Text  # noqa: PLC0415

    with Console(stderr=True).status("Searching") as status:
        yield lambda loop: status.update(Text(describe(loop)))
