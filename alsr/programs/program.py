"""A formula as the evaluator runs it."""

from dataclasses import dataclass
from itertools import accumulate

from alsr.programs.operators import OPCODES, STACK_CHANGES, VARIABLE


@dataclass(frozen=True)
class Program:
    """Postfix tokens (see operators.py), and the constants that they refer to."""

    code: tuple[int, ...]
    constants: tuple[float, ...] = ()

    @staticmethod
    def constant(value: float) -> "Program":
        return Program((~0,), (float(value),))

    @staticmethod
    def variable(column: int) -> "Program":
        return Program((VARIABLE + column,))

    @property
    def depth(self) -> int:
        """The most values that it holds on the stack at once."""
        return max(accumulate([STACK_CHANGES.get(token, 1) for token in self.code]))

    def apply(self, operator: str, right: "Program | None" = None) -> "Program":
        """This program as the only or the left operand of an operator."""
        right = right or Program(())
        shift = len(self.constants)
        shifted = [token - shift if token < 0 else token for token in right.code]
        return Program((*self.code, *shifted, OPCODES[operator]), self.constants + right.constants)

    def aligned(self, slope: float, intercept: float) -> "Program":
        """slope * self + intercept, without a factor of 1 or a term of 0."""
        scaled = self if slope == 1 else Program.constant(slope).apply("multiply", self)
        if intercept == 0:
            return scaled
        return scaled.apply(
            "add" if intercept > 0 else "subtract", Program.constant(abs(intercept))
        )

    def without_intercept(self) -> "Program":
        """Without a constant that its last step adds or subtracts."""
        if self.code[-1] in (OPCODES["add"], OPCODES["subtract"]) and self.code[-2] < 0:
            return Program(self.code[:-2], self.constants)
        return self
