"""Problems whose answers come from a function, a command or a data file."""

import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from alsr.accuracy import EXACT, is_constant
from alsr.errors import UserError, located
from alsr.plugins import describe_function, file_digest, resolve_reference
from alsr.problems.problem import MAX_VARIABLES, Problem, read_space
from alsr.space import Space
from alsr.validation import Name, Schema, validate

KINDS = ("function", "command", "data")


class _Paid(Schema):
    name: Name
    variables: dict[str, Any] = Field(min_length=1, max_length=MAX_VARIABLES)
    formula: str | None = None  # an answer key for the judge
    timeout: float = Field(600.0, gt=0)


class _Function(_Paid):
    function: str


class _Command(_Paid):
    command: str | list[str]


class _Data(Schema):
    name: Name
    data: str
    target: str | int
    held_out: float = Field(0.25, gt=0, lt=1)
    tolerance: float = Field(EXACT, gt=0)


def read_real_problem(
    table: Mapping[str, Any], folder: Path, misplaced: Mapping[str, str]
) -> Problem:
    """`folder` is where the table's relative paths start."""
    kind, *others = (kind for kind in KINDS if kind in table)
    if others:
        raise UserError(f"give only one of `{kind}` and `{others[0]}`.")
    if kind == "data":
        return _read_data(validate(_Data, table, misplaced), folder)
    written = validate(_Function if kind == "function" else _Command, table, misplaced)
    space = read_space(written.variables, written.formula)
    # The time limit is a cap: raising it must not throw paid answers away.
    sources: dict[str, Any] = {"folder": str(folder.absolute()), "timeout": written.timeout}
    with located(kind):
        if isinstance(written, _Function):
            sources["function"] = resolve_reference(written.function, folder)
            oracle: dict[str, Any] = {"function": describe_function(sources["function"])}
        else:
            oracle = describe_command(table["command"], folder)
    return Problem(written.name, written.formula, space, oracle=oracle, sources=sources)


def describe_command(command: str | list[str], folder: Path) -> dict[str, Any]:
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError as error:
        raise UserError(f"cannot split it into words ({error}). Write it as a list.") from None
    if not words or not shutil.which(folder.absolute() / words[0] if "/" in words[0] else words[0]):
        raise UserError(f"{' '.join(words[:1])!r} is no program. Check its path and permissions.")
    # A script among the arguments is part of the problem; an interpreter on the path is not.
    scripts = [folder / word for word in words if len(word) < 200 and not Path(word).is_absolute()]
    is_code = [
        path.suffix in (".py", ".sh", ".R", ".jl", ".m", ".jar") or not n
        for n, path in enumerate(scripts)
    ]
    files = [
        file_digest(path)
        for path, code in zip(scripts, is_code, strict=True)
        if code and path.is_file()
    ]
    return {"command": words, "files": files}


def _read_data(written: _Data, folder: Path) -> Problem:
    from alsr.problems.pool import read_pool  # noqa: PLC0415 - it loads pandas

    path = (folder / written.data).absolute()
    with located("data"):
        measurements = read_pool(str(path), str(written.target))
        if is_constant(measurements.rows.y):
            raise UserError("the response is constant. Choose another target.")
    measurements.log_notes()
    oracle = written.model_dump(exclude={"name"}) | {
        "data": file_digest(path),
        "target": str(written.target),
    }
    space = Space.around(measurements.symbols, measurements.rows.X)
    return Problem(written.name, None, space, oracle=oracle, sources={"data": str(path)})
