"""The kernels' random numbers: SplitMix64 (Steele, Lea and Flood 2014).

A generator is a uint64 array of one element. It is inlined where NumPy's would be a call.
"""

import numpy as np

from alsr.programs.jit import inline
from alsr.protocols import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


def make_rng(source: np.random.Generator) -> Array:
    return source.integers(0, 2**64, size=1, dtype=np.uint64)


@inline
def scramble(bits: np.uint64) -> np.uint64:
    """A bijection in which every input bit affects every output bit."""
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return bits ^ (bits >> np.uint64(31))


@inline
def _next_bits(rng: Array) -> np.uint64:
    rng[0] += _GOLDEN
    return scramble(rng[0])


@inline
def below(rng: Array, bound: int) -> int:
    """A whole number in 0..bound-1. Its bias, bound / 2**32, is far below what a search feels."""
    scaled = (_next_bits(rng) >> np.uint64(32)) * np.uint64(bound)
    return int(np.int64(scaled >> np.uint64(32)))


@inline
def uniform(rng: Array) -> float:
    """A float in [0, 1)."""
    return float(np.int64(_next_bits(rng) >> np.uint64(11))) * 2.0**-53
