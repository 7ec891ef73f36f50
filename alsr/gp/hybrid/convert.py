"""Trees as Python sees them: nested nodes, plain lists, and programs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from alsr.errors import UserError
from alsr.gp.hybrid.decode import LISTING, decode
from alsr.gp.hybrid.tree import MAX_NODES, PLAIN, TERM, TREE
from alsr.programs.jit import entry_point
from alsr.programs.operators import OPCODES, OPERATORS, VARIABLE
from alsr.programs.program import Program
from alsr.protocols import Array

Columns = list[list]  # a tree's symbols, depths, values and free flags
_FIELDS = ("symbol", "depth", "value", "free")
_FIXED_POWERS = {"square": 2.0, "sqrt": 0.5, "inverse": -1.0}


class Node(NamedTuple):
    symbol: int
    value: float
    children: tuple["Node", ...] = ()
    free: bool = False


Factors = tuple[Node, ...]


def term(coefficient: float, *factors: Node, free: bool = False) -> Node:
    return Node(TERM, coefficient, factors, free)


def flatten(*terms: Node) -> Columns:
    """The tree that is the sum of these terms."""

    def walk(node: Node, depth: int) -> Iterator[tuple[int, int, float, bool]]:
        yield node.symbol, depth, float(node.value), node.free
        for child in node.children:
            yield from walk(child, depth + 1)

    return [list(column) for column in zip(*walk(Node(PLAIN, 1.0, terms), 0), strict=True)]


def from_columns(trees: Sequence[Columns]) -> Array:
    records = np.zeros(len(trees), TREE)
    for record, columns in zip(records, trees, strict=True):
        record["size"] = size = len(columns[0])
        for name, column in zip(_FIELDS, columns, strict=True):
            record[name][:size] = column
    return records


def joined(arrays: Sequence[Array]) -> Array:
    """Given the type, NumPy need not compare the arrays' fields, which takes longer than a fit."""
    return np.concatenate(arrays, dtype=TREE)


def to_columns(records: Array) -> list[Columns]:
    return [[record[name][: record["size"]].tolist() for name in _FIELDS] for record in records]


@entry_point
def _decode_one(trees: Array, number: int, listings: Array) -> None:
    decode(trees[number], 0, listings[0])


def to_programs(records: Array) -> list[Program]:
    """With every value taken as fixed, so that a negative one reads as a difference or divisor."""
    trees, listings = records.copy(), np.empty(1, LISTING)
    trees["free"] = False
    programs, (listing,) = [], listings
    for number in range(len(trees)):
        _decode_one(trees, number, listings)
        code, constants = listing["code"][: listing["length"]], listing["constants"]
        programs.append(
            Program(tuple(code.tolist()), tuple(constants[: listing["fixed_end"]].tolist()))
        )
    return programs


def from_program(program: Program) -> Columns:
    """A tree of the same value, whose coefficients are free where the program has constants."""
    if len(program.code) > MAX_NODES:
        raise UserError(f"a starting formula has over {MAX_NODES} parts. Shorten it.")
    stack: list[tuple[Node, ...]] = []  # each value as its terms
    for token in program.code:
        if token < 0:
            stack.append((term(program.constants[~token], free=True),))
        elif token >= VARIABLE:
            stack.append((term(1.0, Node(token, 1.0)),))
        else:
            arity = OPERATORS[token].arity
            stack[-arity:] = [_combine(OPERATORS[token].name, *stack[-arity:])]
    columns = flatten(*stack[0])
    if len(columns[0]) > MAX_NODES:
        raise UserError("a starting formula is too large. Shorten it.")
    return columns


def _combine(name: str, left: tuple[Node, ...], right: tuple[Node, ...] = ()) -> tuple[Node, ...]:
    def negated(terms: tuple[Node, ...]) -> tuple[Node, ...]:
        return tuple(each._replace(value=-each.value) for each in terms)

    def product(*factors: tuple[Node, ...]) -> tuple[Node, ...]:
        terms = [f[0] if len(f) == 1 else term(1.0, Node(PLAIN, 1.0, f)) for f in factors]
        children = [child for each in terms for child in each.children]
        coefficient = float(np.prod([each.value for each in terms]))
        return (term(coefficient, *children, free=any(each.free for each in terms)),)

    def applied(symbol: int, terms: tuple[Node, ...], exponent: float = 1.0) -> tuple[Node, ...]:
        return (term(1.0, Node(symbol, exponent, terms)),)

    match name:
        case "add":
            return left + right
        case "subtract":
            return left + negated(right)
        case "negate":
            return negated(left)
        case "multiply":
            return product(left, right)
        case "divide":
            return product(left, applied(PLAIN, right, -1.0))
        case "power" if len(right) == 1 and not right[0].children:
            return applied(PLAIN, left, right[0].value)
        case "power":
            return applied(OPCODES["exp"], product(right, applied(OPCODES["log"], left)))
        case "maximum" | "minimum":
            raise UserError("hybrid has no max or min. Start from a formula without them.")
    if name in _FIXED_POWERS:
        return applied(PLAIN, left, _FIXED_POWERS[name])
    return applied(OPCODES[name], left)
