import numpy as np

from alsr.manifest import Cell, Manifest, canonical
from alsr.store.record import Query, Record, Round, Status

CELL = Cell("problem", "method", {"some": "setup"}, 1000, None, {})


def manifest_of(seeds):
    return Manifest([CELL], list(range(seeds)))


def record_of(seed, points=None, status=Status.SOLVED, **fields):
    """Its content follows from its seed and points."""
    rng, points = np.random.default_rng(seed), 3 + seed % 5 if points is None else points
    queries = tuple(Query(tuple(rng.random(2).tolist()), rng.random(), "") for _ in range(points))
    rounds = tuple(
        Round(n, "random", 0.5, f"θ*{seed + n}", 0.1, 0.2, False, n, 0.0, 1.0)
        for n in range(3, points + 1)
    )
    fields = {
        "queries": queries,
        "rounds": rounds,
        "memory": rng.bytes(seed % 50),
        "validation_error": 0.2,
        **fields,
    }
    return Record(
        CELL.setup_id, seed, CELL.problem, CELL.method, canonical(CELL.setup), status, **fields
    )
