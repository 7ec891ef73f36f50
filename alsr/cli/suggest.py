"""`alsr suggest`."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from alsr.active import methods
from alsr.active.domain import Domain
from alsr.active.loop import Loop
from alsr.cli import lab_options, options, text
from alsr.errors import UserError
from alsr.execution.signals import dying_on_interrupt
from alsr.fusion.model import FusedModel
from alsr.lab.model import Model
from alsr.lab.plan import Plan, read_plan
from alsr.lab.search import Search, island_threads
from alsr.lab.suggest import MAX_BATCH, Suggestion, next_batch, replay
from alsr.learners import make_learner
from alsr.saved import load_models
from alsr.space import Variable
from alsr.streams import Seed
from alsr.tables.measurements import Choice


@click.command()
@lab_options.data
@click.option("--target", required=True, metavar="COLUMN", help="The response, by name or number.")
@click.option(
    "--bounds", multiple=True, metavar="NAME=LOW:HIGH", help="Add :log, :int or :STEP if wanted."
)
@click.option("--constraint", multiple=True, metavar="TEXT", help='Such as "a + b <= 1".')
@click.option("--pool", type=options.PATH, metavar="FILE", help="Choose among this table's rows.")
@click.option(
    "--count", type=click.IntRange(1, MAX_BATCH), default=1, metavar="N", help="The batch's size."
)
@click.option("--method", default=methods.DEFAULT_SAMPLER, metavar="NAME", show_default=True)
@click.option(
    "--model", type=options.PATH, metavar="FUSED.json", help="Ask where it is least sure."
)
@lab_options.ignore
@lab_options.errors
@lab_options.decimal
@lab_options.learner
@lab_options.seed
@lab_options.as_json
def suggest(data: Path, target: str, count: int, method: str, seed: int, **given: Any) -> None:
    """Say what to measure next. DATA is the only state, and may be empty.

    A row without a response is pending or failed, and is not suggested again.
    """
    learner = lab_options.learner_from(given)
    sampler = methods.make_sampler(methods.describe_sampler(method), {})
    if given["model"]:
        if not isinstance(fused := load_models(given["model"])[0], FusedModel):
            raise UserError("--model takes a fused model. Make one with `alsr fuse --save`.")
        sampler = methods.users_sampler(fused.sampler)
    with dying_on_interrupt(), island_threads() as threads:
        choice = Choice(ignored=given["ignore"], errors=given["errors"])
        plan = read_plan(
            data,
            target,
            given["bounds"],
            given["constraint"],
            given["pool"],
            choice,
            given["decimal"],
        )
        lab_options.print_notes(plan.notes)
        symbols = plan.domain.space.names
        methods.check_inputs(method, len(symbols))
        loop = Loop(plan.domain, make_learner(learner, symbols), sampler, Seed(0, seed))
        replay(Search(learner, symbols, seed, threads), loop, plan.rows)
        batch = next_batch(loop, count, plan.unanswered)
    if len(batch) < count:
        click.echo(f"Only {len(batch)} allowed points are left.", err=True)
    _print(plan, loop, batch, given["as_json"])


def _dial(domain: Domain, variable: Variable, value: float) -> str:
    """A free value to a millionth of its range; any other as it is."""
    if domain.pool is not None or variable.step:
        return repr(value)
    reach = value if variable.log else variable.high - variable.low
    return repr(round(value, 5 - math.floor(math.log10(min(reach, variable.high - variable.low)))))


def _statement(loop: Loop) -> str:
    if loop.is_confident:
        return "The formula predicted the last rows before it saw them. No more data is needed."
    if loop.models is None:
        return "More data is needed: a formula takes at least three measurements."
    return "More data is needed: no formula has yet predicted enough rows before it saw them."


def _print(plan: Plan, loop: Loop, batch: Sequence[Suggestion], as_json: bool) -> None:
    space = plan.domain.space
    formula = loop.models and loop.models.formula(loop.models.best, space.names)
    points = [space.plain(suggestion.point) for suggestion in batch]
    if as_json:
        lab_options.print_json(
            {
                "formula": formula,
                "points": [dict(zip(plan.columns, point, strict=True)) for point in points],
                "predictions": [suggestion.prediction for suggestion in batch],
                "disagreements": [suggestion.disagreement for suggestion in batch],
                "more_data_needed": not loop.is_confident,
                "statement": _statement(loop),
                "symbols": dict(zip(plan.columns, space.names, strict=True)),
                "notes": plan.notes,
            }
        )
        return
    if formula:
        click.echo(f"{plan.target} = {Model(formula, tuple(space.names), ()).rounded()}")
    click.echo(f"{_statement(loop)}\n")
    rows = [[*plan.columns, *[f"predicted {plan.target}", "disagreement"] * bool(formula)]]
    for point, suggestion in zip(points, batch, strict=True):
        extra = [
            f"{v:.4g}" if math.isfinite(v) else "-"
            for v in (suggestion.prediction, suggestion.disagreement)
        ]
        rows.append(
            [*map(partial(_dial, plan.domain), space.variables, point), *extra * bool(formula)]
        )
    click.echo(text.table(rows))
