"""The smallest learner that keeps the train/predict contract: one threshold on one input.

stump.py -train data.csv -minutes T -properties FILE
stump.py -predict data.csv -model FILE -o out.csv
"""

import json
import sys
from pathlib import Path

import numpy as np

options = dict(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
rows = np.loadtxt(options.get("-train") or options["-predict"], delimiter=",", ndmin=2)
X, labels = rows[:, :-1], rows[:, -1]

if "-train" in options:
    lines = Path(options["-properties"]).read_text().splitlines()
    cuts = int(dict(line.split("=", 1) for line in lines).get("cuts", 20))
    stumps = [
        (column, sign, cut)
        for column in range(X.shape[1])
        for sign in (1, -1)
        for cut in np.quantile(sign * X[:, column], np.linspace(0, 1, cuts)).tolist()
    ]
    best = min(stumps, key=lambda s: np.mean((s[1] * X[:, s[0]] > s[2]) != labels))
    Path("stump.json").write_text(json.dumps(best))
else:
    column, sign, cut = json.loads(Path(options["-model"]).read_text())
    np.savetxt(options["-o"], sign * X[:, column] > cut, "%d")
