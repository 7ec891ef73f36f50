"""How each command's time and memory grow with ten times the rows, variables, trials or points."""

import functools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from alsr import Model
from jobs.benchmarks.common import ALSR
from jobs.benchmarks.inputs import bounds, write_campaign, write_table

# A small parent, because a process inherits the peak memory of the one that starts it.
PEAK_KB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def cost_of(*arguments):
    """Wall seconds, and the peak megabytes of its largest process."""
    command, began = (
        [sys.executable, "-c", PEAK_KB, *ALSR, *map(str, arguments)],
        time.perf_counter(),
    )
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - began, int(done.stdout) / 1e3


def cases(scratch):
    """Each case's label, its smaller size, and its command for a size."""

    @functools.cache
    def table(rows, columns):
        return write_table(scratch / f"{rows}x{columns}.csv", rows, columns)

    def fit(rows, columns):
        return "fit", table(rows, columns), "--target=y"

    def suggest(rows, columns, *options):
        return "suggest", table(rows, columns), "--target=y", *bounds(columns), *options

    def run(name, seeds, points):
        return "run", write_campaign(scratch / "c.toml", seeds, points), "--out", scratch / name

    Model("x0*x1/x2", *[("x0", "x1", "x2")] * 2).save(model := scratch / "model.json")
    return [
        ("fit: rows of 20 columns", 10**5, lambda n: fit(n, 20)),
        ("fit: variables, on 1,000 rows", 20, lambda n: fit(1000, n)),
        ("predict: rows of 20 columns", 10**5, lambda n: ("predict", model, table(n, 20))),
        ("suggest: rows", 10**4, lambda n: suggest(n, 4)),
        ("suggest: variables", 20, lambda n: suggest(100, n)),
        ("suggest: points in a batch", 100, lambda n: suggest(20, 4, "--count", n)),
        ("suggest: rows of a pool", 10**5, lambda n: suggest(20, 20, "--pool", table(n, 20))),
        ("run: points of 10 trials", 100, lambda n: run(f"points-{n}", 1, n)),
        ("run: trials", 2000, lambda n: run(str(n), n // 10, 3)),
        ("status: trials", 2000, lambda n: ("status", scratch / str(n))),
        ("export: trials", 2000, lambda n: ("export", scratch / str(n), "--csv", "-")),
        ("report: trials", 2000, lambda n: ("report", scratch / str(n), "--no-symbolic")),
    ]


def measure():
    """Rows of a table."""
    yield ["ten times the", "from", "wall s", "then", "growth", "peak MB", "then", "growth"]
    with tempfile.TemporaryDirectory() as name:
        for label, size, command in cases(Path(name)):
            row = [label, f"{size:,}"]
            costs = zip(cost_of(*command(size)), cost_of(*command(10 * size)), strict=True)
            for (small, large), digits in zip(costs, (1, 0), strict=True):
                row += [f"{small:.{digits}f}", f"{large:.{digits}f}", f"{large / small:.1f}x"]
            yield row
