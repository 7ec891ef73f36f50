"""A pool of building blocks, and the scan of it for one that explains the residuals.

To first order, bringing a block g into a model changes the prediction by a known column times g
(or times log g, for a power of it). So a block is judged by a few dot products, a thousand
times faster than by a fit.
"""

import math
from typing import NamedTuple

import numpy as np

from alsr.gp.hybrid.bench import MAX_FREE, Bench, linearise_tree, trace_term
from alsr.gp.hybrid.blocks import build_block, count_basics
from alsr.gp.hybrid.description import subtree_bits
from alsr.gp.hybrid.tree import TREE, Tree
from alsr.gp.rng import below, scramble, uniform
from alsr.programs import elementary
from alsr.programs.interpreter import aligned_empty, padded
from alsr.programs.jit import inline, kernel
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
from alsr.programs.residuals import dot, row_address
from alsr.protocols import Array

SCAN_ROWS = 256
POOL_VALUES = 2**15  # so that a pool stays in the second-level cache
FEWEST_BLOCKS, MOST_BLOCKS = 256, 2048
INDEPENDENT = 1e-10  # the share of a column that must lie outside the model's reach


class Pool(NamedTuple):
    """A block is kept as the seed that builds it."""

    seeds: Array  # (blocks,)
    bits: Array  # (blocks,)
    values: Array  # (blocks / WIDTH, rows * WIDTH): a vector holds eight blocks' values in one row
    logs: Array  # the same for log|g|
    scores: Array  # (blocks,)
    basis: Array  # (free values + 2, rows)
    seen: Array  # a hash set of the blocks' values
    rng: Array
    block: Array  # one tree
    basics: int  # how many blocks every pool has, and every scan looks at


def make_pool(rows: int, variables: int) -> Pool:
    rows = padded(min(rows, SCAN_ROWS))
    basics = count_basics(variables)
    groups = (int(np.clip(POOL_VALUES // rows, FEWEST_BLOCKS, MOST_BLOCKS)) + basics) // WIDTH
    bits, scores = aligned_empty(2, groups * WIDTH)
    return Pool(
        np.empty(groups * WIDTH, np.uint64),
        bits,
        aligned_empty(groups, rows * WIDTH),
        aligned_empty(groups, rows * WIDTH),
        scores,
        aligned_empty(MAX_FREE + 2, rows),
        np.empty(64 * groups + 1, np.uint64),
        np.empty(1, np.uint64),
        np.empty(1, TREE),
        basics,
    )


@kernel
def block_at(pool: Pool, place: int, bench: Bench) -> Tree:
    """Valid until the next call."""
    pool.rng[0] = pool.seeds[place]
    build_block(pool.rng, pool.block[0], pool.basics, bench)
    return pool.block[0]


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
        pool.seeds[place] = (
            np.uint64(attempt) if is_basic else scramble(np.uint64(below(bench.rng, 2**31) + 1))
        )
        block = block_at(pool, place, bench)
        row = trace_term(block, 1, bench)
        if row >= 0 and _keep_if_new(
            pool, place, bench.solver.tape.values[row, : bench.target.rows]
        ):
            pool.bits[place] = subtree_bits(block, 2, block.size, bench.grammar, bench.yardstick)
            place += 1
        if place == len(pool.seeds):
            break
    for offset in range(0, 8 * pool.values.size, BYTES):
        value = load(address_of(pool.values) + offset)
        store(address_of(pool.logs) + offset, elementary.log(abs(value)))


@kernel
def _add_to_basis(pool: Pool, count: int, source: int) -> float:
    """Make row `count` the unit part of a column outside the earlier rows; give its size."""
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


@inline
def _squared_overlaps(pool: Pool, first: int, block: int) -> Lanes:
    """Of eight blocks, summed over four basis rows."""
    a = b = c = d = splat(0.0)
    basis = pool.basis
    for row in range(basis.shape[1]):
        value = load(block + row * BYTES)
        a, b = fma(value, basis[first, row], a), fma(value, basis[first + 1, row], b)
        c, d = fma(value, basis[first + 2, row], c), fma(value, basis[first + 3, row], d)
    return a * a + b * b + c * c + d * d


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
    # The model's rows are padded with zeros to groups of four. The residuals and weights follow.
    last = -(-count // 4) * 4
    basis[count:last, :] = 0.0
    residual_size = _add_to_basis(pool, last, address_of(tape.residuals))
    residuals, weights, scale = basis[last], basis[last + 1], 1 / bench.solver.lengths[own]
    for row in range(len(weights)):
        weights[row] = tape.jacobian[own, row] * scale
        for k in range(last + 1):
            basis[k, row] *= weights[row]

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
        whole = overlap = explained = splat(0.0)
        for row in range(len(weights)):
            value = load(block + row * BYTES)
            whole = fma(value * weights[row], value * weights[row], whole)
            overlap = fma(value, residuals[row], overlap)
        for first in range(0, last, 4):
            explained = explained + _squared_overlaps(pool, first, block)
        square = overlap * overlap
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
