"""`predict` on a million rows, against the same formula in NumPy."""

import inspect
from functools import partial

import numpy as np
import pandas as pd

from alsr import Model
from jobs.benchmarks.common import Race, median_seconds

ROWS, NAMES = 1_000_000, tuple("abcdefgh")
FORMULAS = {
    "a*b": lambda a, b: a * b,
    "8.314*a*b/c": lambda a, b, c: 8.314 * a * b / c,
    "a*exp(-b/(c*d))": lambda a, b, c, d: a * np.exp(-b / (c * d)),
    "sqrt(a**2 + b**2 - 2*a*b*cos(c - d))": lambda a, b, c, d: np.sqrt(
        a**2 + b**2 - 2 * a * b * np.cos(c - d)
    ),
    "0.3*a**1.7*log(b + c) - tanh(h)": lambda a, b, c, h: 0.3 * a**1.7 * np.log(b + c) - np.tanh(h),
}


def on_columns(function, data):
    names = inspect.signature(function).parameters
    if isinstance(data, pd.DataFrame):
        return function(*(data[name].to_numpy() for name in names))
    return function(*(data[:, NAMES.index(name)] for name in names))


def measure():
    X = np.random.default_rng(0).uniform(1, 5, (ROWS, len(NAMES)))
    frame = pd.DataFrame({name: X[:, place].copy() for place, name in enumerate(NAMES)})
    for formula, in_numpy in FORMULAS.items():
        model = Model(formula, NAMES, NAMES)
        for layout, data in (("array", X), ("data frame", frame)):
            ours, theirs = partial(model.predict, data), partial(on_columns, in_numpy, data)
            np.testing.assert_allclose(ours(), theirs(), 1e-9, 1e-9)
            seconds = median_seconds([ours, theirs], repeats=21)
            yield Race(f"{formula}, {layout}", seconds[0], "NumPy", seconds[1])
