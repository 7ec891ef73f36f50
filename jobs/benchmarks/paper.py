"""Run the smaller campaigns in jobs/paper, and print them beside the paper: `... paper DIR`."""

import sys
import tomllib
from pathlib import Path

import alsr_analysis as analysis
from alsr_analysis import readable

from jobs.benchmarks.common import JOBS, run_campaign, show

KNOWN = ["I.6.2", "I.11.19", "I.13.12", "I.40.1"]  # the paper names these four
PROBLEMS = 35
TABLE_2 = {  # the paper's counts against uniform and against normal
    "std-mean": "19, 22",
    "trimstd-trimmean": "20, 20",
    "std-trimmean": "24, 20",
    "std": "27, 22",
    "entropy": "31, 29",
    "entropy-de": "33, 30",
}


def chosen_problems(pilot):
    """The known ones, and the hardest that are solved at all but mostly not from three points."""
    solved = pilot["status"] == "solved"
    pilot = pilot.assign(solved=solved, at_once=solved & (pilot["points"] == 3))
    sums = pilot.groupby("problem")[["solved", "at_once", "points"]].sum()
    eligible = sums[(sums["at_once"] < 2) & (sums["solved"] > 0)].drop(KNOWN, errors="ignore")
    hardest = eligible.sort_values("points", ascending=False, kind="stable").index
    return {*KNOWN, *hardest[: PROBLEMS - len(KNOWN)]}


def print_table(title, frame):
    show(title, [list(frame), *frame.round(3).to_numpy().tolist()])


def main(folder):
    for name in ("pilot", "reduced", "table-1", "cheap", "first-k"):
        run_campaign(JOBS / "paper" / f"{name}.toml", folder / name)
    print_results(folder)


def print_results(folder):
    frozen = tomllib.loads((JOBS / "paper" / "full.toml").read_text())["problems"]
    changed = chosen_problems(analysis.load(folder / "pilot").trials) ^ set(frozen)
    print(f"Problems on which this pilot and the frozen set differ: {sorted(changed)}")

    reduced = analysis.load(folder / "reduced")
    matches = readable.matches(analysis.matches(reduced))
    print_table("Table 2", matches.assign(paper=matches["method"].map(TABLE_2)))
    print_table("All pairs", readable.effects(analysis.overall(reduced)))
    print_table("Ranks", analysis.ranks(reduced))
    print_table("Chosen points", analysis.choices(reduced))
    print_table("Medians", readable.medians(analysis.medians(reduced)).query("problem in @KNOWN"))

    for name in ("table-1", "cheap"):
        results = analysis.load(folder / name)
        print_table("At Table 1 settings", readable.medians(analysis.medians(results)))
        print_table("All pairs", readable.effects(analysis.overall(results)))
    both = analysis.load(folder / "cheap", folder / "first-k")
    effects = analysis.overall(both, ["std", "entropy-de"])
    is_own = effects["method"] == effects["baseline"] + ", first-k"
    print_table("The first-k ensemble against clusters", readable.effects(effects[is_own]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
