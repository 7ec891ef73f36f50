"""Run recovery.toml, confident.toml and noise.toml into a folder, and print their figures."""

import sys
from pathlib import Path

import numpy as np

from alsr.campaign.load import load_campaign
from alsr.problems.catalogue import SETS, problem_set
from jobs.benchmarks.common import JOBS, run_campaign, show

ROUNDING = 1e-24  # a relative error that only the true formula reaches


def by_problem(trials):
    """A problem counts if most seeds solve it. An unsolved trial needs infinitely many points."""
    solved = trials.status == "solved"
    marked = trials.assign(
        solved=solved,
        exact=solved & (trials.validation_error < ROUNDING),
        needed=trials.points.where(solved, np.inf),
    )
    return marked.groupby("problem")[["solved", "exact", "needed"]].median()


def clean(trials):
    problems = by_problem(trials)
    rows = [
        ["set", "solved", "to rounding", "median points", "within 12", "median CPU s", "missed"]
    ]
    for name in SETS:
        own = problems.loc[[problem.name for problem in problem_set(name)]]
        seconds = trials[trials.problem.isin(own.index)].cpu_seconds.median()
        counts = f"{(own.solved > 0.5).sum()} of {len(own)}", (own.exact > 0.5).sum()
        missed = " ".join(own.index[own.exact <= 0.5])
        rows.append(
            [name, *counts, own.needed.median(), (own.needed <= 12).sum(), f"{seconds:.2f}", missed]
        )
    show("No noise", rows)
    print(
        *(f"{name}: {problems.needed[name]:g} points" for name in ("I.11.19", "I.40.1")), sep="; "
    )


def confident(trials, judged):
    claims = trials[trials.stop_reason == "confident"]
    paired = claims.merge(judged[judged.status == "solved"], on=["problem", "seed"])
    rows = [
        [
            "problems claimed",
            (trials.groupby("problem").confident.mean() > 0.5).sum(),
        ],
        ["mean points after the solution", f"{(paired.points_x - paired.points_y).mean():.2f}"],
        ["wrong claims", f"{(claims.status != 'solved').sum()} of {len(claims)}"],
    ]
    show('stop = "confident"', rows)


def noisy(trials):
    cap = load_campaign(JOBS / "noise.toml").cells[0].max_points
    solved = trials.status == "solved"
    points = trials.assign(points=trials.points.where(solved, cap)).pivot_table(
        "points", "problem", "method"
    )
    either = points.loc[trials[solved].problem.unique()]
    means = np.exp(np.log(either).mean())
    rows = [
        [m, (by_problem(own).solved > 0.5).sum(), f"{means[m]:.1f}"]
        for m, own in trials.groupby("method")
    ]
    show("1% noise", [["", "solved", "geometric mean of points"], *rows])
    print(f"auto needs {means['auto'] / means['uniform']:.2f} of uniform's points")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    judged = run_campaign(JOBS / "recovery.toml", folder / "recovery")
    clean(judged)
    confident(run_campaign(JOBS / "confident.toml", folder / "confident"), judged)
    noisy(run_campaign(JOBS / "noise.toml", folder / "noise"))
