"""The mutations of a tree. Each gives False if it does not apply, and may then leave rubbish."""

import math

from alsr.gp.hybrid.bench import Bench, quick_fit, spare_rows, term_size
from alsr.gp.hybrid.blocks import (
    SUM_EXPONENTS,
    VARIABLE_EXPONENTS,
    Pool,
    best_block,
    build_block,
    draw_exponent,
    draw_function,
)
from alsr.gp.hybrid.tidy import ABSOLUTE, EXP
from alsr.gp.hybrid.tree import (
    MAX_NODES,
    PLAIN,
    TERM,
    Tree,
    add_child,
    copy_tree,
    count_children,
    end_of,
    graft,
    graft_children,
    is_sum,
    is_term,
    parent_of,
    raise_term,
    remove,
    remove_subtree,
)
from alsr.gp.rng import below, uniform
from alsr.programs.jit import kernel
from alsr.programs.operators import OPCODES, VARIABLE

LOG = OPCODES["log"]
OPENED_EXPONENTS = (1.0, 1.0, -1.0, -1.0, -1.0, 0.5, 0.5, -0.5, 2.0, -2.0)
FUNCTION_EXPONENTS = (1.0, 1.0, 1.0, -1.0, -1.0, 2.0)
MAX_FREED_EXPONENTS = 10

# Kinds of node, as bits.
TERMS, VARIABLES, INNER_SUMS, ROOT = 1, 2, 4, 8
FACTORS = VARIABLES | INNER_SUMS


@kernel
def pick(tree: Tree, kinds: int, bench: Bench) -> int:
    """A random node of these kinds, or -1."""
    chosen, seen = -1, 0
    for node in range(tree.size):
        kind = TERMS if is_term(tree, node) else INNER_SUMS if is_sum(tree, node) else VARIABLES
        if kinds & (kind if node else ROOT):
            seen += 1
            chosen = node if below(bench.rng, seen) == 0 else chosen
    return chosen


@kernel
def pick_child(tree: Tree, node: int, bench: Bench) -> int:
    """`node` has children."""
    child = node + 1
    for _ in range(below(bench.rng, count_children(tree, node))):
        child = end_of(tree, child)
    return child


@kernel
def loosen(tree: Tree, bench: Bench) -> None:
    """Free the coefficients, and at times a term's exponents: they were fixed to suit the tree as it was."""
    spare = spare_rows(tree, bench) - 1
    frees_arguments = below(bench.rng, 2) == 0
    for node in range(1, tree.size):
        if is_term(tree, node) and not tree.free[node] and spare > 0:
            owner = parent_of(tree, node)
            is_plain = tree.symbol[owner] in (PLAIN, ABSOLUTE)
            sets_the_scale = is_plain and owner > 0 and node == owner + 1
            if not sets_the_scale and (is_plain or frees_arguments):
                tree.free[node] = True
                spare -= 1
    if below(bench.rng, 4) == 0 and bench.grammar.exponent_step == 0:
        term = pick(tree, TERMS, bench)
        for node in range(term + 1, end_of(tree, term)):
            column = tree.symbol[node] - VARIABLE
            is_own = column >= 0 and tree.depth[node] == tree.depth[term] + 1
            if is_own and bench.is_positive[column] and spare > 2:
                tree.free[node] = True
                spare -= 1


@kernel
def _restore_size(tree: Tree, term: int, size: float, bench: Bench) -> bool:
    """Rescale an edited term to its former size, so that the fit starts from near the old one."""
    tree.value[term] *= size / term_size(tree, term, bench)
    tree.free[term] = True
    return abs(tree.value[term]) < math.inf


@kernel
def _add_best_term(tree: Tree, owner: int, pool: Pool, bench: Bench) -> bool:
    """The new term is the best block times 1, a sibling, or some of a sibling's factors."""
    old = bench.spares[0]
    copy_tree(old, tree)
    term = add_child(tree, owner, TERM, 0.0, True)
    if count_children(old, owner) and below(bench.rng, 3):
        sibling, keeps_all = pick_child(old, owner, bench), below(bench.rng, 2) == 0
        factor = sibling + 1
        while factor < end_of(old, sibling):
            if keeps_all or below(bench.rng, 3):
                graft(tree, term, old, factor, end_of(old, factor))
            factor = end_of(old, factor)
    if below(bench.rng, 12) == 0:
        return True
    place, _ = best_block(pool, tree, term, False, bench)
    if place >= 0:
        graft_children(tree, term, build_block(pool, pool.seeds[place], bench), 1)
    return place >= 0


@kernel
def add_term(tree: Tree, pool: Pool, bench: Bench) -> bool:
    return _add_best_term(tree, pick(tree, INNER_SUMS | ROOT, bench), pool, bench)


@kernel
def _free_exponents_of(tree: Tree, term: int, bench: Bench) -> bool:
    """Multiply by a fitted power of each positive variable, as far as the rows allow."""
    tree.free[term] = True
    variables = len(bench.typical)
    count, first = min(spare_rows(tree, bench), MAX_FREED_EXPONENTS), below(bench.rng, variables)
    for step in range(min(count, variables)):
        column = (first + step) % variables
        if bench.is_positive[column]:
            add_child(tree, term, VARIABLE + column, 0.0, True)
    return count > 0


@kernel
def free_exponents(tree: Tree, bench: Bench) -> bool:
    term = pick(tree, TERMS, bench)
    return term > 0 and _free_exponents_of(tree, term, bench)


@kernel
def _multiply_by_best(tree: Tree, term: int, pool: Pool, bench: Bench) -> bool:
    tree.free[term] = True
    if spare_rows(tree, bench) > len(bench.typical) + 1 and below(bench.rng, 2):
        _free_exponents_of(tree, term, bench)
        if not quick_fit(tree, bench):
            return False
    size = term_size(tree, term, bench)
    place, exponent = best_block(pool, tree, term, True, bench)
    if place < 0 or not abs(exponent) < 12:
        return False
    block = build_block(pool, pool.seeds[place], bench)
    step = 0.5 if below(bench.rng, 2) and bench.grammar.exponent_step < 1 else 1.0
    raise_term(block, 1, math.copysign(max(round(abs(exponent) / step), 1) * step, exponent))
    graft_children(tree, term, block, 1)
    return _restore_size(tree, term, size, bench)


@kernel
def add_factor(tree: Tree, pool: Pool, bench: Bench) -> bool:
    term = pick(tree, TERMS, bench)
    return term > 0 and _multiply_by_best(tree, term, pool, bench)


@kernel
def _enclose(tree: Tree, term: int, bench: Bench) -> int:
    """Move none, one, some or all of a term's factors into a new sum's one term; give that sum."""
    old = bench.spares[0]
    copy_tree(old, tree)
    remove(tree, term + 1, end_of(tree, term))
    enclosing = add_child(tree, term, PLAIN, 1.0, False)
    inner = add_child(tree, enclosing, TERM, 1.0, False)
    share = (0.0, 0.3, 0.6, 1.0, 1.0)[below(bench.rng, 5)]
    factor = term + 1
    while factor < end_of(old, term):
        graft(tree, inner if uniform(bench.rng) < share else term, old, factor, end_of(old, factor))
        factor = end_of(old, factor)
    return enclosing


@kernel
def open_sum(tree: Tree, pool: Pool, bench: Bench) -> bool:
    """Write part of a term as (u)**k or exp(), which changes nothing, and add a term inside."""
    term = pick(tree, TERMS, bench)
    if term < 0:
        return False
    tree.free[term] = True
    if below(bench.rng, 5) == 0 and _is_allowed(EXP, bench):
        return _add_best_term(tree, add_child(tree, term, EXP, 1.0, False), pool, bench)
    enclosing = _enclose(tree, term, bench)
    tree.value[enclosing] = draw_exponent(bench.rng, OPENED_EXPONENTS, bench)
    raise_term(tree, enclosing + 1, 1 / tree.value[enclosing])
    return _add_best_term(tree, enclosing, pool, bench)


@kernel
def add_series(tree: Tree, pool: Pool, bench: Bench) -> bool:
    """Multiply a term by a power of a sum of several blocks, chosen one after another.

    No one of them need help much, and snapping later drops those that were only stepping stones.
    """
    rng, term = bench.rng, pick(tree, TERMS, bench)
    if term < 0:
        return False
    if below(rng, 2) and spare_rows(tree, bench) > len(bench.typical) + 6:
        _free_exponents_of(tree, term, bench)
    bracket = add_child(tree, term, PLAIN, draw_exponent(rng, OPENED_EXPONENTS, bench), False)
    tree.free[term] = False  # the bracket's constant takes its place, and may go to 0
    add_child(tree, bracket, TERM, 1.0, True)
    for _ in range(min(2 + below(rng, 7), spare_rows(tree, bench) - 1)):
        added = add_child(tree, bracket, TERM, 0.0, True)
        place, _ = best_block(pool, tree, added, False, bench)
        if place < 0:
            return False
        graft_children(tree, added, build_block(pool, pool.seeds[place], bench), 1)
        if not quick_fit(tree, bench) or tree.is_exact:
            break
    tree.free[term] = True
    return True


@kernel
def _is_allowed(symbol: int, bench: Bench) -> bool:
    found = False
    for function in bench.grammar.functions:
        found |= function == symbol
    return found


@kernel
def _make_function(tree: Tree, bracket: int, bench: Bench) -> bool:
    """Turn a bracket (u) into a power of f(c*u), exp(c*u) - 1, exp(c*u) + 1 or log(1 + c*u)."""
    rng, symbol = bench.rng, draw_function(bench.rng, bench)
    argument = bracket + 1
    if count_children(tree, bracket) > 1:
        argument = _gather_terms(tree, bracket, 1.0, bench)
    tree.value[argument], tree.free[argument] = 1.0, True
    if below(rng, 3) and not _restore_size(tree, argument, 10 ** (1.5 * uniform(rng) - 1), bench):
        return False
    tree.symbol[bracket], tree.free[bracket] = symbol, False
    tree.value[bracket] = draw_exponent(rng, FUNCTION_EXPONENTS, bench)
    if symbol == EXP and below(rng, 3):
        old = bench.spares[0]
        copy_tree(old, tree)
        remove_subtree(tree, argument)
        tree.symbol[bracket] = PLAIN
        function = add_child(tree, add_child(tree, bracket, TERM, 1.0, False), EXP, 1.0, False)
        graft_children(tree, function, old, bracket)
        tree.value[function + 1] *= 1 - 2 * below(rng, 2)
        add_child(tree, bracket, TERM, -1.0 if below(rng, 3) else 1.0, False)
    elif symbol == LOG and below(rng, 3) == 0:
        add_child(tree, bracket, TERM, 1.0, False)
    return symbol != PLAIN


@kernel
def apply_function(tree: Tree, bench: Bench) -> bool:
    """Put part of a term inside a function."""
    term = pick(tree, TERMS, bench)
    if term < 0:
        return False
    size = term_size(tree, term, bench)
    bracket = _enclose(tree, term, bench)
    if end_of(tree, bracket) == bracket + 2:
        add_child(tree, bracket + 1, VARIABLE + below(bench.rng, len(bench.typical)), 1.0, False)
    return _make_function(tree, bracket, bench) and _restore_size(tree, term, size, bench)


@kernel
def _exponent_in(tree: Tree, term: int, symbol: int) -> float:
    """Of a variable among a term's own factors, to the nearest half; 0 if `term` is -1."""
    exponent = 0.0
    for node in range(term + 1, end_of(tree, term) if term > 0 else 0):
        if tree.depth[node] == tree.depth[term] + 1 and tree.symbol[node] == symbol:
            exponent += tree.value[node]
    return round(2 * exponent) / 2


@kernel
def _multiply_by_ratio(
    tree: Tree, term: int, donor: Tree, over: int, under: int, bench: Bench
) -> bool:
    """By the variables of one of the donor's terms over another's, in lowest terms."""
    smallest = math.inf
    for symbol in range(VARIABLE, VARIABLE + len(bench.typical)):
        exponent = _exponent_in(donor, over, symbol) - _exponent_in(donor, under, symbol)
        if exponent != 0:
            add_child(tree, term, symbol, exponent, False)
            smallest = min(smallest, abs(exponent))
    raise_term(tree, term, (1.0, 1.0, 1.0, -1.0, -1.0, 2.0)[below(bench.rng, 6)] / smallest)
    return smallest < math.inf


@kernel
def distil(tree: Tree, donor: Tree, bench: Bench) -> bool:
    """Replace sums by one function of a quantity that recurs in another tree.

    A series or a fraction that only approximates f(u) still shows what u is: one of its terms,
    the ratio of two, or a bracket.
    """
    rng, term, source = bench.rng, pick(tree, TERMS, bench), pick(donor, TERMS, bench)
    if term < 0 or source < 0:
        return False
    starts_over = below(rng, 4) > 0
    if starts_over:
        term = pick_child(tree, 0, bench)
        remove(tree, end_of(tree, term), tree.size)
        remove(tree, 1, term)
        term = 1
    size, owner = term_size(tree, term, bench), parent_of(donor, source)
    for node in range(end_of(tree, term) - 1, term, -1):
        if tree.depth[node] == tree.depth[term] + 1 and is_sum(tree, node) and below(rng, 8):
            remove_subtree(tree, node)
    bracket = add_child(tree, term, PLAIN, 1.0, False)
    argument, sibling = add_child(tree, bracket, TERM, 1.0, False), pick_child(donor, owner, bench)
    choice = below(rng, 8) if owner else 2
    if choice == 0:
        inner = graft(tree, argument, donor, owner, end_of(donor, owner))
        tree.symbol[inner], tree.value[inner] = PLAIN, 1.0 + below(rng, 2)
    elif choice == 1:
        graft_children(tree, argument, donor, source)
    elif not _multiply_by_ratio(
        tree, argument, donor, source, -1 if sibling == source else sibling, bench
    ):
        return False
    if not (_make_function(tree, bracket, bench) and _restore_size(tree, term, size, bench)):
        return False
    if spare_rows(tree, bench) > len(bench.typical) and (starts_over or below(rng, 2)):
        _free_exponents_of(tree, term, bench)
    return True


@kernel
def alter_factor(tree: Tree, bench: Bench) -> bool:
    """Change a factor's exponent, variable or function, or add a variable beside it."""
    rng, node = bench.rng, pick(tree, FACTORS, bench)
    if node < 0:
        return False
    term = parent_of(tree, node)
    size, choice = term_size(tree, term, bench), below(rng, 5)
    variable = VARIABLE + below(rng, len(bench.typical))
    if choice == 0:
        tree.free[node] = True
    elif choice == 1:
        tree.value[node], tree.free[node] = draw_exponent(rng, SUM_EXPONENTS, bench), False
    elif choice == 2:
        add_child(tree, term, variable, draw_exponent(rng, VARIABLE_EXPONENTS, bench), False)
    elif is_sum(tree, node):
        tree.symbol[node] = draw_function(rng, bench) if below(rng, 4) else PLAIN
    else:
        tree.symbol[node] = variable
    return _restore_size(tree, term, size, bench)


@kernel
def change_power(tree: Tree, bench: Bench) -> bool:
    """(a + b)**k becomes (a**(k/j) + b**(k/j))**j, which is the same where one term leads."""
    node = pick(tree, INNER_SUMS | ROOT, bench)
    if tree.symbol[node] != PLAIN or count_children(tree, node) < 2:
        return False
    if node == 0:
        node = _gather_terms(tree, 0, 1.0, bench) + 1
    exponent = draw_exponent(bench.rng, SUM_EXPONENTS, bench)
    term = node + 1
    while term < end_of(tree, node):
        raise_term(tree, term, tree.value[node] / exponent)
        term = end_of(tree, term)
    tree.value[node] = exponent
    return True


@kernel
def jolt_coefficient(tree: Tree, bench: Bench) -> bool:
    term = pick(tree, TERMS, bench)
    if term > 0:
        sign = 1 - 2 * (below(bench.rng, 4) == 0)
        tree.value[term] *= sign * 10 ** (1.4 * uniform(bench.rng) - 0.7)
        tree.free[term] = True
    return term > 0


@kernel
def delete(tree: Tree, bench: Bench) -> bool:
    node = pick(tree, TERMS | FACTORS, bench)
    if node < 0:
        return False
    owner = parent_of(tree, node)
    size = term_size(tree, owner, bench) if is_term(tree, owner) else math.nan
    remove_subtree(tree, node)
    return not is_term(tree, owner) or _restore_size(tree, owner, size, bench)


@kernel
def borrow(tree: Tree, donor: Tree, bench: Bench) -> bool:
    """Crossover: add one of the donor's terms to a sum, or one of its sums to a term."""
    gift = pick(donor, TERMS | INNER_SUMS, bench)
    if gift < 0 or tree.size == 1:
        return False
    if is_term(donor, gift):
        term = graft(tree, pick(tree, INNER_SUMS | ROOT, bench), donor, gift, end_of(donor, gift))
        tree.value[term], tree.free[term] = 0.0, True
        return True
    term = pick(tree, TERMS, bench)
    size = term_size(tree, term, bench)
    factor = graft(tree, term, donor, gift, end_of(donor, gift))
    if below(bench.rng, 2):
        tree.value[factor], tree.free[factor] = (
            draw_exponent(bench.rng, SUM_EXPONENTS, bench),
            False,
        )
    return _restore_size(tree, term, size, bench)


@kernel
def _gather_terms(tree: Tree, owner: int, share: float, bench: Bench) -> int:
    """Move a share of a sum's terms into a bracket that is a new term's one factor; give that term."""
    old = bench.spares[0]
    copy_tree(old, tree)
    remove(tree, owner + 1, end_of(tree, owner))
    gathered = add_child(tree, owner, TERM, 1.0, False)
    bracket = add_child(tree, gathered, PLAIN, 1.0, False)
    term = owner + 1
    while term < end_of(old, owner):
        graft(tree, bracket if uniform(bench.rng) < share else owner, old, term, end_of(old, term))
        term = end_of(old, term)
    return gathered


@kernel
def _take_out(tree: Tree, bracket: int, donor: Tree, factor: int, sign: float) -> None:
    """Divide a bracket's terms by a factor to the power `sign`, and multiply the whole by it."""
    stop, term = end_of(donor, factor), bracket + 1
    while term < end_of(tree, bracket):
        tree.value[graft(tree, term, donor, factor, stop)] *= -sign
        term = end_of(tree, term)
    outside = graft(tree, parent_of(tree, bracket), donor, factor, stop)
    tree.value[outside] *= sign * tree.value[bracket]


@kernel
def _move_across(tree: Tree, bracket: int, bench: Bench) -> bool:
    """Take a factor or coefficient out of a bracket, or bring a factor in."""
    old = bench.spares[0]
    copy_tree(old, tree)
    outer, term = parent_of(tree, bracket), pick_child(tree, bracket, bench)
    if below(bench.rng, 4) == 0:
        factor = pick_child(old, outer, bench)
        old.value[factor] /= tree.value[bracket]
        _take_out(tree, bracket, old, factor, -1.0)
        return factor != bracket
    if count_children(tree, term) and below(bench.rng, 5):
        _take_out(tree, bracket, old, pick_child(old, term, bench), 1.0)
        return True
    size = abs(tree.value[term])
    for node in range(bracket + 1, end_of(tree, bracket)):
        if tree.depth[node] == tree.depth[term]:
            tree.value[node] /= size
            tree.free[node] = node != term
    tree.value[outer] *= size ** tree.value[bracket]
    tree.free[outer] = True
    return True


@kernel
def gather(tree: Tree, pool: Pool, bench: Bench) -> bool:
    """Bracket some terms, and take a factor out of them or give them a new one."""
    owner = pick(tree, INNER_SUMS | ROOT, bench)
    if count_children(tree, owner) < 2:
        return False
    term = _gather_terms(tree, owner, 0.7 + 0.3 * below(bench.rng, 2), bench)
    if count_children(tree, term + 1) < 2:
        return False
    if tree.is_exact or below(bench.rng, 2):
        return _move_across(tree, term + 1, bench)
    return _multiply_by_best(tree, term, pool, bench)


@kernel
def rearrange(tree: Tree, bench: Bench) -> bool:
    """Move a factor across a bracket, or multiply the bracket out. The value stays the same."""
    bracket = pick(tree, INNER_SUMS, bench)
    if bracket < 0 or tree.symbol[bracket] != PLAIN:
        return False
    if tree.value[bracket] != 1 or below(bench.rng, 2):
        return _move_across(tree, bracket, bench)
    old = bench.spares[0]
    copy_tree(old, tree)
    outer = parent_of(old, bracket)
    remove_subtree(tree, outer)
    term = bracket + 1
    while term < end_of(old, bracket) and tree.size <= MAX_NODES:
        product = graft(tree, parent_of(old, outer), old, term, end_of(old, term))
        tree.value[product] *= old.value[outer]
        tree.free[product] |= old.free[outer]
        graft(tree, product, old, outer + 1, bracket)
        graft(tree, product, old, end_of(old, bracket), end_of(old, outer))
        term = end_of(old, term)
    return tree.size <= MAX_NODES
