"""The one table of operators, which the evaluator, the parser and the printer all read.

A program is a postfix sequence of int32 tokens:

    token < 0                  the constant at index `~token` of the program's constants
    0 <= token < VARIABLE      the operator `OPERATORS[token]`
    VARIABLE <= token          the input column `token - VARIABLE`
"""

from dataclasses import dataclass
from enum import IntEnum


class Binding(IntEnum):
    """How tightly Python binds a piece of text, which decides where brackets go."""

    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


@dataclass(frozen=True)
class Operator:
    name: str  # also the name of its kernel in elementary.py
    template: str
    binding: Binding = Binding.ATOM
    operand_bindings: tuple[int, ...] = (0,)  # the loosest that needs no brackets, per operand
    spellings: tuple[str, ...] = ()  # function names that the parser reads as this operator
    syntax: str | None = None  # the `ast` node that the parser reads as this operator

    @property
    def arity(self) -> int:
        return len(self.operand_bindings)


def _infix(name: str, symbol: str, binding: Binding, syntax: str) -> Operator:
    # Floats are not associative, so a right operand of equal binding keeps its brackets.
    return Operator(name, f"{{}}{symbol}{{}}", binding, (binding, binding + 1), syntax=syntax)


def _function(name: str, *spellings: str) -> Operator:
    return Operator(name, f"{name}({{}})", spellings=(name, *spellings))


# Binary operators come first, so that a token's arity takes one comparison. Checkpoints hold
# opcodes: a change to this order needs new revisions of `hybrid` and `stackgp`.
OPERATORS = (
    _infix("add", " + ", Binding.SUM, "Add"),
    _infix("subtract", " - ", Binding.SUM, "Sub"),
    _infix("multiply", "*", Binding.PRODUCT, "Mult"),
    _infix("divide", "/", Binding.PRODUCT, "Div"),
    Operator("power", "{}**{}", Binding.POWER, (Binding.ATOM, Binding.ATOM), ("pow",), "Pow"),
    Operator("maximum", "max({}, {})", operand_bindings=(0, 0), spellings=("max",)),
    Operator("minimum", "min({}, {})", operand_bindings=(0, 0), spellings=("min",)),
    Operator("negate", "-{}", Binding.SIGN, (Binding.POWER,), syntax="USub"),
    Operator("square", "{}**2", Binding.POWER, (Binding.ATOM,)),
    Operator("inverse", "1/{}", Binding.PRODUCT, (Binding.SIGN,)),
    Operator("absolute", "abs({})", spellings=("abs",)),
    _function("sqrt"),
    _function("exp"),
    _function("log", "ln"),
    _function("sin"),
    _function("cos"),
    _function("tan"),
    _function("asin", "arcsin"),
    _function("acos", "arccos"),
    _function("atan", "arctan"),
    _function("tanh"),
    _function("sinh"),
    _function("cosh"),
    _function("log10"),
    _function("erf"),
)

OPCODES = {operator.name: opcode for opcode, operator in enumerate(OPERATORS)}
STACK_CHANGES = {opcode: 1 - operator.arity for opcode, operator in enumerate(OPERATORS)}
FIRST_UNARY = sum(operator.arity == 2 for operator in OPERATORS)
VARIABLE = 64
