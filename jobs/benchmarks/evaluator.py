"""The evaluator in float64 against Operon's in float32, on the same expressions."""

import numpy as np
import pyoperon as operon

from alsr.programs.evaluate import Batch, Inputs, Scratch, run_programs
from alsr.programs.interpreter import aligned_empty, padded
from alsr.programs.operators import OPERATORS, VARIABLE
from alsr.programs.program import Program
from jobs.benchmarks.common import Race, median_seconds

ARITHMETIC = ["add", "subtract", "multiply", "divide"]
UNARY = ["square", "sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "tanh"]
OPERON_NAMES = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div"}
NODES, VARIABLES = 21, 6
SIZES = {
    10: 1000,
    100: 1000,
    1000: 1000,
    10_000: 200,
    100_000: 100,
    1_000_000: 50,
}  # rows: expressions
TARGET = 2


def random_program(rng, names, nodes):
    """Every operator reads a variable, so that neither side gains by folding constants."""
    name = rng.choice([n for n in names if nodes > 2 or n not in ARITHMETIC] or [""])
    if nodes == 1 or not name:
        return Program.variable(rng.integers(VARIABLES))
    if name not in ARITHMETIC:
        return random_program(rng, names, nodes - 1).apply(name)
    size = rng.integers(1, nodes - 1)
    right = random_program(rng, names, nodes - 1 - size)
    if len(right.code) == 1 and rng.random() < 0.5:
        right = Program.constant(rng.uniform(0.2, 2))
    return random_program(rng, names, size).apply(name, right)


def as_operon_tree(program, dataset):
    hashes = [variable.Hash for variable in sorted(dataset.Variables, key=lambda v: v.Index)]
    stack = []
    for token in program.code:
        if token < 0:
            stack.append([operon.Node.Constant(program.constants[~token])])
        elif token >= VARIABLE:
            stack.append([operon.Node(operon.NodeType.Variable, hashes[token - VARIABLE])])
        else:
            name, arity = OPERATORS[token].name, OPERATORS[token].arity
            node = operon.Node(getattr(operon.NodeType, OPERON_NAMES.get(name, name.capitalize())))
            # Operon's first operand is the one next to the operator.
            stack[-arity:] = [[n for operand in reversed(stack[-arity:]) for n in operand] + [node]]
    return operon.Tree(stack[0]).UpdateNodes()


def compare_evaluators(programs, X):
    """Seconds per expression: ours, Operon's, and the part of Operon's that is spent on rows.

    One call evaluates them all. From Operon's time, its binding and thread start are taken off, as
    the same call on one-node trees. The same trees on no rows also show its set-up for each tree.
    """
    batch, by_column = Batch(programs), np.asfortranarray(X)
    arguments = batch.packed, Inputs.of_matrix(by_column), Scratch.make(NODES, VARIABLES, len(X))
    outputs = aligned_empty(len(programs), padded(len(X)))
    single = np.asfortranarray(X, np.float32)  # kept, because Operon does not copy it
    dataset, rows = operon.Dataset(single), operon.Range(0, len(X))
    result = np.empty(len(programs) * len(X), np.float32)
    trees = [as_operon_tree(program, dataset) for program in programs]
    leaves = [as_operon_tree(Program.constant(1), dataset)] * len(programs)
    calls = [
        lambda: run_programs(*arguments, outputs, False),
        lambda: operon.EvaluateTrees(leaves, dataset, operon.Range(0, 0), result, 1),
        lambda: operon.EvaluateTrees(trees, dataset, operon.Range(0, 0), result, 1),
        lambda: operon.EvaluateTrees(trees, dataset, rows, result, 1),
    ]
    seconds = median_seconds(calls, repeats=101 if len(X) <= 1000 else 11)
    agreeing = np.isclose(
        result.reshape(len(programs), -1), outputs[:, : len(X)], 1e-3, 1e-4
    ).mean()
    if agreeing < 0.95:
        raise SystemExit(f"only {agreeing:.0%} of the two sides' values agree")
    ours, binding, set_up, whole = seconds / len(programs)
    return ours, whole - binding, whole - set_up


def measure():
    rng = np.random.default_rng(0)
    X = rng.uniform(0.1, 0.9, (max(SIZES), VARIABLES))
    for kind, names in (("+ - * /", ARITHMETIC), ("all operators", ARITHMETIC * 3 + UNARY)):
        programs = []
        while len(programs) < max(SIZES.values()):
            program = random_program(rng, names, NODES)
            is_tame = (np.abs(Batch([program]).node_outputs(X[:1000])) < 1e6).all()
            programs += [program] * bool(is_tame)
        for rows, count in SIZES.items():
            ours, theirs, on_rows = compare_evaluators(programs[:count], X[:rows])
            remark = f"{on_rows / ours:.1f}x without its set-up for each tree"
            yield Race(
                f"an expression, {kind}, {rows:,} rows", ours, "Operon", theirs, TARGET, remark
            )
