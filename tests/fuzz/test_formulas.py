"""Any text is a formula that evaluates, prints and exports, or is refused in words."""

import contextlib

import numpy as np
import pytest
from hypothesis import example, given, settings, strategies

from alsr import Model, UserError
from alsr.programs.parse import MAX_CHARACTERS, parse

NAMES = ("x", "y")
PIECES = [*"xy()+-*/^,.09 ~%@<=[]{}:'\"\\\0\n_ej", "**", "sin(", "max(", "pi", "1e308", "1e-320"]
PIECES += ["lambda ", " if ", " else ", "True", "...", "0x", "\ud800", "\N{SUPERSCRIPT TWO}"]
SOUP = strategies.lists(strategies.sampled_from(PIECES), max_size=12).map("".join)
WELL_FORMED = strategies.recursive(
    strategies.sampled_from(["x", "y", "0", "-1", "9", "0.5", "999", "1e300", "-1e-300", "pi"]),
    lambda part: strategies.builds(
        str.format,
        strategies.sampled_from(
            [f"({{}}){sign}({{}})" for sign in "+-*/^"]
            + [f"{name}({{}})" for name in ("exp", "log", "sqrt", "asin", "tan", "erf", "abs")]
            + ["max({}, {})", "min({}, {})"]
        ),
        part,
        part,
    ),
    max_leaves=8,
)


@settings(max_examples=400)
@given(SOUP | WELL_FORMED | strategies.text(max_size=8))
@example("9**9**9**9")
@example("(x*999**999)**999**9")
@example("max(x, sqrt(-1))")
@example("sin(exp(exp(999.5)))")
def test_any_text(text):
    model, X = Model(text, NAMES, NAMES), np.array([[0.5, -2.0], [0.0, 3.0]])
    try:
        predictions = model.predict(X)
    except UserError as error:
        assert len(str(error).encode()) < 500
        return
    np.testing.assert_array_equal(Model(model.rounded(17), NAMES, NAMES).predict(X), predictions)
    with contextlib.suppress(UserError):
        assert model.to_latex()


@pytest.mark.parametrize("depth", [50, 150, 900, 100_000])
@pytest.mark.parametrize(
    ("before", "after"), [("(", ")"), ("sin(", ")"), ("-", ""), ("x**", ""), ("", "+y"), ("[", "]")]
)
def test_any_depth(before, after, depth):
    model = Model(before * depth + "x" + after * depth, NAMES, NAMES)
    try:
        assert model.predict(np.ones((1, 2))).shape == (1,)
    except UserError as error:
        assert before == "[" or (depth > 150 and "nested" in str(error))
        return
    with contextlib.suppress(UserError):
        assert model.to_latex()


def test_a_formula_past_the_limit_is_refused():
    with pytest.raises(UserError, match="characters"):
        parse("x" * (MAX_CHARACTERS + 1), NAMES)
