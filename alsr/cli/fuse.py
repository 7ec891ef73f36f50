"""`alsr fuse`."""

from pathlib import Path

import click

from alsr.cli import lab_options, options
from alsr.cli.leaderboard import leaderboard_text
from alsr.errors import UserError, nearest
from alsr.execution.signals import dying_on_interrupt
from alsr.fusion import fuse as fusing
from alsr.store.reader import Reader


@click.command()
@options.folder
@click.option("--save", type=options.PATH, metavar="MODEL.json", help="For `alsr predict`.")
@click.option("--problem", metavar="NAME", help="The one to save, if there are several.")
@click.option("--method", metavar="NAME", help="[default: all]")
@click.option("--seed", type=int, metavar="N", help="[default: the first]")
@click.option("--rule", metavar="NAME", help="[default: AVE, or logistic for classes]")
def fuse(
    folder: Path,
    save: Path | None,
    problem: str | None,
    method: str | None,
    seed: int | None,
    rule: str | None,
) -> None:
    """Fuse what the members in DIR have found so far. Print the leaderboard, or save a model."""
    reader = Reader(folder)
    manifest = reader.manifest()
    if not manifest.is_fusion:
        raise UserError(f"the campaign in {folder} has no [fusion] table. Use `alsr report`.")
    with dying_on_interrupt():
        if not save:
            if any(value is not None for value in (problem, method, seed, rule)):
                raise click.UsageError("These options choose the model for --save. Add it.")
            click.echo(leaderboard_text(reader, manifest))
            return
        lab_options.check_output(save, [Path(cell.sources["data"]) for cell in manifest.cells])
        groups = fusing.groups_of(manifest)
        problem = _choose("problem", problem, list(groups))
        methods = groups[problem]
        method = _choose(
            "method", method or (fusing.ALL if len(methods) > 1 else None), list(methods)
        )
        seeds = list(map(str, manifest.seeds))
        seed = int(_choose("seed", seeds[0] if seed is None else str(seed), seeds))
        reader.scan()
        (fusion,) = fusing.fuse(reader, problem, {method: methods[method]}, seed)
        model = fusion.model(rule)
        model.save(save)
    rule = model.combination.rule
    click.echo(
        f"Saved {rule} of {len(model.members)} formulas to {save}. "
        f"Its test {'cost' if model.classes else 'MSE'} is {fusion.test_errors[rule]:.4g}."
    )


def _choose(kind: str, name: str | None, known: list[str]) -> str:
    if name is None and len(known) > 1:
        raise UserError(f"there are several {kind}s. Add --{kind} with one of: {', '.join(known)}.")
    if name is not None and name not in known:
        raise UserError(f"there is no {kind} {name!r} here. {nearest(name, known)}")
    return name or known[0]
