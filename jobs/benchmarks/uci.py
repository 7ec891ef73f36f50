"""Three public regression data sets, and their split."""

import numpy as np

from alsr.tables.measurements import Choice, read_measurements

DATA_SETS = {  # file, target, ignored columns
    "cooling load": ("ENB2012_data.csv", "Y2", ["Y1"]),
    "red wine": ("winequality-red.csv", "quality", []),
    "airfoil": ("airfoil_self_noise.dat", "6", []),
}


def split_of(path, target, ignored):
    """X, y, and the training and test rows."""
    X, y, *_ = read_measurements(path, target, Choice(ignored=ignored)).rows
    return X, y, *np.split(np.random.default_rng(0).permutation(len(y)), [int(0.75 * len(y))])
