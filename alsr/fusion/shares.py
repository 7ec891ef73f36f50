"""What one member is given: its rows, its features and its settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from alsr.fusion import factors
from alsr.fusion.dataset import TRAINING, Dataset
from alsr.manifest import Setup, digest
from alsr.protocols import Rows
from alsr.streams import Purpose, Seed

USUAL_SHARE, MOST_USUAL_ROWS = 0.8, 100_000


def member_seed(setup: Setup, seed: int) -> Seed:
    """It depends on no learner, so that learners are paired, and on no test file."""
    return Seed(int(digest([setup["problem"]["data"], setup["member"]]), 16), seed)


def _count(amount: float, total: int) -> int:
    """A whole number is a count, and a decimal one a share."""
    return int(np.clip(amount if isinstance(amount, int) else round(amount * total), 1, total))


@dataclass(frozen=True)
class Share:
    counts: list[int]  # of each class's rows
    columns: list[int]
    settings: Mapping[str, Any]
    seed: Seed

    @staticmethod
    def draw(setup: Setup, seed_number: int, dataset: Dataset) -> "Share":
        seed, available = member_seed(setup, seed_number), dataset.counts(TRAINING)
        rng, total = seed.stream(Purpose.SHARE), int(available.sum())
        drawn = factors.draw(rng, setup["share"])
        rows = _count(drawn["rows"] or min(round(USUAL_SHARE * total), MOST_USUAL_ROWS), total)
        proportions = available / total
        if positive := drawn["positive_share"]:
            proportions = np.array([1 - positive, positive])
            rows = min(rows, (available / proportions).min())
        inputs = len(setup["problem"]["inputs"])
        return Share(
            np.clip(np.round(rows * proportions), 1, available).astype(int).tolist(),
            sorted(rng.choice(inputs, _count(drawn["features"], inputs), replace=False).tolist()),
            factors.draw(seed.stream(Purpose.SHARE, 1), setup["learner"]["settings"]),
            seed,
        )

    def read(self, dataset: Dataset) -> Rows:
        return dataset.share(self.seed.stream(Purpose.SHARE, 2), self.counts, self.columns)


def cost_weight(setup: Setup, dataset: Dataset) -> float | None:
    """That of false negatives: by default the training rows' share of positives."""
    if not dataset.classes:
        return None
    counts = dataset.counts(TRAINING)
    return setup["false_negative_weight"] or float(counts[-1] / counts.sum())
