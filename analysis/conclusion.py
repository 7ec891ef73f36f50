"""What a campaign shows, in sentences that claim no more than its tables do."""

import pandas as pd
from alsr_analysis.folder import MISSING
from alsr_analysis.formats import cell
from alsr_analysis.results import Results
from alsr_analysis.statistics import FEWEST_SEEDS

from alsr.store.record import Status

MOST_BASELINES = 3


def findings(results: Results, overall: pd.DataFrame, matches: pd.DataFrame) -> list[str]:
    """The first is the headline."""
    paired = results.trials[results.trials["paired"]]
    if paired.empty:
        return ["No seed has ended under every method yet, so nothing can be compared."]
    solved = paired[paired["worst_case_points"] < float("inf")]
    summary = f"{len(solved):,} of {len(paired):,} compared trials were solved"
    summary += f", those with a median of {solved['points'].median():g} points." * bool(len(solved))
    joined = overall.merge(matches, on=["method", "baseline"])
    against = [_against(name, rows) for name, rows in joined.groupby("baseline", sort=False)]
    sentences = [sentence for own in against[:MOST_BASELINES] for sentence in own if sentence]
    return [*sentences, summary.removesuffix(".") + "."]


def _against(baseline: str, rows: pd.DataFrame) -> list[str]:
    fewer, more = (rows[rows["verdict"] == verdict] for verdict in ("fewer", "more"))
    worse = f"Needing more points than {baseline}: {', '.join(more['method'])}." * bool(len(more))
    if fewer.empty:
        pairs = f"{rows['pairs'].max():,} pairs of trials"
        return [f"No method is shown to need fewer points than {baseline}, on {pairs}.", worse]
    best = fewer.loc[fewer["ratio"].idxmin()]
    others = [name for name in fewer["method"] if name != best["method"]]
    return [
        f"{best['method']} needs {cell(best['ratio'])} times the points of {baseline} "
        f"(95% interval {cell(best['ratio_low'])} to {cell(best['ratio_high'])}), and matches or "
        f"beats its median on {best['matches_or_beats']} of {best['problems']} problems.",
        f"Also needing fewer points than {baseline}: {', '.join(others)}." * bool(others),
        worse,
    ]


def caveats(results: Results) -> list[str]:
    """What a reader must know before trusting the findings."""
    trials, notes = results.trials, []
    is_left = trials["status"].isin([Status.PAUSED, MISSING])
    if is_left.any():
        notes.append(
            f"The campaign is unfinished: {is_left.sum():,} of {len(trials):,} trials are left."
        )
    if waiting := (~trials["paired"] & ~is_left).sum():
        notes.append(
            f"{waiting:,} ended trials are not compared, because their seed has not ended under "
            "every method."
        )
    if cut := (~is_left & (trials["best_case_points"] != trials["worst_case_points"])).sum():
        notes.append(
            f"{cut:,} trials failed or ran out of CPU time. Medians run from the best case to the "
            "worst, and tests count those trials against each claim."
        )
    if any(0 < paired.best.shape[1] < FEWEST_SEEDS for paired in results.paired.values()):
        notes.append(f"A problem with under {FEWEST_SEEDS} seeds has no 95% intervals of its own.")
    if unequal := [
        name for name in ("judge", "noise", "max_points") if results.methods[name].nunique() > 1
    ]:
        notes.append(f"The methods differ in {' and '.join(unequal)}; see their settings below.")
    if earlier := sum(folder.earlier for folder in results.folders):
        notes.append(f"{earlier:,} stored trials of other settings or seeds are left out.")
    return notes
