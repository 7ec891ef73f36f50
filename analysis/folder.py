"""One results folder as a data frame, with a row for every trial that its campaign asks for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from alsr.errors import UserError
from alsr.protocols import Array
from alsr.store.layout import Table
from alsr.store.ledger import Ledger
from alsr.store.reader import Reader
from alsr.store.record import Status

MISSING = "missing"  # the status of a trial that has not begun
STATUSES = [*map(str, Status), MISSING]
_TEXTS = ("stop_reason", "formula", "error")
_NUMBERS = ("evaluations", "wall_seconds", "validation_error", "confident")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.reader = path, Reader(path)
        self.manifest = self.reader.manifest()
        if self.manifest.is_fusion:
            raise UserError(
                f"{path} holds a fusion campaign. Report it alone, or in Python use `leaderboard`."
            )
        self.reader.scan()
        stored = self.reader.columns([*_TEXTS, *_NUMBERS])
        ledger = Ledger(self.manifest, self.reader.index)
        self.trials = _frame(stored, ledger)
        # Stored trials of other settings or seeds, which no table includes.
        self.earlier = len(self.reader.index) - len(
            np.unique(ledger.positions[ledger.positions >= 0])
        )

    def runs(self, name: str, kinds: Mapping[str, Any], places: Array) -> tuple[Table, Array]:
        """See `Reader.runs`. `places` are rows of `trials`, of trials that have begun."""

        def read() -> tuple[Table, Array]:
            positions = Ledger(self.manifest, self.reader.index).positions.ravel()[places]
            return self.reader.runs(name, kinds, positions)

        return self.reader.consistently(read)


def _frame(stored: Table, ledger: Ledger) -> pd.DataFrame:
    cells, seeds = np.indices(ledger.positions.shape).reshape(2, -1)
    positions = ledger.positions.ravel()
    statuses = np.select([ledger.having(status).ravel() for status in Status], range(len(Status)))
    statuses[positions < 0] = STATUSES.index(MISSING)
    best, worst = ledger.needs()

    def gather(values: Array, blank: Any) -> Array:
        return np.append(values, np.array(blank, values.dtype))[positions]

    texts = {name: [text.decode() for text in gather(stored[name], b"")] for name in _TEXTS}
    frame = pd.DataFrame(
        {
            "seed": np.array(ledger.manifest.seeds)[seeds],
            "status": pd.Categorical.from_codes(statuses, STATUSES),
            "points": ledger.points.ravel(),
            "best_case_points": best.ravel(),
            "worst_case_points": worst.ravel(),
            "cpu_seconds": ledger.cpu_seconds.ravel(),
            **{n: gather(stored[n], np.nan if n == "validation_error" else 0) for n in _NUMBERS},
            **texts,
            "cell": cells,
        }
    )
    frame.loc[frame["status"] == Status.PAUSED, "stop_reason"] = ""  # a raised cap undid it
    return frame
