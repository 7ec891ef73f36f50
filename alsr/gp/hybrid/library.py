"""Enumerate simple factors, cheapest first, with their values on a few rows.

    monomial   a product of variables with small exponents
    factor     x + y or x - y; or a wrapper around a monomial times at most one simpler factor
    wrapper    1 + c*u, f(c*u) or 1 + f(c*u), with signs, for a simple constant c

Each item has a weight, roughly its rank among its kind; a pair's weight is the product.
"""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from alsr.gp.hybrid.convert import Factors, Node, term
from alsr.gp.hybrid.tree import PLAIN
from alsr.programs.evaluate import Batch
from alsr.programs.operators import OPCODES, VARIABLE
from alsr.programs.program import Program
from alsr.protocols import Array

# value: weight
VARIABLE_EXPONENTS = {1: 1, 2: 2.5, 0.5: 10, 3: 10, 4: 14, 5: 30, 1.5: 30}
FACTOR_EXPONENTS = {1: 1, -1: 1.5, 2: 3, -0.5: 3, 0.5: 3, -2: 6, 4: 40, -4: 40, -1.5: 40}
SCALES = {1: 1, 0.5: 4, 2: 5, 2 * math.pi: 10, 0.5 / math.pi: 10, math.pi: 20, 1 / 3: 20, 3: 20}
FUNCTIONS = {"exp": 2, "sin": 2, "cos": 2, "log": 4, "tanh": 6, "cosh": 10, "asin": 10}
FUNCTIONS |= {"atan": 14, "acos": 20, "sinh": 20, "tan": 20}
OFFSETS = {"exp": 2, "cos": 6, "sin": 20, "tanh": 40, "log": 40}  # the extra weight of 1 ± f
EXPONENTS, EXPONENT_WEIGHTS = np.array(sorted(FACTOR_EXPONENTS.items(), key=lambda e: e[1])).T


@dataclass(frozen=True)
class Shelf:
    """Products of factors, in rising order of weight."""

    weights: Array  # (items,)
    values: Array  # (rows, items)
    build: Callable[[int], Factors]  # holds other shelves' `build`, never their values

    def __len__(self) -> int:
        return len(self.weights)

    def pick(self, items: Array) -> "Shelf":
        build, items = self.build, items.astype(np.int32)
        return Shelf(
            self.weights[items], self.values.take(items, axis=1), lambda item: build(items[item])
        )

    def ranked(self) -> "Shelf":
        """Sorted by weight, without the items that are undefined, zero or constant."""
        low, high = self.values.min(axis=0), self.values.max(axis=0)
        (usable,) = np.nonzero((high > low) & np.isfinite(high - low) & self.values.all(axis=0))
        return self.pick(usable[np.argsort(self.weights[usable], kind="stable")])


def partners(first: Array, second: Array, count: int) -> Array:
    """For each of the first weights, how many of the second join it in the lightest pairs."""
    low, high = first[0] * second[0], first[-1] * second[-1] * 1.01
    first = first[:count]
    for _ in range(16):
        middle = math.sqrt(low * high)
        reach = first[: first.searchsorted(middle / second[0], "right")]
        if second.searchsorted(middle / reach, "right").sum() > count:
            high = middle
        else:
            low = middle
    counts = second.searchsorted(low / first, "right")
    return counts[counts > 0]


def lightest_pairs(first: Array, second: Array, count: int) -> tuple[Array, Array]:
    counts = partners(first, second, count) if len(first) and len(second) else np.zeros(0, int)
    left = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    starts = (np.cumsum(counts) - counts).astype(np.int32)
    return left, np.arange(len(left), dtype=np.int32) - starts[left]


def join(*shelves: Shelf) -> Shelf:
    starts, builds = np.cumsum([0, *map(len, shelves)]), [shelf.build for shelf in shelves]

    def build(item: int) -> Factors:
        number = starts.searchsorted(item, "right") - 1
        return builds[number](item - starts[number])

    weights = np.concatenate([shelf.weights for shelf in shelves])
    return Shelf(weights, np.hstack([shelf.values for shelf in shelves]), build)


def multiply(first: Shelf, second: Shelf, count: int) -> Shelf:
    left, right = lightest_pairs(first.weights, second.weights, count)
    build_first, build_second = first.build, second.build
    return Shelf(
        first.weights[left] * second.weights[right],
        first.values.take(left, axis=1) * second.values.take(right, axis=1),
        lambda item: build_first(left[item]) + build_second(right[item]),
    )


def one(rows: int) -> Shelf:
    return Shelf(np.ones(1), np.ones((rows, 1)), lambda _: ())


def raised(factors: Factors, exponent: float) -> Factors:
    return tuple(factor._replace(value=factor.value * exponent) for factor in factors)


def monomials(X: Array, count: int) -> Shelf:
    rows, variables = X.shape
    signed = [(sign * e, weight) for e, weight in VARIABLE_EXPONENTS.items() for sign in (1, -1)]
    exponents, weights = np.array(signed).T
    weights = weights * np.where(exponents < 0, 1.2, 1) * (variables + 1)
    shelf = one(rows)
    for column in range(variables):

        def build(item: int, column: int = column) -> Factors:
            return (Node(VARIABLE + column, exponents[item]),)

        powers = Shelf(weights, X[:, [column]] ** exponents, build).ranked()
        shelf = join(one(rows), multiply(join(one(rows), powers), shelf, count).ranked())
    return shelf


def _binomials(X: Array) -> Shelf:
    pairs = list(itertools.combinations(range(X.shape[1]), 2))
    items = [(first, second, sign) for sign in (-1, 1) for first, second in pairs]

    def build(item: int) -> Factors:
        first, second, sign = items[item]
        terms = term(1, Node(VARIABLE + first, 1)), term(sign, Node(VARIABLE + second, 1))
        return (Node(PLAIN, 1, terms),)

    values = np.array([X[:, a] + sign * X[:, b] for a, b, sign in items]).reshape(-1, len(X)).T
    return Shelf(
        np.array([len(pairs) * (2.0 + sign) for *_, sign in items]), values, build
    ).ranked()


def _powers(factors: Shelf, count: int) -> Shelf:
    power, factor = lightest_pairs(EXPONENT_WEIGHTS, factors.weights, count)
    build = factors.build
    return Shelf(
        EXPONENT_WEIGHTS[power] * factors.weights[factor],
        factors.values.take(factor, axis=1) ** EXPONENTS[power],
        lambda item: raised(build(factor[item]), EXPONENTS[power[item]]),
    ).ranked()


# function(scale*u) + offset
_WRAPPER = np.dtype([("weight", float), ("function", int), ("scale", float), ("offset", float)])


@functools.cache
def _wrappers(functions: frozenset[int]) -> Array:
    wrappers: list[tuple[float, int, float, float]] = []
    for scale, weight in SCALES.items():
        wrappers += [(weight**1.3, PLAIN, sign * scale, 1) for sign in (1, -1)]
        for name in (name for name in FUNCTIONS if OPCODES[name] in functions):
            signs = (1, -1) if name == "exp" else (1,)  # the others are odd or even
            extras = {0: 1, -1: OFFSETS[name], 1: 2 * OFFSETS[name]} if name in OFFSETS else {0: 1}
            wrappers += [
                (weight * FUNCTIONS[name] * extra, OPCODES[name], sign * scale, offset)
                for sign in signs
                for offset, extra in extras.items()
            ]
    return np.array(sorted(wrappers, key=lambda wrapper: wrapper[0]), _WRAPPER)


@functools.cache
def _applying(function: int) -> Batch:
    return Batch([Program((VARIABLE, function))])


def _wrapped(arguments: Shelf, wrappers: Array, count: int) -> Shelf:
    chosen, items = lightest_pairs(wrappers["weight"], arguments.weights, count)
    values, functions = arguments.values.take(items, axis=1), wrappers["function"][chosen]
    values *= wrappers["scale"][chosen]
    for function in set(wrappers["function"][: chosen.max(initial=-1) + 1].tolist()) - {PLAIN}:
        (own,) = np.nonzero(functions == function)
        results = _applying(function)(values.take(own, axis=1).reshape(-1, 1))
        values[:, own] = results.reshape(len(values), -1)
    values += wrappers["offset"][chosen]
    build_argument = arguments.build

    def build(item: int) -> Factors:
        _, function, scale, offset = wrappers[chosen[item]].item()
        factor = Node(function, 1, (term(scale, *build_argument(items[item])),))
        return (Node(PLAIN, 1, (term(1, factor), term(offset))) if offset else factor,)

    return Shelf(wrappers["weight"][chosen] * arguments.weights[items], values, build).ranked()


def _by_rank(shelf: Shelf, penalty: float) -> Shelf:
    """Weights that compare across shelves of different make."""
    return Shelf(penalty * np.arange(4.0, len(shelf) + 4) / 4, shelf.values, shelf.build)


def factors(X: Array, products: Shelf, functions: Array, count: int) -> Shelf:
    """About `count` factors. `products` are the monomials."""
    wrappers, binomials = _wrappers(frozenset(functions.tolist())), _binomials(X)
    plain = products.pick(np.arange(1, min(len(products), count // 8)))
    with_binomial = multiply(products, _powers(binomials, count // 8), count // 8).ranked()
    arguments = join(_by_rank(plain, 1), _by_rank(with_binomial, 4)).ranked()
    inner = _wrapped(arguments, wrappers, count // 2)
    nested = multiply(products, _powers(inner, count // 8), count // 8).ranked()
    outer = _wrapped(nested, wrappers, count // 2)
    return join(_by_rank(binomials, 1), _by_rank(inner, 1), _by_rank(outer, 2)).ranked()
