"""Read a formula into a program. The text is parsed, never run."""

import ast
import keyword
import math
import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any, TypeGuard

from alsr.errors import UserError, nearest
from alsr.programs.operators import OPCODES, OPERATORS, VARIABLE, Operator
from alsr.programs.program import Program

MAX_CHARACTERS = 1_000_000

FUNCTIONS = {spelling: operator for operator in OPERATORS for spelling in operator.spellings}
_SYNTAX = {operator.syntax: operator for operator in OPERATORS if operator.syntax}
_SQUARE = OPERATORS[OPCODES["square"]]


def normal_name(name: str) -> str:
    """The name as Python reads it, which makes the micro sign and the letter mu one."""
    return unicodedata.normalize("NFKC", name)


def can_name_variable(name: str) -> bool:
    reserved = keyword.iskeyword(normal_name(name)) or normal_name(name) in FUNCTIONS
    return name.isidentifier() and not reserved


def parse(text: str, names: Sequence[str]) -> Program:
    """The program of a Python-style formula over these variables. `^` also means a power."""
    columns = {normal_name(name): column for column, name in enumerate(names)}
    code: list[int] = []
    constants: list[float] = []
    pending: list[ast.expr | Operator] = [_syntax_tree(text)]
    while pending:
        node = pending.pop()
        if isinstance(node, Operator):
            code.append(OPCODES[node.name])
        elif isinstance(node, ast.Name) and node.id in columns:
            code.append(VARIABLE + columns[node.id])
        elif isinstance(node, ast.Name | ast.Constant):
            code.append(~len(constants))
            constants.append(_number(node, names))
        elif _is_negative_number(node):
            code.append(~len(constants))
            constants.append(-_number(node.operand, names))
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.UAdd):
            pending.append(node.operand)
        else:
            operator, operands = _operation(node)
            pending += [operator, *reversed(operands)]
    return Program(tuple(code), tuple(constants))


def free_names(text: str, names: Sequence[str]) -> list[str]:
    """The names in a formula that are none of these, no function and not pi."""
    known = {*map(normal_name, names), *FUNCTIONS, "pi"}
    found = sorted(
        (n.col_offset, n.id) for n in ast.walk(_syntax_tree(text)) if isinstance(n, ast.Name)
    )
    return list(dict.fromkeys(name for _, name in found if name not in known))


def _syntax_tree(text: str) -> ast.expr:
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"the formula is over {MAX_CHARACTERS:,} characters long. Shorten it.")
    source = " ".join(text.replace("^", "**").replace("\N{MINUS SIGN}", "-").split())
    if "#" in source:  # Python would drop the rest as a comment
        raise UserError("a formula cannot hold '#'. Remove it.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError) as error:
        reason = getattr(error, "msg", error)
        raise UserError(
            f"cannot read the formula {text!r:.200} ({reason}). Write it like 2*x**2/sin(y)."
        ) from None
    except (RecursionError, MemoryError):
        raise UserError("the formula is nested too deeply. Shorten it.") from None


def _is_negative_number(node: ast.expr) -> TypeGuard[Any]:
    is_negated = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)
    return is_negated and isinstance(getattr(node, "operand", None), ast.Constant)


def _number(node: ast.Name | ast.Constant, names: Sequence[str]) -> float:
    if isinstance(node, ast.Name):
        if node.id == "pi":
            return math.pi
        remedy = "Write exp(1) for Euler's number." if node.id == "e" else nearest(node.id, names)
        raise UserError(f"{node.id!r} is not one of the variables. {remedy}")
    if isinstance(node.value, bool) or not isinstance(node.value, int | float):
        raise UserError(f"{node.value!r:.60} is not a real number. Remove it.")
    if not abs(node.value) < 1e308:
        raise UserError("a number in the formula is too large for float64. Rescale it.")
    return float(node.value)


def _operation(node: ast.expr) -> tuple[Operator, list[ast.expr]]:
    match node:
        case ast.BinOp(base, ast.Pow(), ast.Constant(2)):
            return _SQUARE, [base]
        case ast.BinOp(left, sign, right) if type(sign).__name__ in _SYNTAX:
            return _SYNTAX[type(sign).__name__], [left, right]
        case ast.UnaryOp(sign, operand) if type(sign).__name__ in _SYNTAX:
            return _SYNTAX[type(sign).__name__], [operand]
        case ast.Call(ast.Name(name), operands, []):
            if name not in FUNCTIONS:
                raise UserError(
                    f"{name!r} is not a function. {nearest(name, FUNCTIONS)} "
                    f"For a product, write {name}*(...)."
                )
            if len(operands) != FUNCTIONS[name].arity:
                raise UserError(f"{name} takes {FUNCTIONS[name].arity} argument(s).")
            return FUNCTIONS[name], operands
        case ast.Tuple():
            raise UserError("the formula holds a stray comma. Write decimals with a point.")
    raise UserError(
        f"the formula holds something at column {node.col_offset + 1} that is not arithmetic. "
        "Use numbers, variables, + - * / **, brackets and functions such as sin(x)."
    )
