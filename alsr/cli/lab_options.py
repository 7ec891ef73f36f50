"""What `fit`, `predict` and `suggest` share."""

import json
import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from alsr.errors import UserError
from alsr.learners import DEFAULT_LEARNER, describe_learner

data = click.argument("data", type=click.Path(path_type=Path))
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
decimal = click.option("--decimal", type=click.Choice([".", ","]), help="The file's decimal mark.")
ignore = click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave a column out.")
errors = click.option(
    "--errors", metavar="COLUMN", help="The target's standard errors, as weights."
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), default=0, metavar="N", help="[default: 0]"
)


def learner(command: Callable[..., None]) -> Callable[..., None]:
    """The options that `learner_from` takes."""
    for option in (
        click.option(
            "--start", multiple=True, metavar="FORMULA", help="Start the search from this."
        ),
        click.option("--max-size", type=int, metavar="N", help="The most parts in a formula."),
        click.option("--operators", metavar="LIST", help='Such as "+,-,*,/,sqrt,exp".'),
        click.option("--learner", default=DEFAULT_LEARNER, metavar="NAME", show_default=True),
    ):
        command = option(command)
    return command


def learner_from(
    learner: str, operators: str | None, max_size: int | None, start: Sequence[str]
) -> dict[str, Any]:
    settings = {
        "operators": operators and re.split(r"[\s,]+", operators.strip(" ,")),
        "max_size": max_size,
        "formulas": list(start),
    }
    return describe_learner(
        learner, {key: value for key, value in settings.items() if value is not None}
    )


def check_output(path: Path | None, inputs: Iterable[Path], suffixes: Sequence[str] = ()) -> None:
    """Refuse, before any work, a file that cannot or must not be written."""
    if path is None:
        return
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise UserError(f"cannot write {path}. Name a file in a folder that you may write to.")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise UserError(f"writing {path} would overwrite your data. Choose another name.")
    if suffixes and path.suffix.lower() not in suffixes:
        raise UserError(f"cannot tell the format of {path}. End it in {', '.join(suffixes)}.")


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(note, err=True)


def print_json(document: Any) -> None:
    """JSON has no NaN, so what is not finite becomes null."""

    def finite(value: Any) -> Any:
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        if isinstance(value, dict):
            return {key: finite(item) for key, item in value.items()}
        return list(map(finite, value)) if isinstance(value, list) else value

    click.echo(json.dumps(finite(document)))
