"""Everything that `alsr report` writes of a fusion campaign."""

import os
from pathlib import Path

import pandas as pd
from alsr_analysis import drawing, readable
from alsr_analysis.leaderboards import Standings, leaderboard
from alsr_analysis.output import Output, Report
from matplotlib.figure import Figure

from alsr.excerpts import shortened
from alsr.fusion.fuse import ALL, MEAN_MEMBER

SHOWN_ROWS = 50
LONGEST_FORMULA = 300  # characters in the page


def plot_leaderboard(standings: Standings, problem: str) -> Figure:
    """Each rule's mean test error, with a line from the lowest to the highest seed's."""
    table = standings.table.query("problem == @problem and seeds > 0")
    methods = pd.Index(table["method"].unique())
    rules = list(standings.scores["rule"][standings.scores["problem"] == problem].unique())
    figure, handles = drawing.new_figure(8, 1.3 + 0.6 * len(methods)), {}
    axes, styles = drawing.tidy(figure.subplots()), drawing.styles(rules, [MEAN_MEMBER])
    for number, rule in enumerate(rules):
        rows = table[table["rule"] == rule]
        places = methods.get_indexer(rows["method"]) + 0.7 * ((number + 0.5) / len(rules) - 0.5)
        axes.hlines(places, rows["lowest"], rows["highest"], styles[rule]["color"])
        (handles[rule],) = axes.plot(
            rows["test_error"], places, **{**styles[rule], "linestyle": ""}
        )
    axes.set_yticks(range(len(methods)), map(drawing.label, methods))
    axes.set(xlabel=drawing.label(problem) + ": test error", ylim=(len(methods) - 0.5, -0.5))
    drawing.legend(figure, handles)
    return figure


def write_fusion_report(results: str | os.PathLike[str], folder: str | os.PathLike[str]) -> Report:
    standings, output = leaderboard(results), Output(Path(folder))
    for name in ("scores", "members", "kept"):
        output.csv(name, getattr(standings, name))
    output.csv("leaderboard", standings.table)
    problems, kept = [], standings.kept
    for number, (name, table) in enumerate(standings.by_problem().items(), start=1):
        output.latex(f"leaderboard-{number}", table)
        own = kept[kept["problem"] == name]
        if len(own):
            output.figure(f"leaderboard-{number}", plot_leaderboard(standings, name))
        own = own[own["seed"] == own["seed"].min()].groupby("method").head(10)
        cut = [shortened(text, LONGEST_FORMULA) for text in own["formula"]]
        shown = readable.plain(own.drop(columns="problem").assign(formula=cut))
        problems.append(
            {"name": name, "caption": standings.caption(name), "table": table, "kept": shown}
        )
    members = standings.members
    lost = members.loc[members["status"] != "trained", [*list(members)[:6], "error"]]
    findings = [_finding(standings, name) for name in standings.problems["problem"]]
    caveats = [
        f"{len(lost):,} of {len(members):,} members failed or are unfinished. The fusions use "
        "whatever those have left."
    ] * bool(len(lost))
    page = output.page(
        "fusion.html",
        title=Path(results).resolve().name,
        findings=findings,
        caveats=caveats,
        problems=problems,
        splits=readable.plain(standings.problems),
        lost=readable.plain(lost.head(SHOWN_ROWS)),
        lost_count=len(lost),
    )
    return Report(page, findings + caveats)


def _finding(standings: Standings, problem: str) -> str:
    table = standings.table.query("problem == @problem and seeds > 0")
    if table.empty:
        return f"On {problem}, no member has left a usable model yet."
    best = table[table["rule"] != MEAN_MEMBER].iloc[0]
    if best["members"] == 1:
        return (
            f"On {problem}, {best['method']} has the lowest test error, {best['test_error']:.4g}."
        )
    own = table[(table["method"] == best["method"]) & (table["rule"] == MEAN_MEMBER)]
    members = "all members" if best["method"] == ALL else best["method"]
    return (
        f"On {problem}, {best['rule']} fusion of {members} has the lowest test error: "
        f"{best['test_error']:.4g}, against {own['test_error'].item():.4g} for its mean member."
    )
