"""Tables, statistics and figures of alsr's campaigns. See docs/analysis.md."""

from alsr.lazy import exports

# Imported on first use, so that a table needs no Matplotlib, SymPy or kernel.
_EXPORTS = {
    "Results": "results",
    "load": "results",
    **dict.fromkeys(("medians", "cost", "unfinished", "ranks"), "tables"),
    **dict.fromkeys(("matches", "comparisons", "overall"), "baselines"),
    **dict.fromkeys(("error_curves", "choices"), "courses"),
    "check_recovery": "recovery",
    **dict.fromkeys(
        ("plot_solved", "plot_errors", "plot_savings", "plot_ranks", "plot_borders"), "figures"
    ),
    "plot_surface": "surface",
    "write_report": "report",
    "leaderboard": "leaderboards",
    **dict.fromkeys(("plot_leaderboard", "write_fusion_report"), "fusion_report"),
}
__all__ = list(_EXPORTS)
__getattr__, __dir__ = exports(__name__, _EXPORTS)
