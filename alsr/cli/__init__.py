"""The `alsr` command. Each subcommand is imported when called, so that `--help` is quick."""

import gc
import importlib
import logging
import os
import sys
from typing import Any

import click

import alsr
from alsr.errors import UserError, nearest
from alsr.threads import SINGLE_THREADED

BAD_INPUT = 2

# name: (module, summary). A command without a summary is for our batch scripts.
_COMMANDS = {
    "fit": ("fit", "Find the formula behind a table of measurements."),
    "suggest": ("suggest", "Say what to measure next."),
    "predict": ("predict", "Apply a saved model to a table."),
    "show": ("predict", "Print a saved model for SymPy, LaTeX or NumPy."),
    "run": ("run", "Run or resume a campaign, on local processes or under mpiexec or srun."),
    "submit": ("cluster", "Submit a campaign to Slurm."),
    "estimate": ("estimate", "Estimate a campaign's core-hours, wall time and disk."),
    "status": ("results", "Show what is done, running, failed and left."),
    "cancel": ("cluster", "End all of a campaign's Slurm jobs."),
    "export": ("results", "Write a CSV file with a row for each trial."),
    "report": ("report", "Write a campaign's tables, statistics and figures, and a page of them."),
    "fuse": ("fuse", "Compare a fusion campaign's learners, or save its fused model."),
    "compact": ("results", "Merge a folder's segments and rebuild its results.h5."),
    "problems": ("problems", "List the problems that come with alsr."),
    "scripts": ("cluster", "Write batch scripts for plain sbatch."),
    "job": ("cluster", ""),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name, (_, summary) in _COMMANDS.items() if summary]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        os.environ.update(SINGLE_THREADED)  # before NumPy loads
        if cmd_name not in _COMMANDS:
            ctx.fail(f"No such command {cmd_name!r}. {nearest(cmd_name, self.list_commands(ctx))}")
        # Libraries' objects live to the end. Searching them for garbage, as they load and again
        # at exit, would add half a second to a command.
        gc.disable()
        module = importlib.import_module(f"alsr.cli.{_COMMANDS[cmd_name][0]}")
        gc.freeze()
        gc.enable()
        return getattr(module, cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, _COMMANDS[name][1]) for name in self.list_commands(ctx)])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            print_error(error)
            ctx.exit(BAD_INPUT)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar swaps it to print above itself.
        print(record.getMessage(), file=sys.stderr, flush=True)


def print_error(error: UserError) -> None:
    click.echo(f"Error: {error}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(alsr.__version__, prog_name="alsr")
def main() -> None:
    """Active learning for symbolic regression."""
    logger = logging.getLogger("alsr")
    logger.setLevel(logging.INFO)
    logger.handlers = [_Messages()]
