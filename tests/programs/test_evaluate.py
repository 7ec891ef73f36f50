from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, strategies

from alsr.programs.evaluate import Batch, evaluate
from alsr.programs.interpreter import BLOCK_ROWS
from alsr.programs.operators import OPERATORS
from alsr.programs.parse import parse
from alsr.programs.program import Program
from tests.programs import reference

EXACT_OPERATORS = [
    o
    for o in OPERATORS
    if o.name in ("add", "subtract", "multiply", "divide", "negate", "sqrt", "square", "inverse")
]


@given(
    strategies.lists(reference.programs(EXACT_OPERATORS), min_size=1, max_size=4),
    strategies.sampled_from([1, 7, 8, 9, BLOCK_ROWS - 1, BLOCK_ROWS, BLOCK_ROWS + 1, 1300]),
)
def test_every_node_matches_a_plain_stack_machine_across_blocks(programs, rows):
    X = np.random.default_rng(rows).uniform(-2, 3, (rows, 3))
    expected = [reference.node_outputs(program, X) for program in programs]
    np.testing.assert_array_equal(Batch(programs).node_outputs(X), np.vstack(expected))
    np.testing.assert_array_equal(Batch(programs)(X), [outputs[-1] for outputs in expected])


@pytest.mark.parametrize("rows", [5, BLOCK_ROWS, BLOCK_ROWS + 5])
@pytest.mark.parametrize(
    "laid_out",
    [
        np.asfortranarray,
        lambda X: X[::-1, ::-1],
        lambda X: np.broadcast_to(X[0], X.shape),
        lambda X: X.astype(np.float32),
        lambda X: X.astype(">f8"),
        lambda X: np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
    ],
    ids=["by column", "reversed", "broadcast", "float32", "big-endian", "unaligned"],
)
def test_the_layout_of_x_changes_nothing(laid_out, rows):
    X = laid_out(np.random.default_rng(0).uniform(1, 2, (rows, 3)))
    batch, (a, _, c) = Batch([parse(f, "abc") for f in ("a/c - 2", "c", "3")]), X.T.astype(float)
    np.testing.assert_array_equal(batch(X), [a / c - 2, c, np.full(rows, 3)])


def test_threads_may_share_a_batch():
    batch, tables = Batch([parse("(x + 1)*(x - 1)", "x")]), np.arange(4e5).reshape(8, -1, 1)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(
            np.ravel(list(pool.map(batch, tables))), tables.ravel() ** 2 - 1
        )


def test_a_deep_stack_has_room():
    program = Program.variable(0)
    for _ in range(500):
        program = Program.variable(0).apply("add", program)
    np.testing.assert_array_equal(
        evaluate(program, np.arange(300.0)[:, None]), 501 * np.arange(300)
    )


def test_no_rows_give_no_predictions():
    assert evaluate(parse("x + 1", ["x"]), np.empty((0, 1))).shape == (0,)


def test_too_few_columns_are_refused_before_memory_is_read():
    with pytest.raises(ValueError, match=r"\(rows, 2\)"):
        evaluate(parse("x + y", ["x", "y"]), np.ones((4, 1)))
