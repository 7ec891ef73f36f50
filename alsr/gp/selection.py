"""Pareto selection on error and complexity, both minimised.

A model dominates another that is no better in either. Of two with equal objectives the earlier
dominates, so a layer holds at most one model of each complexity.
"""

import math

import numpy as np

from alsr.gp.rng import below
from alsr.programs.jit import entry_point, kernel
from alsr.protocols import Array


@kernel
def take_layers(
    errors: Array, complexities: Array, wanted: int, chosen: Array, leaders: Array
) -> int:
    """Write whole Pareto layers into `chosen` until it holds `wanted` models; give the count.

    A layer's most accurate model comes first, and a chosen model's error is set to infinity.
    `leaders` is scratch with an element for each complexity.
    """
    count = 0
    while count < min(wanted, len(errors)):
        leaders[:] = -1
        for model in range(len(errors)):
            complexity = np.uint64(complexities[model])
            leader = leaders[complexity]
            better = (leader < 0) | (errors[model] < errors[np.uint64(max(leader, 0))])
            leaders[complexity] = model if better else leader
        lowest, first = math.inf, count
        for leader in leaders:
            if leader >= 0 and errors[leader] < lowest:
                lowest, errors[leader] = errors[leader], math.inf
                chosen[count] = leader
                count += 1
        for step in range((count - first) // 2):
            low, high = first + step, count - 1 - step
            chosen[low], chosen[high] = chosen[high], chosen[low]
    return count


@entry_point
def _take_layers(
    errors: Array, complexities: Array, wanted: int, chosen: Array, leaders: Array
) -> int:
    return take_layers(errors, complexities, wanted, chosen, leaders)


def pareto_layers(errors: Array, complexities: Array, wanted: int) -> Array:
    """The indices in the first whole layers that hold `wanted` models. Errors are finite."""
    chosen = np.empty(len(errors), np.int64)
    leaders = np.empty(complexities.max(initial=0) + 1, np.int64)
    return chosen[: _take_layers(errors.copy(), complexities, wanted, chosen, leaders)]


@kernel
def fill_by_tournaments(
    rng: Array, errors: Array, complexities: Array, entrants: Array, pool: Array, wanted: int
) -> None:
    """Put at least `wanted` parents in `pool`: every non-dominated entrant of a tournament wins.

    `entrants` is scratch of the tournament's size, and `pool` has that much room to spare.
    """
    size = len(entrants)
    count = 0
    while count < wanted:
        for seat in range(size):
            entrants[seat] = below(rng, len(errors))
        for seat in range(size):
            model = np.uint64(entrants[seat])
            error, complexity = errors[model], complexities[model]
            beaten = False
            for rival_seat in range(size):
                rival = np.uint64(entrants[rival_seat])
                no_worse = (errors[rival] <= error) & (complexities[rival] <= complexity)
                ahead = (errors[rival] < error) | (complexities[rival] < complexity)
                beaten |= no_worse & (ahead | (rival_seat < seat))
            pool[count] = model
            count += not beaten
