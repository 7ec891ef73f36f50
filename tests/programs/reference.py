"""The operators and the stack machine in plain NumPy, and random programs."""

import numpy as np
from hypothesis import strategies
from scipy import special

from alsr.programs.operators import OPERATORS, VARIABLE
from alsr.programs.program import Program

FUNCTIONS = {"negate": np.negative, "inverse": np.reciprocal, "erf": special.erf}
FUNCTIONS |= {o.name: getattr(np, o.name) for o in OPERATORS if o.name not in FUNCTIONS}


def node_outputs(program, X, functions=FUNCTIONS):
    stack, outputs = [], []
    with np.errstate(all="ignore"):
        for token in program.code:
            if token >= VARIABLE:
                stack.append(X[:, token - VARIABLE])
            elif token < 0:
                stack.append(np.full(len(X), program.constants[~token]))
            else:
                arity = OPERATORS[token].arity
                stack[-arity:] = [functions[OPERATORS[token].name](*stack[-arity:])]
            outputs.append(stack[-1])
    return np.array(outputs)


def programs(operators=OPERATORS, variables=3, leaves=8):
    def extend(children):
        return strategies.builds(
            lambda operator, left, right: left.apply(operator.name, *[right][: operator.arity - 1]),
            strategies.sampled_from(operators),
            children,
            children,
        )

    leaf = strategies.one_of(
        strategies.integers(0, variables - 1).map(Program.variable),
        strategies.sampled_from([-2.0, -0.37, 0.5, 1.0, 3.0, np.pi, 7.123456789012]).map(
            Program.constant
        ),
    )
    return strategies.recursive(leaf, extend, max_leaves=leaves)
