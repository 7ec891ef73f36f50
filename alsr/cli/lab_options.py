"""What `fit`, `predict` and `suggest` share."""

import json
import math
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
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
        click.option("--set", multiple=True, metavar="KEY=VALUE", help="Any other setting."),
        click.option(
            "--start", multiple=True, metavar="FORMULA", help="Start the search from this."
        ),
        click.option("--max-size", type=int, metavar="N", help="The most parts in a formula."),
        click.option("--operators", metavar="LIST", help='Such as "+,-,*,/,sqrt,exp".'),
        click.option("--learner", default=DEFAULT_LEARNER, metavar="NAME", show_default=True),
    ):
        command = option(command)
    return command


def learner_from(given: Mapping[str, Any]) -> dict[str, Any]:
    operators = given["operators"]
    named = {
        "operators": operators and re.split(r"[\s,]+", operators.strip(" ,")),
        "max_size": given["max_size"],
        "formulas": list(given["start"]) or None,
    }
    settings = dict(map(_read_setting, given["set"]))
    settings |= {key: value for key, value in named.items() if value is not None}
    return describe_learner(given["learner"], settings)


def _read_setting(text: str) -> tuple[str, Any]:
    """The value is read as in a campaign file, or else as a word."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise UserError(f"write --set as KEY=VALUE, such as generations=50; not {text!r}.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key, value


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
