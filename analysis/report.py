"""Everything that `alsr report` writes of an active-learning campaign."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from alsr_analysis import baselines as against
from alsr_analysis import conclusion, courses, figures, readable, recovery, surface, tables
from alsr_analysis.output import Output, Report
from alsr_analysis.results import Results

from alsr.errors import UserError, located

SHOWN_FORMULAS = 3  # for each problem and method; trials.csv has all
SHOWN_UNFINISHED = 200


def write_report(
    results: Results,
    folder: str | os.PathLike[str],
    baselines: Sequence[str] = (),
    symbolic_seconds: float | None = recovery.SECONDS,
    stored_round: tuple[str, str, int, int] | None = None,
) -> Report:
    """`symbolic_seconds` is for each formula; None skips that check."""
    baselines = results.baselines(baselines)
    with located("round"):
        asked_surface = stored_round and surface.plot_surface(results, *stored_round)
    found = _tables(results, baselines, symbolic_seconds)
    shown = _readable(found)
    output = Output(Path(folder))
    for name, table in found.items():
        output.csv(name, table)
    for name, table in shown.items():
        output.latex(name, table)
    _draw(output, results, baselines, found)
    surface_note = ""
    if asked_surface:
        output.figure("surface", asked_surface)
    else:
        surface_note = _draw_usual_surface(output, results)
    findings = conclusion.findings(results, found["overall"], found["matches"])
    caveats = conclusion.caveats(results)
    methods, shared_settings = readable.methods(results.methods)
    page = output.page(
        "campaign.html",
        title=", ".join(each.path.resolve().name for each in results.folders),
        findings=findings,
        caveats=caveats,
        tables=shown,
        ranks=found["ranks"],
        methods=methods,
        shared_settings=shared_settings,
        surface_note=surface_note,
        unfinished=readable.plain(found["unfinished"].head(SHOWN_UNFINISHED)),
        unfinished_count=len(found["unfinished"]),
        trial_count=len(results.trials),
        problems=_problems(results, found),
    )
    return Report(page, findings + caveats)


def _tables(
    results: Results, baselines: Sequence[str], symbolic_seconds: float | None
) -> dict[str, pd.DataFrame]:
    trials = results.trials
    found = {
        "medians": tables.medians(results),
        "matches": against.matches(results, baselines),
        "overall": against.overall(results, baselines),
        "comparisons": against.comparisons(results, baselines),
        "ranks": tables.ranks(results),
        "choices": courses.choices(results),
        "cost": tables.cost(results),
        "unfinished": tables.unfinished(results),
    }
    if symbolic_seconds:
        keys = ["problem", "method", "seed"]
        checked = recovery.check_recovery(results, symbolic_seconds)
        trials = trials.merge(checked[[*keys, "symbolic"]], "left", keys)
        solved = checked[checked["status"] == "solved"]
        counts = {v: solved["symbolic"] == v for v in ("same", "different", "undecided")}
        by_method = pd.DataFrame({"solved": True, **counts}).groupby(solved["method"])
        found["recovery"] = by_method.sum().reset_index()
    return found | {"trials": trials}


def _readable(found: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    plain = ("choices", "cost", "recovery")
    return {
        "medians": readable.medians(found["medians"]),
        "solve_rates": readable.solve_rates(found["medians"]),
        "matches": readable.matches(found["matches"]),
        "overall": readable.effects(found["overall"]),
        "ranks": readable.plain(found["ranks"][["method", "mean_rank"]]),
        **{name: readable.plain(found[name]) for name in plain if name in found},
    }


def _draw(
    output: Output, results: Results, baselines: Sequence[str], found: dict[str, pd.DataFrame]
) -> None:
    """A figure that would be empty is left out."""
    if results.trials["paired"].any():
        output.figure("solved", figures.plot_solved(results, baselines))
        output.figure("errors", figures.plot_errors(results, baselines))
    if len(found["comparisons"]):
        output.figure("savings", figures.plot_savings(results, baselines, found["comparisons"]))
    if len(found["ranks"]) > 1:
        output.figure("ranks", figures.plot_ranks(results, baselines))
    if len(found["choices"]):
        output.figure("borders", figures.plot_borders(results, baselines, found["choices"]))


def _draw_usual_surface(output: Output, results: Results) -> str:
    """Gives the reason if there is none."""
    if not (usual := surface.usual_round(results)):
        return "no early round chose its point by a built-in uncertainty."
    try:
        output.figure("surface", surface.plot_surface(results, *usual))
    except UserError as error:
        return str(error)
    return ""


def _problems(results: Results, found: dict[str, pd.DataFrame]) -> list[dict[str, Any]]:
    """What the page shows of each problem."""
    trials = found["trials"][found["trials"]["formula"] != ""]
    trials = trials.sort_values(["method", "worst_case_points", "validation_error"], kind="stable")
    problems = {
        row.problem: {"name": row.problem, "truth": row.formula, "tables": []}
        for row in results.problems.itertuples()
    }
    for table, lay_out in (
        (found["medians"], readable.methods_on_a_problem),
        (found["comparisons"], readable.effects),
        (trials.groupby(["problem", "method"]).head(SHOWN_FORMULAS), readable.formulas),
    ):
        for problem, rows in table.groupby("problem"):
            problems[problem]["tables"].append(lay_out(rows))
    return list(problems.values())
