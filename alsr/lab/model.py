"""A formula over named columns, which predicts, saves, loads and exports."""

import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

import alsr
from alsr.atomic import write_text
from alsr.errors import UserError, located
from alsr.manifest import require_version
from alsr.programs.evaluate import Batch
from alsr.programs.operators import OPERATORS, VARIABLE
from alsr.programs.parse import can_name_variable, parse
from alsr.programs.printer import format_program
from alsr.programs.program import Program
from alsr.protocols import Array
from alsr.validation import Schema, read_json, validate

FORMAT = "alsr-model"
VERSION = 1
SHOWN_DIGITS = 5
_IN_NUMPY = {"max": "maximum as max", "min": "minimum as min"}


@dataclass(frozen=True)
class Model:
    formula: str  # over `symbols`, at full precision
    symbols: tuple[str, ...]
    columns: tuple[str, ...]  # the name in the data of each symbol
    target: str = "y"

    @cached_property
    def program(self) -> Program:
        return parse(self.formula, self.symbols)

    @cached_property
    def _batch(self) -> Batch:
        return Batch([self.program])

    @property
    def size(self) -> int:
        """The number of variables, constants and operators in it."""
        return len(self.program.code)

    @property
    def used(self) -> list[int]:
        """The places in `symbols` of those that the formula reads."""
        return self._batch.packed.used.tolist()

    def with_program(self, program: Program) -> "Model":
        """Another formula over the same columns."""
        return replace(self, formula=format_program(program, self.symbols))

    def predict(self, X: Any) -> Array:
        """From an array with a column for each symbol, or a data frame or dict by column name."""
        if isinstance(X, Mapping) or hasattr(X, "columns"):
            return self._predict_by_name(X)
        X = _as_numbers(X, "X")
        if X.ndim != 2 or X.shape[1] != len(self.symbols):
            raise UserError(f"X must have shape (rows, {len(self.symbols)}), not {X.shape}.")
        return self._batch(X)[0]

    def _predict_by_name(self, data: Any) -> Array:
        columns = []
        for place in self.used:
            name = next((n for n in (self.columns[place], self.symbols[place]) if n in data), None)
            if name is None:
                raise UserError(f"the data has no column {self.columns[place]!r}. Add it.")
            columns.append(data[name])
        if columns:
            return self._on_used(columns)
        return np.full(next((np.shape(data[name]) for name in data), ()), self._on_used([]))

    def _on_used(self, values: Sequence[Any]) -> Array:
        """From what broadcasts together, for each symbol that the formula reads."""
        pairs = zip(self.used, values, strict=True)
        arrays = {place: _as_numbers(value, repr(self.columns[place])) for place, value in pairs}
        try:
            shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        except ValueError:
            shapes = " and ".join(str(array.shape) for array in arrays.values())
            raise UserError(f"the inputs have the shapes {shapes}. Give them one shape.") from None
        flat = {place: np.broadcast_to(a, shape).reshape(-1) for place, a in arrays.items()}
        return self._batch.on_columns(flat, math.prod(shape)).reshape(shape)

    def to_numpy(self) -> Callable[..., Array]:
        """A function of the symbols that it reads, in order or by name. Arrays broadcast."""
        names = [self.symbols[place] for place in self.used]

        def function(*arguments: Any, **by_name: Any) -> Array:
            given = dict(zip(names, arguments, strict=False)) | by_name
            if len(arguments) + len(by_name) != len(names) or given.keys() != set(names):
                raise TypeError(f"the formula takes {', '.join(names) or 'no arguments'}")
            return self._on_used([given[name] for name in names])

        return function

    def numpy_source(self, name: str = "model") -> str:
        """The text of a module that needs only NumPy."""
        tokens = {token for token in self.program.code if 0 <= token < VARIABLE}
        functions = {word for t in tokens for word in OPERATORS[t].spellings[:1]} - {"pow", "abs"}
        names = sorted(_IN_NUMPY.get(word, word) for word in functions - {"erf"} | {"pi"})
        imports = [f"from numpy import {', '.join(names)}"]
        imports += ["from scipy.special import erf"] * ("erf" in functions)
        arguments = ", ".join(self.symbols[place] for place in self.used)
        formula = format_program(self.program, self.symbols)
        return "\n".join(
            [*imports, "", "", f"def {name}({arguments}):", f"    return {formula}", ""]
        )

    def to_sympy(self, digits: int | None = None) -> Any:
        from alsr.programs.symbolic import to_sympy  # noqa: PLC0415 - SymPy is slow to import

        return to_sympy(self.program, self.symbols, digits)

    def to_latex(self, digits: int | None = SHOWN_DIGITS) -> str:
        import sympy  # noqa: PLC0415

        return sympy.latex(self.to_sympy(digits))

    def _repr_latex_(self) -> str:
        return f"${self.to_latex()}$"

    def rounded(self, digits: int = SHOWN_DIGITS) -> str:
        constants = tuple(float(f"{value:.{digits}g}") for value in self.program.constants)
        return format_program(Program(self.program.code, constants), self.symbols)

    def __str__(self) -> str:
        return self.formula

    def save(self, path: str | os.PathLike[str]) -> None:
        save_models(Path(path), [self])

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Model":
        with located(path):
            wanted = "a model of one formula. `load_models` reads every kind"
            first, *others = models_of(read_json(Path(path), [FORMAT], wanted))
        if others:
            raise UserError(f"{path} holds several equations. Read it with `load_models`.")
        return first


def _as_numbers(values: Any, name: str) -> Array:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} must hold numbers ({error}). Convert it first.") from None


class _File(Schema):
    format: Literal["alsr-model"]
    version: int
    alsr: str
    inputs: dict[str, str]  # symbol: column
    formulas: dict[str, str]  # target: formula


def save_models(path: Path, models: Sequence[Model]) -> None:
    """The models share their inputs."""
    file = _File(
        format="alsr-model",
        version=VERSION,
        alsr=alsr.__version__,
        inputs=dict(zip(models[0].symbols, models[0].columns, strict=True)),
        formulas={model.target: model.formula for model in models},
    )
    write_text(path, json.dumps(file.model_dump(), indent=2, ensure_ascii=False) + "\n")


def models_of(document: Mapping[str, Any]) -> list[Model]:
    """From a model file's content."""
    require_version(document.get("version"), VERSION)
    file = validate(_File, document)
    return checked_models(file.inputs, file.formulas)


def checked_models(inputs: Mapping[str, str], formulas: Mapping[str, str]) -> list[Model]:
    if not (formulas and all(map(can_name_variable, inputs))):
        raise UserError("it has no formula, or a symbol that is no name. Save it again.")
    symbols, columns = tuple(inputs), tuple(inputs.values())
    with located("formulas"):
        for formula in formulas.values():
            parse(formula, symbols)
    return [Model(formula, symbols, columns, target) for target, formula in formulas.items()]
