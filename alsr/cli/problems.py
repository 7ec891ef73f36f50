"""`alsr problems`."""

import click

from alsr.cli import text
from alsr.errors import UserError, nearest
from alsr.problems.catalogue import SETS, catalogue, problem_set


@click.command()
@click.argument("name", metavar="[SET]", required=False)
def problems(name: str | None) -> None:
    """List the problems of one SET or of all, or show the problem of that name."""
    if name is None or name in SETS:
        chosen = [problem for each in ([name] if name else SETS) for problem in problem_set(each)]
    elif name in (known := catalogue()):
        chosen = [known[name]]
    else:
        raise UserError(f"unknown set or problem {name!r}. {nearest(name, [*SETS, *known])}")
    rows = [("name", "number", "formula and ranges")]
    for problem in chosen:
        ranges = " ".join(
            f"{v.name}={v.low:g}:{v.high:g}{':log' if v.log else ''}"
            for v in problem.space.variables
        )
        title = f"  ({problem.title})" if problem.title else ""
        rows.append(
            (problem.name, str(problem.number or ""), f"{problem.formula}  {ranges}{title}")
        )
    click.echo(text.table(rows, numeric=False))
    for credit in dict.fromkeys(problem.credit for problem in chosen):
        click.echo(f"Source: {credit}.", err=True)
