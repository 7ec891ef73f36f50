"""Find y = c * monomial * f**j * g**k among billions, from three exact points.

In logarithms the product is a sum, and a weighted sum over rows whose weights add up to 0 removes
c. So each item has a signature, and the search is a meeting in the middle: a hash table holds the
signatures of monomial * f**j, and each g**k looks up what is left of y's. With more rows, the
weights can remove every power of the inputs too, and the table holds pairs of factors.

Rounded or noisy data matches nothing.
"""

import math
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from alsr.gp.hash_sets import find_place
from alsr.gp.hybrid import library
from alsr.gp.hybrid.convert import Factors, Node, flatten, from_columns, term, to_programs
from alsr.gp.hybrid.library import EXPONENT_WEIGHTS, EXPONENTS
from alsr.gp.rng import scramble
from alsr.programs.evaluate import Batch
from alsr.programs.jit import entry_point, inline
from alsr.programs.operators import VARIABLE
from alsr.protocols import Array, Rows

RESOLUTION = 2.0**27  # of a signature; its rounding error is some 2**-45
LARGEST_MISS = 1e-6  # in the logarithm, of a power product that counts as matched
MAX_MATCHES = 4000
KEPT_MATCHES = 40
KEPT_WITH_ANY_POWERS = 8  # more rows back them, so they are mostly one formula in many forms
MAX_VARIABLES = 20
PRECISE_DIGITS = 9
_ONE_AT_A_TIME = threading.Lock()  # a library takes 100 MB, and a worker runs two trials


class Stage(NamedTuple):
    size: int  # about that of the library; 0 looks for a power product alone
    any_powers: bool
    scouts: int = 0  # short searches to try before the next, which costs more than they do


class _Side(NamedTuple):
    """Powers of shelf items, by rising weight."""

    build_item: Callable[[int], Factors]
    items: Array
    exponents: Array
    weights: Array
    signatures: Array  # complex: two weighted sums

    def build(self, place: int) -> Factors:
        return library.raised(self.build_item(self.items[place]), float(self.exponents[place]))


@inline
def _key(signature: complex) -> np.uint64:
    # The offset keeps the common signature 0 off the edge of a cell.
    real = np.uint64(np.int64(np.floor(signature.real * RESOLUTION + 0.37)))
    imaginary = np.uint64(np.int64(np.floor(signature.imag * RESOLUTION + 0.37)))
    return scramble(scramble(real) ^ imaginary) | np.uint64(1)


@entry_point
def _meet(
    first: Array,
    second: Array,
    counts: Array,
    wanted: Array,
    keys: Array,
    pairs: Array,
    found: Array,
) -> int:
    """Find (i, j, k) with first[i] + second[j] = wanted[k] and j < counts[i]; give their number."""
    for i in range(len(counts)):
        for j in range(counts[i]):
            key = _key(first[i] + second[j])
            slot = find_place(keys, key)
            if keys[slot] == 0 or (i + 1) * (j + 1) < (pairs[slot, 0] + 1) * (pairs[slot, 1] + 1):
                keys[slot], pairs[slot, 0], pairs[slot, 1] = key, i, j
    count = 0
    for k in range(len(wanted)):
        slot = find_place(keys, _key(wanted[k]))
        if keys[slot] != 0 and count < len(found):
            found[count, 0], found[count, 1], found[count, 2] = pairs[slot, 0], pairs[slot, 1], k
            count += 1
    return count


def _signature(weights: Array, values: Array) -> Array:
    terms = (weight * np.log(np.abs(row)) for weight, row in zip(weights, values, strict=True))
    return sum(terms, np.array(0j))


def _with_powers(shelf: library.Shelf, weights: Array, count: int) -> _Side:
    power, items = library.lightest_pairs(EXPONENT_WEIGHTS, shelf.weights, count)
    exponents = EXPONENTS.astype(np.float32)[power]
    is_real = (exponents % 1 == 0) | (shelf.values.min(axis=0) > 0)[items]
    is_real &= (exponents == 1) | (items > 0)  # the first item is 1
    pair_weights = (EXPONENT_WEIGHTS[power] * shelf.weights[items])[is_real]
    order = np.argsort(pair_weights, kind="stable")
    items, exponents = items[is_real][order], exponents[is_real][order]
    signatures = _signature(weights, shelf.values)[items]
    signatures *= exponents
    return _Side(shelf.build, items, exponents, pair_weights[order], signatures)


def _usable(rows: Rows) -> Array:
    return np.flatnonzero((rows.y != 0) & rows.X.all(axis=1))


def stages_for(rows: Rows) -> list[Stage]:
    """The searches that can succeed on these rows, cheapest first."""
    usable, variables = _usable(rows), rows.X.shape[1]
    if len(usable) < 3 or variables > MAX_VARIABLES:
        return []
    stages = [Stage(3000, False), Stage(30_000, False), Stage(300_000, False)]
    if len(usable) >= variables + 3:
        largest = Stage(300_000 * 8 // max(variables + 3, 8), True)
        stages = [Stage(0, True), Stage(1000, True, 1), Stage(30_000, True, 4), largest]
    is_precise = any(float(f"{y:.{PRECISE_DIGITS}g}") != y for y in rows.y[usable[:20]].tolist())
    return stages if is_precise else stages[:-2]


def match(rng: np.random.Generator, rows: Rows, functions: Array, stage: Stage) -> Array:
    """Trees that fit a few of the rows exactly."""
    X, y, *_ = rows.take(_usable(rows)[: rows.X.shape[1] + 3 if stage.any_powers else 4])
    if stage.size == 0:
        terms = [_completed((), X, y)]
    else:
        with _ONE_AT_A_TIME:
            products = _find_products(rng, X, y, functions, stage.size, stage.any_powers)
        terms = [
            _completed(factors, X, ratio)
            if stage.any_powers
            else term(ratio[0], *factors, free=True)
            for factors, ratio in _ratios(products, X, y)
        ]
    trees = from_columns([flatten(each) for each in terms if each])
    trees["is_exact"] = True
    return trees


def _ratios(products: list[Factors], X: Array, y: Array) -> Iterator[tuple[Factors, Array]]:
    """What is left of y without each product, where that is finite and not 0."""
    if products:
        programs = to_programs(from_columns([flatten(term(1, *factors)) for factors in products]))
        with np.errstate(all="ignore"):
            ratios = y / Batch(programs)(X)
        for factors, ratio in zip(products, ratios, strict=True):
            if np.isfinite(ratio).all() and ratio.all():
                yield factors, ratio


def _completed(factors: Factors, X: Array, ratio: Array) -> Node | None:
    """The factors times the power product that gives `ratio`, if one does."""
    logs, wanted = np.ones((len(X), X.shape[1] + 1)), np.log(np.abs(ratio))
    logs[:, 1:] = np.log(np.abs(X))
    solution = np.linalg.lstsq(logs, wanted)[0]
    if np.abs(logs @ solution - wanted).max() > LARGEST_MISS:
        return None
    constant, *exponents = solution.tolist()
    exponents = [e if abs(2 * e - round(2 * e)) > 1e-8 else round(2 * e) / 2 for e in exponents]
    powers = [Node(VARIABLE + i, e, free=e % 0.5 != 0) for i, e in enumerate(exponents) if e]
    flips = sum(x < 0 and round(e) % 2 for x, e in zip(X[0].tolist(), exponents, strict=True))
    with np.errstate(all="ignore"):
        coefficient = math.copysign(np.exp(constant), ratio[0]) * (-1) ** flips
    return term(coefficient, *powers, *factors, free=True)


def _sides(X: Array, weights: Array, functions: Array, count: int) -> tuple[_Side, _Side]:
    """The monomials, and the powers of the factors."""
    monomials = library.monomials(X, max(count // 3, 2000))
    items, signatures = np.arange(len(monomials)), _signature(weights, monomials.values)
    factors = library.join(library.one(len(X)), library.factors(X, monomials, functions, count))
    return (
        _Side(monomials.build, items, np.ones(len(items)), items + 1.0, signatures),
        _with_powers(factors, weights, 3 * count),
    )


def _find_products(
    rng: np.random.Generator, X: Array, y: Array, functions: Array, count: int, any_powers: bool
) -> list[Factors]:
    """The lightest products that match y up to a constant.

    With `any_powers` they match up to a power product, and there are three more rows than inputs.
    No value in X or y is 0. `count` is about the size of the library.
    """
    removed = np.column_stack([np.ones(len(y)), *(np.log(np.abs(X)).T if any_powers else [])])
    weights = rng.normal(size=(len(y), 2))
    weights -= removed @ np.linalg.lstsq(removed, weights)[0]
    weights = (weights / np.linalg.norm(weights, axis=0)) @ [1, 1j]
    with np.errstate(all="ignore"):
        monomials, right = _sides(X, weights, functions, count)
        left = right if any_powers else monomials
        wanted = _signature(weights, y[:, None]) - right.signatures
    counts = library.partners(left.weights, right.weights, 3 * count)
    slots = 1 << math.ceil(math.log2(1.3 * counts.sum() + 2))
    keys, pairs = np.zeros(slots, np.uint64), np.empty((slots, 2), np.int32)
    found = np.empty((MAX_MATCHES, 3), np.int64)
    found = found[: _meet(left.signatures, right.signatures, counts, wanted, keys, pairs, found)]
    i, j, k = found.T
    lightest = np.argsort(left.weights[i] * right.weights[j] * right.weights[k], kind="stable")
    kept = found[lightest[: KEPT_WITH_ANY_POWERS if any_powers else KEPT_MATCHES]]
    return [left.build(i) + right.build(j) + right.build(k) for i, j, k in kept]
