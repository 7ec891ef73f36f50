"""On one core: the generation loop against stackgp, and the evaluator against Operon."""

import time

import numpy as np
import pyoperon as operon
import StackGP as stackgp

from alsr.gp.generation import Tally
from alsr.gp.genome import from_lists
from alsr.gp.islands import IslandThreads
from alsr.learners import describe_learner, make_learner, warm_up
from alsr.problems.catalogue import catalogue
from alsr.problems.oracle import Formula
from alsr.programs.evaluate import Batch, run_programs
from alsr.programs.interpreter import aligned_empty, make_columns
from alsr.programs.operators import OPERATORS, VARIABLE
from alsr.programs.program import Program
from jobs.benchmarks.common import show, use_one_core

PROBLEMS = ("I.6.2", "I.11.19", "I.13.12", "I.40.1")
PEER_GENERATIONS = 25
ARITHMETIC = ["add", "subtract", "multiply", "divide"]
UNARY = ["square", "sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "tanh"]
OPERON_NAMES = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div"}
EXPRESSIONS, NODES, VARIABLES = 1000, 21, 6
REPEATS = 100


def run_peer(X, y):
    """The candidates that stackgp scores, and its CPU seconds."""
    scored = 0

    def fitness(*arguments):
        nonlocal scored
        scored += 1
        return stackgp.fitness(*arguments)

    operators = [each for each in stackgp.allOps() if each is not stackgp.neg]  # the paper's 16
    metrics = [fitness, stackgp.stackGPModelComplexity]
    began = time.process_time()
    stackgp.evolve(X.T, y, PEER_GENERATIONS, operators, modelEvaluationMetrics=metrics, align=False)
    return np.array([scored, time.process_time() - began])


def generation_loop():
    learner, rng = make_learner(describe_learner("stackgp", {}), []), np.random.default_rng(0)
    warm_up("stackgp")
    rows = [["rows", "alsr/s", "stackgp/s", "ratio", "distinct", "valid", "length", "s/round"]]
    for count in (10, 30, 100, 1000):
        tally, seconds, peer = 0, 0.0, 0
        for name in PROBLEMS:
            formula = Formula(catalogue()[name].definition)
            X = formula.space.uniform(rng, count)
            began = time.process_time()
            islands = learner.run_islands(
                from_lists([]), X, formula(X), np.random.default_rng, IslandThreads()
            )
            seconds += time.process_time() - began
            tally += sum(island.tally for island, _ in islands)
            peer += run_peer(X, formula(X))
        proposed, scored, valid, nodes = (tally[each] for each in Tally)
        ours, theirs = scored / seconds, peer[0] / peer[1]
        shares = f"{scored / proposed:.0%}", f"{valid / scored:.0%}", f"{nodes / scored:.1f}"
        rates = f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.0f}x"
        rows.append([count, *rates, *shares, f"{seconds / len(PROBLEMS):.2f}"])
    show("Candidates scored per CPU second, over whole Table 1 rounds", rows)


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


def median_seconds(*calls):
    """The calls take turns, so that the machine's drift touches them alike."""

    def once(call):
        began = time.perf_counter()
        call()
        return time.perf_counter() - began

    return np.median([[once(call) for call in calls] for _ in range(REPEATS)], axis=0)


def compare_evaluators(programs, X):
    """Seconds per expression: ours, Operon's, and the part of Operon's that is spent on rows.

    One call evaluates them all. From Operon's time, its binding and thread start are taken off, as
    the same call on one-node trees. The same trees on no rows also show its set-up for each tree.
    """
    batch, columns = Batch(programs), make_columns(X)
    outputs = aligned_empty(len(programs), columns.shape[1])
    single = np.asfortranarray(X, np.float32)  # kept, because Operon does not copy it
    dataset, rows = operon.Dataset(single), operon.Range(0, len(X))
    result = np.empty(len(programs) * len(X), np.float32)
    trees = [as_operon_tree(program, dataset) for program in programs]
    packed = batch.code, batch.constants, batch.starts
    leaves = [as_operon_tree(Program.constant(1), dataset)] * len(programs)
    seconds = median_seconds(
        lambda: run_programs(*packed, columns, batch.workspace, outputs, False),
        lambda: operon.EvaluateTrees(leaves, dataset, operon.Range(0, 0), result, 1),
        lambda: operon.EvaluateTrees(trees, dataset, operon.Range(0, 0), result, 1),
        lambda: operon.EvaluateTrees(trees, dataset, rows, result, 1),
    )
    agreeing = np.isclose(
        result.reshape(len(programs), -1), outputs[:, : len(X)], 1e-3, 1e-4
    ).mean()
    if agreeing < 0.95:
        raise SystemExit(f"only {agreeing:.0%} of the two sides' values agree")
    ours, binding, set_up, whole = seconds / len(programs)
    return ours, whole - binding, whole - set_up


def evaluator():
    rng, rows = (
        np.random.default_rng(0),
        [["operators", "rows", "alsr ns", "Operon ns", "ratio", "without its set-up"]],
    )
    X = rng.uniform(0.1, 0.9, (1000, VARIABLES))
    for label, names in (("arithmetic", ARITHMETIC), ("all", ARITHMETIC * 3 + UNARY)):
        programs = []
        while len(programs) < EXPRESSIONS:
            program = random_program(rng, names, NODES)
            programs += [program] * bool((np.abs(Batch([program]).node_outputs(X)) < 1e6).all())
        for count in (10, 100, 1000):
            ours, theirs, on_rows = compare_evaluators(programs, X[:count])
            ratios = f"{theirs / ours:.1f}x", f"{on_rows / ours:.1f}x"
            rows.append([label, count, f"{ours * 1e9:.0f}", f"{theirs * 1e9:.0f}", *ratios])
    show("Time per expression: alsr in float64, Operon in float32", rows)


if __name__ == "__main__":
    use_one_core()
    generation_loop()
    evaluator()
