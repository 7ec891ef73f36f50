"""Time `fit`, `predict` and `suggest` as users call them, on small and large tables."""

import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from jobs.benchmarks.common import ALSR, show


def write_table(path, rows, columns):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (rows, columns))
    y = (2.7 * X[:, 0] * X[:, 1] / X[:, 2] + np.exp(0.4 * X[:, -1])) * (
        1 + 0.01 * rng.normal(size=rows)
    )
    header = ",".join([*(f"x{n}" for n in range(columns)), "y"])
    np.savetxt(path, np.column_stack([X, y]), "%.8g", ",", header=header, comments="")
    return path


def measure(label, *arguments):
    began = time.perf_counter()
    with subprocess.Popen(
        [*ALSR, *map(str, arguments), "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    seconds, result = time.perf_counter() - began, json.loads(output)
    r2 = result.get("held_out", {}).get("r2")
    return [label, f"{seconds:.1f}", f"{usage.ru_maxrss / 1e3:.0f}", f"{r2:.4f}" if r2 else ""]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["ALSR_CACHE_DIR"] = str(scratch / "kernels")
        small, model = write_table(scratch / "small.csv", 20, 4), scratch / "model.json"
        bounds = [word for n in range(4) for word in ("--bounds", f"x{n}=1:5")]
        with ProcessPoolExecutor(1) as pool:  # a command inherits the peak memory of its parent
            large = pool.submit(write_table, scratch / "large.csv", 1_000_000, 20).result()
        rows = [
            measure("fit, 20 rows, first ever", "fit", small, "--target", "y"),
            measure("fit, 20 rows", "fit", small, "--target", "y"),
            *(
                measure(
                    f"suggest, {n} rows",
                    "suggest",
                    write_table(scratch / "rows.csv", n, 4),
                    "--target",
                    "y",
                    *bounds,
                )
                for n in (8, 20, 50)
            ),
            measure("fit, 1,000,000 x 20", "fit", large, "--target", "y", "--save", model),
            measure("predict, 1,000,000 x 20", "predict", model, large),
            measure(
                "fit, 1,000 x 200",
                "fit",
                write_table(scratch / "wide.csv", 1000, 200),
                "--target",
                "y",
            ),
        ]
    show("With the default budget of 20 s", [["", "wall s", "peak MB", "held-out R2"], *rows])
