"""What `alsr fit` prints."""

import math
from collections.abc import Mapping, Sequence

import click

from alsr.cli import text
from alsr.cli.lab_options import print_json
from alsr.excerpts import shortened
from alsr.lab.dynamics import Dynamics
from alsr.lab.fit import Error, Fit
from alsr.lab.model import Model


def _symbols(model: Model) -> dict[str, str]:
    return dict(zip(model.columns, model.symbols, strict=True))


def _as_json(error: Error) -> dict[str, float]:
    return {"rmse": error.rmse, "r2": 1 - error.relative}


def _as_text(error: Error) -> str:
    if error.rmse == math.inf:
        return "a formula was undefined in some rows"
    return f"RMSE {error.rmse:.4g}, R2 {1 - error.relative:.6g}"


def print_fit(
    fit: Fit, parameters: Mapping[str, float], notes: Sequence[str], as_json: bool
) -> None:
    model = fit.model
    if as_json:
        front = [{"formula": m.formula, "size": m.size, **_as_json(e)} for m, e in fit.front]
        print_json(
            {
                "formula": model.formula,
                "target": model.target,
                "symbols": _symbols(model),
                "size": model.size,
                "rows": fit.rows,
                "rows_searched": fit.rows_searched,
                "training": _as_json(fit.training),
                "held_out": {**_as_json(fit.held_out), "method": fit.held_out_method},
                "status": fit.verdict.status,
                "statement": fit.verdict.statement,
                "parameters": dict(parameters),
                "importance": fit.importance,
                "front": front,
                "notes": list(notes),
            }
        )
        return
    searched = (
        f", of which {fit.rows_searched:,} were fitted" if fit.rows_searched < fit.rows else ""
    )
    held_out = "not measured"
    if not math.isnan(fit.held_out.rmse):
        held_out = f"{_as_text(fit.held_out)} ({fit.held_out_method})"
    facts = [
        *((name, f"{value:.8g} (a fitted parameter)") for name, value in parameters.items()),
        ("rows", f"{fit.rows:,}{searched}"),
        ("training", _as_text(fit.training)),
        ("held out", held_out),
    ]
    click.echo(f"{model.target} = {model.formula}\n\n{fit.verdict.statement}\n")
    click.echo(text.table(facts, numeric=False))
    if fit.importance:
        shares = [(f"{share:.1%}", feature) for feature, share in fit.importance.items()]
        click.echo("\n" + text.table([("importance", "feature"), *shares], numeric=False))
    if len(fit.front) > 1:
        front_rows = [
            ("*" if m is model else "", m.size, f"{e.rmse:.4g}", shortened(m.rounded()))
            for m, e in fit.front
        ]
        click.echo("\n" + text.table([("", "size", "RMSE", "formula"), *front_rows], numeric=False))


def print_dynamics(dynamics: Dynamics, notes: Sequence[str], as_json: bool) -> None:
    models = dynamics.models
    if as_json:
        symbols = models[0].symbols
        print_json(
            {
                "formulas": {s: model.formula for s, model in zip(symbols, models, strict=True)},
                "symbols": _symbols(models[0]),
                "slopes": dict(zip(symbols, map(_as_json, dynamics.slope_errors), strict=True)),
                "integration_error": dynamics.integration_error,
                "statement": dynamics.statement,
                "notes": list(notes),
            }
        )
        return
    click.echo("\n".join(f"{model.target} = {model.formula}" for model in models))
    click.echo(f"\n{dynamics.statement}\n")
    errors = zip(models, dynamics.slope_errors, strict=True)
    click.echo(text.table([(m.target, _as_text(e)) for m, e in errors], numeric=False))
