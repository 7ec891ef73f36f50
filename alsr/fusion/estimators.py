"""scikit-learn's estimators as members: `python -m alsr.fusion.estimators`, with a job as input.

It leaves predictions in its working directory, and no model, which would have to be a pickle.
"""

import functools
import json
import signal
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators

from alsr.errors import UserError, nearest
from alsr.fusion.dataset import FUSION, TEST, Dataset
from alsr.fusion.shares import Share, cost_weight
from alsr.manifest import Setup
from alsr.streams import Purpose

PREDICTED_ROWS = 2048  # at a time: a kernel method needs these times its training rows in memory


@functools.cache
def _estimators(task: str) -> dict[str, Any]:
    return dict(all_estimators("classifier" if task == "classification" else "regressor"))


def find_estimator(name: str, task: str, settings: Iterable[str], others: Iterable[str]) -> str:
    """Its class's name. `name` may be dotted, and `others` are further learners to suggest."""
    known, short = _estimators(task), name.rpartition(".")[2]
    if short not in known:
        raise UserError(
            f"there is no learner {name!r} for {task}. {nearest(short, [*others, *known])}"
        )
    try:
        parameters = known[short]().get_params()
    except TypeError:
        raise UserError(
            f"{short} wraps another estimator. Name that one, or use a `command`."
        ) from None
    for key in (key for key in settings if key not in parameters):
        raise UserError(f"{short} has no setting {key!r}. {nearest(key, parameters)}")
    return short


def main(setup: Setup, seed: int, folder: str) -> None:
    with Dataset(Path(folder), setup["problem"]) as dataset:
        share = Share.draw(setup, seed, dataset)
        estimator = _estimators(setup["problem"]["task"])[setup["learner"]["name"]]()
        if "random_state" in estimator.get_params():
            estimator.set_params(
                random_state=int(share.seed.stream(Purpose.SEARCH).integers(2**31))
            )
        pipeline = make_pipeline(StandardScaler(), estimator.set_params(**share.settings))
        X, y, *_ = share.read(dataset)
        signal.setitimer(signal.ITIMER_PROF, setup["seconds"])  # its signal ends this process
        pipeline.fit(X, y)
        signal.setitimer(signal.ITIMER_PROF, 0)

        predict = pipeline.predict
        if (weight := cost_weight(setup, dataset)) and hasattr(pipeline, "predict_proba"):
            costs = np.array([1 - weight, weight]) / share.counts

            def predict(X: Any) -> Any:
                return (pipeline.predict_proba(X) * costs).argmax(axis=1)

        for split in (FUSION, TEST):
            parts = [
                predict(block.X[start : start + PREDICTED_ROWS, share.columns])
                for block in dataset.blocks(split)
                for start in range(0, len(block.y), PREDICTED_ROWS)
            ]
            np.save(split, np.concatenate(parts).astype(float).ravel())


if __name__ == "__main__":
    main(**json.load(sys.stdin))
