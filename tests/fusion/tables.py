"""Small tables, and fusion campaigns on them."""

import numpy as np

from tests.support import toml_value

EFS = {"name": "efs", "members": 3, "rounds": 2, "settings": {"generations": 10}}


def rows_of(count, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (count, 3))
    return X, X[:, 0] * X[:, 1] + X[:, 2] + 0.3 * rng.normal(size=count)


def fusion_campaign(space, methods=(EFS,), seeds=1, **problem):
    if not (space / "data.csv").exists():
        space.table("data.csv", "z,b,c,y", *rows_of(600))
    problem = {"name": "table", "data": "data.csv", "target": "y", **problem}
    document = {"seeds": seeds, "fusion": {}, "problem": [problem], "method": list(methods)}
    text = "".join(f"{key} = {toml_value(value)}\n" for key, value in document.items())
    return space.write("campaign.toml", text)
