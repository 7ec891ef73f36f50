"""Score or refine a formula that the user supplies."""

import numpy as np

from alsr.errors import UserError
from alsr.lab.fit import MOST_MEASURED, Error, Fit, cross_validate
from alsr.lab.model import Model
from alsr.lab.verdict import Verdict
from alsr.programs.evaluate import evaluate
from alsr.programs.operators import VARIABLE
from alsr.programs.parse import free_names, parse
from alsr.programs.program import Program
from alsr.programs.refit import refit, tunable
from alsr.programs.residuals import make_target
from alsr.protocols import Array, Rows

STARTS = 60
START_ROWS = 300
MOST_FITTED = 20_000
MAX_FREE, MAX_SIZE = 100, 1000


def fit_formula(
    formula: str, rows: Rows, template: Model, refine: bool, seed: int
) -> tuple[Fit, dict[str, float]]:
    """Names that are no input are fitted as parameters; with `refine`, the numbers are too."""
    symbols, parameters = template.symbols, free_names(formula, template.symbols)
    parsed = parse(formula, [*symbols, *parameters])
    unread = {s.casefold(): s for i, s in enumerate(symbols) if VARIABLE + i not in parsed.code}
    for name in (name for name in parameters if name.casefold() in unread):
        raise UserError(f"{name!r} is no column. Write {unread[name.casefold()]!r}, or rename it.")
    first, first_token = len(parsed.constants), VARIABLE + len(symbols)
    code = tuple(~(first + t - first_token) if t >= first_token else t for t in parsed.code)
    program = Program(code, parsed.constants + (1.0,) * len(parameters))
    unknown = list(range(first, len(program.constants)))
    free = unknown + (tunable(parsed) if refine else [])
    if free and (len(free) >= min(len(rows.y), MAX_FREE) or len(code) > MAX_SIZE):
        raise UserError(f"{len(free)} constants are too many to fit to these rows. Fix some.")

    rng, total = np.random.default_rng(seed), len(rows.y)
    rows = rows.take(rng.permutation(total)[:MOST_MEASURED])
    fitted = _least_squares(rng, program, rows, free, unknown)
    predictions = evaluate(fitted, rows.X)
    if undefined := int((~np.isfinite(predictions)).sum()):
        raise UserError(f"the formula is undefined in {undefined} rows. Change it, or drop them.")
    error = held_out = Error.of(predictions, rows.y)
    method = "nothing was fitted"
    if free:

        def predict(seen: Rows, X: Array) -> Array:
            return evaluate(_least_squares(rng, fitted, seen, free, []), X)

        held_out, method = cross_validate(rng, rows, predict)
    model = template.with_program(fitted)
    verdict = Verdict("given", "This formula was given, and no other was searched for.")
    fit = Fit(
        model, [(model, error)], error, held_out, method, verdict, total, min(total, MOST_FITTED)
    )
    return fit, dict(zip(parameters, fitted.constants[first:], strict=True))


def _least_squares(
    rng: np.random.Generator, program: Program, rows: Rows, free: list[int], unknown: list[int]
) -> Program:
    """The `unknown` constants have no value to start from, so many starts are tried."""

    def fit(start: Program, count: int) -> tuple[float, Program]:
        X, y, weights, _ = rows.take(np.arange(min(count, len(rows.y))))
        scales = np.ones(len(y)) if weights is None else weights
        result = refit(
            start, make_target(X, y, scales / (np.abs(y * scales).max() or 1), False), free
        )
        return result.sum_of_squares, result.program

    def random_start() -> Program:
        # Constants tend to be of the order of 1, an input or the response, or their inverses.
        sizes = np.abs([1.0, np.median(rows.y), *np.median(rows.X, axis=0)])
        constants = np.array(program.constants)
        drawn = rng.choice(sizes[sizes > 0], len(unknown)) ** rng.choice([-1, 1, 1], len(unknown))
        signs = rng.choice([-1, 1, 1, 1], len(unknown))
        constants[unknown] = signs * drawn * 10 ** rng.uniform(-1, 1, len(unknown))
        return Program(program.code, tuple(constants.tolist()))

    if not free:
        return program
    starts = [program, *(random_start() for _ in range(STARTS if unknown else 0))]
    _, best = min((fit(start, START_ROWS) for start in starts), key=lambda result: result[0])
    return fit(best, MOST_FITTED)[1]
