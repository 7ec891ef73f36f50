"""Tables and campaigns of any size, for timing commands."""

import numpy as np

CAMPAIGN = """
problems = ["I.6.2", "I.9.18", "I.29.16", "I.40.1", "III.9.52"]
methods = ["uniform", "std"]
learner = "stackgp"
seeds = {seeds}
max_points = {points}
settings = {{ population = 8, generations = 0, islands = 1, carried = 3 }}
"""


def write_table(path, rows, columns):
    """A law of four of the inputs, with 1% noise."""
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (rows, columns))
    y = (2.7 * X[:, 0] * X[:, 1] / X[:, 2] + np.exp(0.4 * X[:, -1])) * rng.normal(1, 0.01, rows)
    header = ",".join([*(f"x{n}" for n in range(columns)), "y"])
    np.savetxt(path, np.column_stack([X, y]), "%.8g", ",", header=header, comments="")
    return path


def bounds(columns):
    return [f"--bounds=x{n}=1:5" for n in range(columns)]


def write_campaign(path, seeds, points=3):
    """Ten trials for each seed, whose searches are so short that all else shows."""
    path.write_text(CAMPAIGN.format(seeds=seeds, points=points))
    return path
