"""What the figures share."""

from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from alsr.excerpts import shortened

# Okabe and Ito's, which readers with any colour vision can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7A3E9D", "#8C6D31")
_GREYS = ("#000000", "#888888")
_MARKERS = "osD^vP"
LONGEST_LABEL = 40


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), layout="constrained")


def label(name: str) -> str:
    """A user's name as plain text: Matplotlib reads $...$ as mathematics."""
    return shortened(name, LONGEST_LABEL).replace("$", r"\$")


def styles(methods: Sequence[str], baselines: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The same for a method in every figure. Baselines are grey and dashed."""
    greys = list(baselines[: len(_GREYS)])
    chosen = {
        name: {"color": grey, "linestyle": "--", "marker": "X"}
        for name, grey in zip(greys, _GREYS, strict=False)
    }
    for number, name in enumerate(name for name in methods if name not in greys):
        turn, colour = divmod(number, len(_COLOURS))
        chosen[name] = {
            "color": _COLOURS[colour],
            "linestyle": ("-", ":", "-.")[turn % 3],
            "marker": _MARKERS[(number + turn) % len(_MARKERS)],
        }
    return chosen


def tidy(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6", linewidth=0.6)
    axes.set_axisbelow(True)
    return axes


def log_x(axes: Axes, low: float, high: float) -> None:
    """A logarithmic axis with plain numbers."""
    axes.set_xscale("log")
    axes.set_xlim(low, high)
    steps = (1, 2, 5) if high / low > 8 else (1, 1.5, 2, 3, 5, 7)
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high / low > 2000 else steps))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def legend(figure: Figure, handles: dict[str, Any], place: Any = "outside right upper") -> None:
    columns = 4 if "center" in place else 1 + len(handles) // 18
    names = list(map(label, handles))
    figure.legend(list(handles.values()), names, loc=place, ncols=columns, frameon=False)


def saving() -> Any:
    """Publishers ask for TrueType fonts in a PDF."""
    return matplotlib.rc_context({"pdf.fonttype": 42})
