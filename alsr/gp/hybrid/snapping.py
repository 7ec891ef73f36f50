"""Fix fitted values at simple ones, zero included, where that shortens the description.

The cost of each choice is read off the linearised fit, and the other values follow it, as in
Hassibi and Stork's optimal brain surgeon. A real fit then confirms the result.
"""

import math

from alsr.gp.hybrid.bench import Bench, linearise_tree, quick_fit
from alsr.gp.hybrid.description import (
    COEFFICIENTS,
    EXPONENTS,
    data_bits,
    free_bits,
    is_allowed_exponent,
    subtree_bits,
)
from alsr.gp.hybrid.tidy import tidy
from alsr.gp.hybrid.tree import Tree, copy_tree, count_free, end_of, is_term
from alsr.programs.jit import kernel
from alsr.programs.least_squares import factorise, moved, substitute

RIDGE = 1e-12
MAX_CHI_SQUARE = 9.0  # a value more than three standard errors away is not what the data says
FORCED_BITS = 1e6


@kernel
def _distance(bench: Bench, index: int, value: float, goal: float) -> float:
    """From a value to a goal, in the solver's scaled units."""
    by_factor = bench.solver.is_factor[index] and goal * value > 0
    change = value * math.log(goal / value) if by_factor else goal - value
    return change * bench.solver.lengths[index] if bench.solver.lengths[index] < math.inf else 0.0


@kernel
def _best_goal(tree: Tree, index: int, squares: float, bench: Bench) -> tuple[float, float]:
    """The bits that fixing one free value saves at best, and the value that does it."""
    yardstick, grammar, node = bench.yardstick, bench.grammar, bench.listing[0].owners[index]
    value, variance, free = tree.value[node], bench.covariance[index, index], count_free(tree)
    now = data_bits(squares, free, yardstick)
    is_forced = not is_term(tree, node) and grammar.exponent_step > 0
    noise = max(squares / (yardstick.rows - free), yardstick.floor)

    to_zero = squares + _distance(bench, index, value, 0.0) ** 2 / variance
    best = now - data_bits(to_zero, free - 1, yardstick)
    best += subtree_bits(tree, node, end_of(tree, node), grammar, yardstick)
    best_goal = 0.0
    table = COEFFICIENTS if is_term(tree, node) else EXPONENTS
    # What a goal would save if it fitted as well and cost nothing. The table starts cheapest.
    ceiling = now - data_bits(squares, free - 1, yardstick) + free_bits(yardstick)
    for entry in range(table.shape[1]):
        if ceiling - table[1, entry] <= (best if is_forced else max(best, 0.0)):
            break
        goal = math.copysign(table[0, entry], value)
        is_near = abs(goal - value) <= (0.5 * abs(value) if is_term(tree, node) else 1.0)
        if not (is_near and (is_term(tree, node) or is_allowed_exponent(goal, grammar))):
            continue
        rough = ((goal - value) * bench.solver.lengths[index]) ** 2 / variance
        if rough > MAX_CHI_SQUARE * noise and not is_forced:
            continue
        after = squares + _distance(bench, index, value, goal) ** 2 / variance
        saved = now - data_bits(after, free - 1, yardstick) + free_bits(yardstick) - table[1, entry]
        if saved > best:
            best, best_goal = saved, goal
    return best + FORCED_BITS * is_forced, best_goal


@kernel
def _fix(tree: Tree, index: int, goal: float, bench: Bench) -> float:
    """Fix one value and move the others to suit; give the rise in the sum of squares."""
    listing, solver, covariance = bench.listing[0], bench.solver, bench.covariance
    node = listing.owners[index]
    distance, variance = _distance(bench, index, tree.value[node], goal), covariance[index, index]
    tree.value[node], tree.free[node] = goal, False
    for i in range(listing.free):
        other = listing.owners[i]
        if tree.free[other]:
            share = covariance[i, index] / variance
            change = share * distance / solver.lengths[i]
            tree.value[other] = moved(tree.value[other], change, solver.is_factor[i])
            for j in range(listing.free):
                covariance[i, j] -= share * covariance[index, j]
            covariance[i, i] = max(covariance[i, i], 1.0)
    return distance**2 / variance


@kernel
def _fix_some(tree: Tree, most: int, bench: Bench) -> int:
    """Fix up to `most` values, best first; give how many."""
    if count_free(tree) >= bench.yardstick.rows or not linearise_tree(tree, bench):
        return 0
    listing, squares = bench.listing[0], tree.squares
    factorise(listing.free, RIDGE, bench.solver)
    for i in range(listing.free):
        bench.covariance[i, :] = 0.0
        bench.covariance[i, i] = 1.0
        substitute(listing.free, bench.solver, bench.covariance[i])
    for count in range(most):
        best, best_index, best_goal = 0.0, -1, 0.0
        for index in range(listing.free):
            if tree.free[listing.owners[index]]:
                saved, goal = _best_goal(tree, index, squares, bench)
                if saved > best:
                    best, best_index, best_goal = saved, index, goal
        if best_index < 0:
            return count
        squares += _fix(tree, best_index, best_goal, bench)
    return most


@kernel
def snap(tree: Tree, bench: Bench) -> None:
    """`tree` has been fitted. All at once is tried first, then fewer and fewer at a time."""
    trial, most = bench.spares[1], count_free(tree)
    while most > 0 and tree.size > 2:  # a bare constant stays the mean
        copy_tree(trial, tree)
        count = _fix_some(trial, most, bench)
        if count == 0:
            return
        tidy(trial, bench.spares[0])
        if quick_fit(trial, bench) and trial.score < tree.score:
            was_capped, was_exact = count == most, tree.is_exact
            copy_tree(tree, trial)
            if not (was_capped or tree.is_exact > was_exact):
                return
        else:
            most = count // 2
