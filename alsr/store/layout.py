"""Records as columns: the layout of every HDF5 file in a store. See docs/results.md.

`trials` has a row for each record. A record's rounds, queries, inputs and memory are runs of rows
in tables of their own, found through a column of starts and a column of lengths in `trials`.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import h5py
import numpy as np

from alsr.protocols import Array
from alsr.store.record import Query, Record, Round

FORMAT = "alsr-results"
VERSION = 1

TEXT = h5py.string_dtype()
ID = np.dtype("S16")
_INTEGER, _FLOAT = np.dtype(np.int64), np.dtype(np.float64)

Table = dict[str, Array]

_RECORD_COLUMNS = {
    "setup_id": ID,
    "seed": _INTEGER,
    "problem": TEXT,
    "method": TEXT,
    "status": np.dtype("S8"),
    "stop_reason": np.dtype("S16"),
    "error": TEXT,
    "formula": TEXT,
    "validation_error": _FLOAT,
    "confident": np.dtype(bool),
    "evaluations": _INTEGER,
    "cpu_seconds": _FLOAT,
    "wall_seconds": _FLOAT,
    "attempt": _INTEGER,
    "job": ID,
    "written": _FLOAT,
}


class Part(NamedTuple):
    start: str
    length: str
    columns: Mapping[str, Any]


_ROUND_COLUMNS = {
    name: {bool: np.dtype(bool), int: _INTEGER, float: _FLOAT, str: TEXT}[kind]
    for name, kind in Round.__annotations__.items()
}
PARTS = {
    "rounds": Part("first_round", "rounds", _ROUND_COLUMNS),
    "queries": Part("first_query", "points", {"response": _FLOAT, "failure": TEXT}),
    "inputs": Part("first_input", "inputs", {"value": _FLOAT}),
    "memory": Part("first_byte", "bytes", {"byte": np.dtype(np.uint8)}),
}
TRIAL_COLUMNS = {
    **_RECORD_COLUMNS,
    "environment_id": ID,
    **{column: _INTEGER for part in PARTS.values() for column in (part.start, part.length)},
}
# JSON texts that many trials share, by table: the column of `trials` that refers to them.
DOCUMENTS = {"setups": "setup_id", "environments": "environment_id"}
# What scheduling needs. These are read without the rest of the file, so they carry checksums.
INDEX_COLUMNS = (
    *("setup_id", "seed", "status", "stop_reason", "points", "rounds", "attempt"),
    *("cpu_seconds", "written"),
)


def starts_of(lengths: Array) -> Array:
    return np.cumsum(lengths) - lengths


def rows_of_runs(starts: Array, lengths: Array) -> Array:
    return np.repeat(starts - starts_of(lengths), lengths) + np.arange(lengths.sum())


def runs_in_batches(starts: Array, lengths: Array, batch_rows: int) -> Iterator[Array]:
    """The row numbers of the runs, in order, in batches of runs that start close together."""
    starts, lengths = starts[lengths > 0], lengths[lengths > 0]
    breaks = np.flatnonzero(np.diff(starts // batch_rows)) + 1
    for first, length in zip(np.split(starts, breaks), np.split(lengths, breaks), strict=True):
        if len(first):
            yield rows_of_runs(first, length)


def to_tables(records: Sequence[Record]) -> dict[str, Table]:
    trials = {
        name: np.array([_storable(getattr(record, name)) for record in records], kind)
        for name, kind in _RECORD_COLUMNS.items()
    }
    environments = {record.environment: b"" for record in records}
    environments = {
        text: hashlib.sha256(text.encode()).hexdigest()[:16].encode() for text in environments
    }
    trials["environment_id"] = np.array([environments[r.environment] for r in records], ID)
    setups = {record.setup: record.setup_id.encode() for record in records}
    rounds = [round_ for record in records for round_ in record.rounds]
    queries = [query for record in records for query in record.queries]
    tables = {
        "trials": trials,
        "setups": document_table({id_: text for text, id_ in setups.items()}),
        "environments": document_table({id_: text for text, id_ in environments.items()}),
        "rounds": {
            name: np.array([round_[position] for round_ in rounds], kind)
            for position, (name, kind) in enumerate(_ROUND_COLUMNS.items())
        },
        "queries": {
            "response": np.array([query.response for query in queries], _FLOAT),
            "failure": np.array([_storable(query.failure) for query in queries], TEXT),
        },
        "inputs": {"value": np.array([x for query in queries for x in query.point], _FLOAT)},
        "memory": {"byte": np.frombuffer(b"".join(r.memory for r in records), np.uint8)},
    }
    sizes = np.array(
        [
            (len(r.rounds), r.points, sum(len(q.point) for q in r.queries), len(r.memory))
            for r in records
        ]
    )
    for part, lengths in zip(PARTS.values(), sizes.T, strict=True):
        trials[part.start], trials[part.length] = starts_of(lengths), lengths
    return tables


def document_table(texts: Mapping[bytes, Any]) -> Table:
    return {"id": np.array(list(texts), ID), "json": np.array(list(texts.values()), TEXT)}


def to_record(
    row: Mapping[str, Any], parts: Mapping[str, Table], documents: Mapping[bytes, Any]
) -> Record:
    """One row of `trials` with its runs of rows, as a record."""
    y, failures = parts["queries"]["response"].tolist(), map(_plain, parts["queries"]["failure"])
    X = parts["inputs"]["value"].reshape(len(y), row["inputs"] // max(len(y), 1))
    rounds = zip(*(parts["rounds"][name].tolist() for name in Round._fields), strict=True)
    return Record(
        **{name: _plain(row[name]) for name in _RECORD_COLUMNS},
        setup=_plain(documents[row["setup_id"]]),
        environment=_plain(documents[row["environment_id"]]),
        queries=tuple(map(Query, map(tuple, X.tolist()), y, failures)),
        rounds=tuple(Round(*map(_plain, values)) for values in rounds),
        memory=parts["memory"]["byte"].tobytes(),
    )


def _storable(value: Any) -> Any:
    """HDF5 text is UTF-8 without NUL, which an exception's message need not be."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").replace(b"\0", b"\\0")
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode()
    return value.item() if isinstance(value, np.generic) else value
