"""The tables that need no baseline."""

import numpy as np
import pandas as pd
from alsr_analysis import statistics
from alsr_analysis.folder import MISSING
from alsr_analysis.results import Results

from alsr.medians import median_points
from alsr.store.record import Status


def medians(results: Results) -> pd.DataFrame:
    """A row for each problem and method, on the paired seeds. Medians are text, such as "> 20"."""
    rows = []
    for problem, paired in results.paired.items():
        for method, cap, best, worst in zip(*paired, strict=True):
            median = median_points(best, worst, cap) if len(best) else None
            low, high = statistics.median_interval(best, worst, cap) or ("", "")
            rows.append(
                {
                    "problem": problem,
                    "method": method,
                    "median_points": str(median or ""),
                    "low": str(low),
                    "high": str(high),
                    "best_case": str(median.best if median else ""),
                    "worst_case": str(median.worst if median else ""),
                    "seeds": len(best),
                    "solved": int(np.isfinite(worst).sum()),
                    "cut_short": int((best != worst).sum()),
                }
            )
    table = pd.DataFrame(rows)
    low_rate, high_rate = statistics.share_interval(table["solved"], table["seeds"])
    return table.assign(
        solve_rate=table["solved"] / table["seeds"], rate_low=low_rate, rate_high=high_rate
    )


def ranks(results: Results) -> pd.DataFrame:
    """Methods by their mean rank, over the problems that all have paired seeds on.

    Within a problem they rank by the geometric mean of their points, up to the lowest cap.
    """
    methods = results.methods["method"].tolist()
    scores = [
        statistics.log_needs(paired.worst, paired.caps.min()).mean(axis=1).round(12)
        for paired in results.paired.values()
        if paired.methods == methods and paired.worst.size
    ]
    columns = ["method", "mean_rank", "problems", "friedman_p", "critical_difference"]
    if not scores:
        return pd.DataFrame(columns=columns)
    mean_ranks, p_value, critical = statistics.rank_methods(np.array(scores))
    values = (methods, mean_ranks, len(scores), p_value, critical)
    table = pd.DataFrame(dict(zip(columns, values, strict=True)))
    return table.sort_values("mean_rank", kind="stable", ignore_index=True)


def cost(results: Results) -> pd.DataFrame:
    """What each method's trials have taken, the failed and unfinished ones included."""
    begun = results.trials[results.trials["status"] != MISSING]
    table = begun.groupby("method", observed=False).agg(
        trials=("seed", "size"),
        core_hours=("cpu_seconds", "sum"),
        mean_seconds=("cpu_seconds", "mean"),
        longest_seconds=("cpu_seconds", "max"),
        evaluations=("evaluations", "sum"),
    )
    return table.assign(core_hours=table["core_hours"] / 3600).reset_index()


def unfinished(results: Results) -> pd.DataFrame:
    """Every trial that failed, ran out of CPU time, is under way, or has not begun."""
    trials = results.trials
    is_late = (trials["stop_reason"] == "max_cpu_seconds") & np.isfinite(trials["best_case_points"])
    is_listed = is_late | ~trials["status"].isin([Status.SOLVED, Status.UNSOLVED])
    columns = ["problem", "method", "seed", "status", "stop_reason", "points", "error"]
    return trials.loc[is_listed, columns].reset_index(drop=True)
