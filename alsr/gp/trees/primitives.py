"""Trees over protected operators, and the programs that compute them.

A tree is a postfix tuple: a primitive's name, or an input's column. Each primitive is written out
in the evaluator's own operators, so a printed formula holds its protection.
"""

import math
from collections.abc import Sequence

from alsr.errors import UserError
from alsr.programs.operators import OPERATORS, VARIABLE
from alsr.programs.parse import parse
from alsr.programs.program import Program

Tree = tuple[str | int, ...]

PRIMITIVES = {
    "add": "a + b",
    "subtract": "a - b",
    "multiply": "a*b",
    "divide": "a*b/max(b**2, 1e-12)",
    "negate": "-a",
    "absolute": "abs(a)",
    "square": "a**2",
    "cube": "a**3",
    "quartic": "(a**2)**2",
    "sqrt": "sqrt(abs(a))",
    "exp": "exp(min(a, 50))",
    "log": "log(max(abs(a), 1e-6))",
    "sin": "sin(a)",
    "cos": "cos(a)",
    "atan": "atan(a)",
    "tanh": "tanh(a)",
}
_PARSED = {name: parse(text, "ab") for name, text in PRIMITIVES.items()}
ARITY = {name: max(program.code) - VARIABLE + 1 for name, program in _PARSED.items()}
_CONSTANTS = tuple(value for program in _PARSED.values() for value in program.constants)
_EXPANSIONS = {
    name: [~_CONSTANTS.index(program.constants[~t]) if t < 0 else t for t in program.code]
    for name, program in _PARSED.items()
}


def expand(tree: Tree, most_nodes: float = math.inf) -> tuple[Program, list[int]]:
    """The program, and its node for each of the tree's. Raises OverflowError if it is too long.

    Every primitive starts with its operands in order, so those stay where they stand.
    """
    code: list[int] = []
    nodes: list[int] = []
    starts: list[int] = []  # of each value on the stack
    for token in tree:
        if isinstance(token, int):
            starts.append(len(code))
            code.append(VARIABLE + token)
        else:
            arity = ARITY[token]
            last_operand = slice(starts.pop() if arity == 2 else starts[-1], len(code))
            for step in _EXPANSIONS[token][arity:]:
                if step >= VARIABLE:
                    code += code[last_operand]
                else:
                    code.append(step)
        if len(code) > most_nodes:
            raise OverflowError
        nodes.append(len(code) - 1)
    return Program(tuple(code), _CONSTANTS), nodes


def from_program(program: Program, operators: Sequence[str]) -> Tree:
    """A starting formula as a tree."""
    if program.constants:
        raise UserError("this learner's trees hold no numbers. Start from a formula without any.")
    tree = tuple(t - VARIABLE if t >= VARIABLE else OPERATORS[t].name for t in program.code)
    for name in (token for token in tree if isinstance(token, str) and token not in operators):
        raise UserError(f"{name!r} is not among the learner's operators. Leave it out.")
    return tree
