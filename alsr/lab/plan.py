"""Read what `alsr suggest` works from: the rows so far, and where the next may lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from alsr.active.domain import Domain
from alsr.errors import UserError, located
from alsr.lab.constraints import parse_constraint
from alsr.problems.problem import read_variable
from alsr.protocols import Array, Rows
from alsr.space import Space, Variable
from alsr.tables import measurements
from alsr.tables.measurements import Choice
from alsr.tables.numbers import is_number, read_number
from alsr.tables.symbols import symbols_for
from alsr.tables.table import Column, Table, read_table


@dataclass(frozen=True)
class Plan:
    columns: list[str]
    target: str
    domain: Domain
    rows: Rows
    unanswered: Array
    notes: list[str]


def read_plan(
    data: Path,
    target: str,
    bounds: Sequence[str],
    constraints: Sequence[str],
    pool: Path | None,
    choice: Choice,
    decimal: str | None,
) -> Plan:
    ranges = _read_bounds(bounds)
    if not (ranges or pool):
        raise UserError(
            "say where to look: give --bounds NAME=LOW:HIGH for each input, or a --pool."
        )
    notes: list[str] = []
    candidates = pool and read_table(pool, [target, *ranges], decimal)
    table = read_table(data, [target, *ranges], decimal) if data.exists() else None
    if table is None:
        notes.append(f"{data} does not exist, so there are no rows yet.")
    names = list(ranges)
    if candidates:
        with located(pool):
            taken = [
                c
                for name in (target, *choice.ignored, choice.errors or "")
                if (c := candidates.named(name))
            ]
            varying = [c.name for c in measurements.usable_inputs(candidates, taken, notes)]
            names = list(
                dict.fromkeys([*varying, *(candidates.find(name).name for name in ranges)])
            )
    with located(data):
        if table is None or not table.columns:
            table = _empty_table([*names, target, *filter(None, [choice.errors]), *choice.ignored])
        read = measurements.measurements_of(table, target, replace(choice, inputs=names))
        others = [
            table.find(name) for name in (target, *choice.ignored, *filter(None, [choice.errors]))
        ]
        if unbounded := measurements.usable_inputs(table, [*read.inputs, *others], notes):
            name = unbounded[0].name
            raise UserError(
                f"column {name!r} varies but has no bounds. Give some, or --ignore {name!r}."
            )
        limits = {table.find(name).symbol: variable for name, variable in ranges.items()}
    if len(limits) < len(ranges):
        raise UserError("two --bounds name one column. Drop one.")

    rules = [parse_constraint(text, read.symbols) for text in constraints]
    if candidates:
        with located(pool):
            domain = _pool_domain(candidates, read.inputs, limits, notes)
        domain = replace(domain, constraints=[*domain.constraints, *rules])
    else:
        domain = Domain(Space(tuple(replace(limits[s], name=s) for s in read.symbols)), rules)
    columns = [column.name for column in read.inputs]
    return Plan(columns, read.target.name, domain, read.rows, read.unanswered, notes + read.notes)


def _read_bounds(bounds: Sequence[str]) -> dict[str, Variable]:
    ranges = {}
    for text in bounds:
        name, _, rest = text.rpartition("=")
        with located(f"--bounds {text}"):
            if not name.strip() or name.strip() in ranges:
                raise UserError("write NAME=LOW:HIGH, once for each input.")
            parts = [
                read_number(p, None) if is_number(p) else p.strip().casefold()
                for p in rest.split(":")
            ]
            ranges[name.strip()] = read_variable(name, parts)
    return ranges


def _empty_table(names: list[str]) -> Table:
    names = list(dict.fromkeys(names))
    pairs = enumerate(zip(names, symbols_for(names), strict=True), start=1)
    columns = [Column(name, symbol, number, True, np.empty(0)) for number, (name, symbol) in pairs]
    return Table(columns, np.empty(0, int), True, [])


def _pool_domain(
    pool: Table, inputs: Sequence[Column], limits: dict[str, Variable], notes: list[str]
) -> Domain:
    """Bounds, where given, narrow the pool and set its scale."""
    columns = [pool.named(column.name) or pool.find(column.symbol) for column in inputs]
    X = measurements.stacked(
        columns, measurements.complete_rows(pool, columns, notes, "Left out the pool's")
    )
    if len(X) == 0:
        raise UserError("it has no complete row. Add candidates.")
    around = Space.around([column.symbol for column in inputs], X).variables
    variables = [replace(limits.get(v.name, v), name=v.name, step=None) for v in around]
    low, high = np.array([(v.low, v.high) for v in variables]).T
    return Domain(Space(tuple(variables)), [lambda X: ((low <= X) & (high >= X)).all(axis=1)], X)
