"""Stored trials under the names that the current campaign gives them."""

import numpy as np

from alsr.protocols import Array
from alsr.store.layout import TEXT, Table
from alsr.store.ledger import Ledger
from alsr.store.record import Status


def label(trials: Table, ledger: Ledger) -> Table:
    """The campaign's trials in its order, then all others. `trials` is in the index's order.

    The new column `current` marks the campaign's trials that are finished under its caps.
    """
    stored = ledger.positions >= 0
    cells, _ = np.nonzero(stored)
    ours: Array = ledger.positions[stored]
    others = np.setdiff1d(np.arange(len(trials["problem"])), ours)
    labelled = {name: values[np.concatenate([ours, others])] for name, values in trials.items()}
    for name in ("problem", "method"):
        names = np.array([getattr(cell, name).encode() for cell in ledger.manifest.cells], TEXT)
        labelled[name][: len(ours)] = names[cells]
    finished = ~ledger.having(Status.PAUSED)[stored]
    labelled["current"] = np.concatenate([finished, np.zeros(len(others), bool)])
    return labelled
