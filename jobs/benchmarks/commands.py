"""Whole commands as users call them, start-up included."""

import os
import statistics
import sys
import tempfile
from pathlib import Path
from unittest import mock

from alsr import Model
from jobs.benchmarks.common import ALSR, Race, timed
from jobs.benchmarks.inputs import write_campaign, write_table

REPEATS = 3
FORMULA = "2.7*x0*x1/x2 + exp(0.4*x19)"
WITH_PANDAS = """
import sys, numpy, pandas
table = pandas.read_csv(sys.argv[1])
(2.7*table.x0*table.x1/table.x2 + numpy.exp(0.4*table.x19)).to_csv(sys.stdout, index=False)
"""


def median_wall(*command):
    return statistics.median(timed(*command)[0] for _ in range(REPEATS))


def measure():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        fit = [*ALSR, "fit", write_table(scratch / "small.csv", 20, 4), "--target", "y"]
        timed(*ALSR, "run", write_campaign(scratch / "c.toml", seeds=10), "--out", scratch / "out")
        yield Race("alsr --help", median_wall(*ALSR, "--help"), "", 0.3)
        yield Race("alsr status, 100 trials", median_wall(*ALSR, "status", scratch / "out"), "", 1)
        with mock.patch.dict(os.environ, ALSR_CACHE_DIR=str(scratch / "kernels")):
            yield Race("alsr fit, 20 noisy rows, first ever", timed(*fit)[0], "", 45)
            yield Race("alsr fit, 20 noisy rows", median_wall(*fit), "", 3)

        large, names = (
            write_table(scratch / "large.csv", 10**6, 20),
            tuple(f"x{n}" for n in range(20)),
        )
        Model(FORMULA, names, names).save(model := scratch / "model.json")
        ours = median_wall(*ALSR, "predict", model, large)
        theirs = median_wall(sys.executable, "-c", WITH_PANDAS, large)
        yield Race("alsr predict, 1,000,000 rows of 20 columns", ours, "pandas", theirs)
