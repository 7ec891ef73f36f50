"""Write a program as Python-style text that computes the same floats in the same order."""

import math
from collections.abc import Sequence

from alsr.programs.operators import OPERATORS, VARIABLE, Binding
from alsr.programs.program import Program


def format_program(program: Program, names: Sequence[str]) -> str:
    stack: list[tuple[str, int]] = []
    for token in program.code:
        if token >= VARIABLE:
            stack.append((names[token - VARIABLE], Binding.ATOM))
        elif token < 0:
            value = program.constants[~token]
            text = "pi" if value == math.pi and "pi" not in names else _format_number(value)
            stack.append((text, Binding.SIGN if text.startswith("-") else Binding.ATOM))
        else:
            operator = OPERATORS[token]
            operands = []
            for position, (text, binding) in enumerate(stack[-operator.arity :]):
                loosest = operator.operand_bindings[position]
                leads = position == 0 and operator.template.startswith("{}")
                two_signs = text.startswith("-") and loosest and not leads
                operands.append(f"({text})" if binding < loosest or two_signs else text)
            stack[-operator.arity :] = [(operator.template.format(*operands), operator.binding)]
    return stack[0][0]


def _format_number(value: float) -> str:
    return repr(value).removesuffix(".0")
