"""Hash sets in a uint64 array whose length is a power of two. Keys are odd, and 0 is empty."""

import numpy as np

from alsr.programs.jit import inline
from alsr.protocols import Array


@inline
def find_place(keys: Array, key: np.uint64) -> np.uint64:
    """Where `key` stands, or the empty place where it would go."""
    last = np.uint64(len(keys) - 1)
    place = (key >> np.uint64(32)) & last
    while keys[place] != 0 and keys[place] != key:
        place = (place + np.uint64(1)) & last
    return place
