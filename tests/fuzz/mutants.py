"""Documents with one value replaced or left out, and files with one byte changed."""

import copy

import numpy as np

JUNK = [
    0,
    -1,
    10**30,
    10**400,
    0.5,
    float("nan"),
    True,
    "",
    "\0",
    "x" * 300,
    [],
    [[]],
    ["a", 1],
    {},
]
JUNK += [{"choose": []}, {"choose": [{}]}, {"low": 1}, {"low": 0, "high": 1e400}]
JUNK += [{"low": 1, "high": 9, "step": 0}]
IN_JSON = [*JUNK, None, "\ud800"]
_LEFT_OUT = object()


def places(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def mutants(document, junk):
    for *parents, key in places(document):
        for value in [*junk, _LEFT_OUT]:
            node = mutant = copy.deepcopy(document)
            for parent in parents:
                node = node[parent]
            if value is _LEFT_OUT:
                del node[key]
            else:
                node[key] = value
            yield mutant


def damaged(content, count):
    """Every tenth is cut short instead."""
    rng = np.random.default_rng(0)
    for number, place in enumerate(rng.integers(len(content), size=count).tolist()):
        changed = bytes([content[place] ^ int(rng.integers(1, 256))]) + content[place + 1 :]
        yield content[:place] + (changed if number % 10 else b"")
