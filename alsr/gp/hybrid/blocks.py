"""Random building blocks, and the search among them for one that explains the residuals.

To first order, bringing a block g into a model changes the prediction by a known column times g
(or times log g, for a power of it). So a block is judged by a few dot products, a thousand
times faster than by a fit.
"""

import math
from typing import NamedTuple

import numpy as np

from alsr.gp.hybrid.bench import MAX_FREE, Bench, linearise_tree, trace_term
from alsr.gp.hybrid.description import is_allowed_exponent, subtree_bits
from alsr.gp.hybrid.tree import PLAIN, TERM, TREE, Tree, add_child, clear
from alsr.gp.rng import below, scramble, uniform
from alsr.programs import elementary
from alsr.programs.interpreter import aligned_empty
from alsr.programs.jit import kernel
from alsr.programs.lanes import (
    BYTES,
    WIDTH,
    Lanes,
    address_of,
    any_lane,
    fma,
    load,
    splat,
    store,
    where,
)
from alsr.programs.operators import VARIABLE
from alsr.programs.residuals import dot, row_address
from alsr.protocols import Array

SCAN_ROWS = 256
POOL_VALUES = 2**15  # so that a pool stays in the second-level cache
FEWEST_BLOCKS, MOST_BLOCKS = 256, 2048
MOST_PAIRED_VARIABLES = 12
VARIABLE_EXPONENTS = (1.0, 1.0, 1.0, 1.0, -1.0, -1.0, -1.0, 2.0, 2.0, -2.0, 1.0, -1.0, 0.5, 3.0)
SUM_EXPONENTS = (1.0, 1.0, 1.0, 2.0, 2.0, -1.0, -1.0, -2.0, 0.5, -0.5)
INDEPENDENT = 1e-10  # the share of a column that must lie outside the model's reach


class Pool(NamedTuple):
    """A block is kept as the seed that builds it."""

    seeds: Array  # (blocks,)
    bits: Array  # (blocks,)
    values: Array  # (blocks / WIDTH, rows * WIDTH): a vector holds eight blocks' values in one row
    logs: Array  # the same for log|g|
    scores: Array  # (blocks,)
    basis: Array  # (free values + 5, rows)
    seen: Array  # a hash set of the blocks' values
    rng: Array
    block: Array  # one tree
    basics: int  # how many blocks every pool has, and every scan looks at


def make_pool(rows: int, variables: int) -> Pool:
    rows = -(-min(rows, SCAN_ROWS) // WIDTH) * WIDTH
    basics = 2 * variables + 2 * variables**2 * (variables <= MOST_PAIRED_VARIABLES)
    groups = (int(np.clip(POOL_VALUES // rows, FEWEST_BLOCKS, MOST_BLOCKS)) + basics) // WIDTH
    bits, scores = aligned_empty(2, groups * WIDTH)
    return Pool(
        np.empty(groups * WIDTH, np.uint64),
        bits,
        aligned_empty(groups, rows * WIDTH),
        aligned_empty(groups, rows * WIDTH),
        scores,
        aligned_empty(MAX_FREE + 5, rows),
        np.empty(64 * groups + 1, np.uint64),
        np.empty(1, np.uint64),
        np.empty(1, TREE),
        basics,
    )


@kernel
def draw_exponent(rng: Array, choices: tuple[float, ...], bench: Bench) -> float:
    exponent = choices[below(rng, len(choices))]
    return exponent if is_allowed_exponent(exponent, bench.grammar) else 1.0


@kernel
def draw_function(rng: Array, bench: Bench) -> int:
    functions = bench.grammar.functions
    return int(functions[below(rng, len(functions))]) if len(functions) else PLAIN


@kernel
def _add_variables(rng: Array, tree: Tree, term: int, count: int, bench: Bench) -> float:
    """Multiply a term by random variables, and give the usual size of their product."""
    size = 1.0
    for _ in range(count):
        column, exponent = (
            below(rng, len(bench.typical)),
            draw_exponent(rng, VARIABLE_EXPONENTS, bench),
        )
        add_child(tree, term, VARIABLE + column, exponent, False)
        size *= bench.typical[column] ** exponent
    return size


@kernel
def _add_sum(rng: Array, tree: Tree, term: int, bench: Bench) -> None:
    """f(c*m), or f(a*m + b*n) or a*m + b*n, for products m and n and constants that suit them."""
    symbol = draw_function(rng, bench) if below(rng, 5) < 3 else PLAIN
    is_squared = below(rng, 6) == 0
    exponent = draw_exponent(rng, SUM_EXPONENTS, bench) if symbol == PLAIN else 1.0 + is_squared
    inner = add_child(tree, term, symbol, exponent, False)
    is_scaled = below(rng, 2) == 0  # or else the inputs are taken to share their units
    first = add_child(tree, inner, TERM, 1.0, False)
    size = _add_variables(rng, tree, first, 1 + below(rng, 2) * below(rng, 3), bench)
    if symbol != PLAIN and is_scaled:
        tree.value[first] = (1 - 2 * (below(rng, 3) == 0)) * 10 ** (1.6 * uniform(rng) - 0.6) / size
        tree.free[first] = True
    if symbol == PLAIN or below(rng, 4) == 0:
        second = add_child(tree, inner, TERM, 1.0 - 2 * below(rng, 2), False)
        other_size = _add_variables(rng, tree, second, below(rng, 2) + (below(rng, 6) == 0), bench)
        if is_scaled:
            tree.value[second] *= (
                tree.value[first] * size / other_size * 10 ** (2 * uniform(rng) - 1)
            )
            tree.free[second] = True


@kernel
def _add_pair(rng: Array, tree: Tree, term: int, bench: Bench) -> None:
    """A power or a function of x - y, x + y, x*y or x/y: the commonest ways to combine two inputs."""
    symbol = draw_function(rng, bench) if below(rng, 2) else PLAIN
    exponent = (
        draw_exponent(rng, SUM_EXPONENTS, bench) if symbol == PLAIN else 1.0 + (below(rng, 4) == 0)
    )
    inner = add_child(tree, term, symbol, exponent, False)
    scale = 1.0 if symbol == PLAIN else (1.0, 1.0, 1.0, 0.5, 2.0)[below(rng, 5)]
    home = add_child(tree, inner, TERM, scale, False)
    add_child(tree, home, VARIABLE + below(rng, len(bench.typical)), 1.0, False)
    exponent = 1.0
    if symbol == PLAIN or below(rng, 2):
        home = add_child(tree, inner, TERM, scale if below(rng, 4) == 0 else -scale, False)
    else:
        exponent = draw_exponent(rng, (1.0, -1.0), bench) if below(rng, 3) else 0.0
    add_child(tree, home, VARIABLE + below(rng, len(bench.typical)), exponent, False)


@kernel
def _add_basic(tree: Tree, term: int, number: int, bench: Bench) -> None:
    """In order: each x and 1/x; then for each pair x*y, x/y, x - y and its square."""
    variables, inverse = len(bench.typical), -1.0 if bench.grammar.may_divide else 1.0
    if number < 2 * variables:
        add_child(tree, term, VARIABLE + number // 2, inverse if number % 2 else 1.0, False)
        return
    first, second = divmod((number - 2 * variables) // 2, variables)
    is_odd, home = number % 2 == 1, term
    if first < second:
        bracket = add_child(tree, term, PLAIN, 1.0 + is_odd, False)
        add_child(tree, add_child(tree, bracket, TERM, -1.0, False), VARIABLE + second, 1.0, False)
        home = add_child(tree, bracket, TERM, 1.0, False)
    else:
        add_child(tree, term, VARIABLE + second, inverse if is_odd else 1.0, False)
    add_child(tree, home, VARIABLE + first, 1.0, False)


@kernel
def build_block(pool: Pool, seed: np.uint64, bench: Bench) -> Tree:
    """A tree of one term, valid until the next call. The lowest seeds give the basic blocks."""
    rng, tree = pool.rng, pool.block[0]
    rng[0] = seed
    clear(tree)
    term = add_child(tree, 0, TERM, 1.0, False)
    if seed < pool.basics:
        _add_basic(tree, term, int(np.int64(seed)), bench)
    elif below(rng, 3) == 0:
        _add_pair(rng, tree, term, bench)
    elif below(rng, 2):
        _add_variables(rng, tree, term, 1 + below(rng, 2) + below(rng, 3), bench)
    else:
        _add_variables(rng, tree, term, below(rng, 2) * below(rng, 3), bench)
        _add_sum(rng, tree, term, bench)
    return tree


@kernel
def _keep_if_new(pool: Pool, place: int, values: Array) -> bool:
    """Store a block's values, scaled to at most 1, unless the pool has a multiple of them."""
    rows = min(len(values), pool.basis.shape[1])
    largest = signature = 0.0
    for row in range(rows):
        largest = max(largest, abs(values[row]))
        signature += values[row] * (1.0 + row / 7)
    if largest == 0:
        return False
    key = scramble(np.uint64(abs(signature / largest) * 1e9 + 0.37))
    slot = key % np.uint64(len(pool.seen))
    if pool.seen[slot] == key:
        return False
    pool.seen[slot] = key
    for row in range(rows):
        pool.values[place // WIDTH, row * WIDTH + place % WIDTH] = values[row] / largest
    return True


@kernel
def fill_pool(pool: Pool, bench: Bench) -> None:
    pool.seen[:] = 1
    pool.values[:] = 1.0
    pool.bits[:] = math.inf
    place = 0
    for attempt in range(4 * len(pool.seeds)):
        is_basic = attempt < pool.basics
        seed = np.uint64(attempt) if is_basic else scramble(np.uint64(below(bench.rng, 2**31) + 1))
        block = build_block(pool, seed, bench)
        row = trace_term(block, 1, bench)
        if row >= 0 and _keep_if_new(
            pool, place, bench.solver.tape.values[row, : bench.target.rows]
        ):
            pool.seeds[place] = seed
            pool.bits[place] = subtree_bits(block, 2, block.size, bench.grammar, bench.yardstick)
            place += 1
        if place == len(pool.seeds):
            break
    for offset in range(0, 8 * pool.values.size, BYTES):
        value = load(address_of(pool.values) + offset)
        store(address_of(pool.logs) + offset, elementary.log(abs(value)))


@kernel
def _add_to_basis(pool: Pool, count: int, source: int) -> float:
    """Make row `count` the unit part of a column outside the earlier rows; give that part's size."""
    size, row = 8 * pool.basis.shape[1], row_address(pool.basis, count)
    whole = dot(source, source, size)
    for offset in range(0, size, BYTES):
        store(row + offset, load(source + offset))
    for earlier in range(count):
        other = row_address(pool.basis, earlier)
        overlap = dot(row, other, size)
        for offset in range(0, size, BYTES):
            store(row + offset, fma(load(other + offset), -overlap, load(row + offset)))
    rest = dot(row, row, size)
    length = math.sqrt(rest) if rest > INDEPENDENT**2 * whole else math.inf
    for offset in range(0, size, BYTES):
        store(row + offset, load(row + offset) / length)
    return length


@kernel
def _overlaps(pool: Pool, first: int, block: int) -> tuple[Lanes, Lanes]:
    """Eight blocks' overlaps with four basis rows: the sum of their squares, and the first."""
    a = b = c = d = splat(0.0)
    basis = pool.basis
    for row in range(basis.shape[1]):
        value = load(block + row * BYTES)
        a, b = fma(value, basis[first, row], a), fma(value, basis[first + 1, row], b)
        c, d = fma(value, basis[first + 2, row], c), fma(value, basis[first + 3, row], d)
    return a * a + b * b + c * c + d * d, a


@kernel
def best_block(
    pool: Pool, tree: Tree, term: int, as_power: bool, bench: Bench
) -> tuple[int, float]:
    """The block that best explains the residuals as a factor of a term with a free coefficient.

    With `as_power`, the factor is a power of the block, and its exponent is given too. Otherwise
    the term is new, with a coefficient of 0. The place is -1 if no block helps.
    """
    if not linearise_tree(tree, bench):
        return -1, 0.0
    listing, tape, basis = bench.listing[0], bench.solver.tape, pool.basis
    own = count = 0
    for index in range(listing.free):
        own = index if listing.owners[index] == term else own
        if as_power or listing.owners[index] != term:
            count += _add_to_basis(pool, count, row_address(tape.jacobian, index)) < math.inf
    # The residuals lead a group of four rows, padded with zeros on both sides.
    lead = -(-count // 4) * 4
    basis[count:lead, :] = 0.0
    residual_size = _add_to_basis(pool, lead, address_of(tape.residuals))
    basis[lead + 1 : lead + 4, :] = 0.0
    column = tape.jacobian[own]
    scale = 1 / bench.solver.lengths[own]
    for k in range(lead + 1):
        for row in range(basis.shape[1]):
            basis[k, row] *= column[row] * scale

    spare = max(bench.yardstick.rows - count - 1, 1)
    source = pool.logs if as_power else pool.values
    best, best_place, best_weight = math.inf, -1, 0.0
    # A random stretch of the pool, so that one parent has many children; the basic blocks always.
    stretch = len(source) // (1 + below(bench.rng, 4))
    start, basics = below(bench.rng, len(source)), -(-pool.basics // WIDTH)
    strictness = 2 * uniform(bench.rng)
    for step in range(basics + stretch):
        group = min(step, len(source) - 1) if step < basics else (start + step) % len(source)
        block = row_address(source, group)
        whole = explained = splat(0.0)
        for row in range(basis.shape[1]):
            value = load(block + row * BYTES) * (column[row] * scale)
            whole = fma(value, value, whole)
        for first in range(0, lead, 4):
            explained = explained + _overlaps(pool, first, block)[0]
        square, overlap = _overlaps(pool, lead, block)
        rest = whole - explained
        left = where(rest > INDEPENDENT * whole, abs(1.0 - square / rest) + 1e-12, math.nan)
        bits = strictness * load(address_of(pool.bits) + group * BYTES)
        scores = fma(elementary.log(left), 0.5 * spare / math.log(2.0), bits)
        if any_lane(scores < best):
            store(address_of(pool.scores), scores)
            store(address_of(pool.scores) + BYTES, overlap / rest)
            for lane in range(WIDTH):
                if pool.scores[lane] < best:
                    best, best_place = pool.scores[lane], group * WIDTH + lane
                    best_weight = pool.scores[WIDTH + lane]
    return best_place, best_weight * residual_size * scale / tree.value[term]
