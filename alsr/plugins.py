"""Users' own Python functions, named as `file.py:function` or `package.module:function`."""

import functools
import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from alsr.errors import UserError, nearest


def is_reference(text: str) -> bool:
    return ":" in text


def resolve_reference(reference: str, folder: Path) -> str:
    """The same function, named so that it is found from any working directory."""
    module, _, name = reference.rpartition(":")
    if not (module and name.isidentifier()):
        raise UserError(f'write a function as "file.py:name" or "module:name", not {reference!r}.')
    if (folder / f"{module}.py").is_file():
        module += ".py"
    return f"{(folder / module).absolute()}:{name}" if module.endswith(".py") else reference


@functools.cache
def _load_module(location: str) -> ModuleType:
    try:
        if not location.endswith(".py"):
            return importlib.import_module(location)
        name = f"_alsr_user_{hashlib.sha256(location.encode()).hexdigest()[:8]}"
        spec: Any = importlib.util.spec_from_file_location(name, location)
        sys.path.append(str(Path(location).parent))  # for the files beside it
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise UserError(
            f"cannot load {location} ({type(error).__name__}: {error}). Check its path and code."
        ) from error
    return module


def load_function(reference: str) -> Callable[..., Any]:
    location, _, name = reference.rpartition(":")
    module = _load_module(location)
    functions = {key: value for key, value in vars(module).items() if callable(value)}
    if name not in functions:
        raise UserError(f"{location} has no function {name!r}. {nearest(name, functions)}")
    return functions[name]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def describe_function(reference: str) -> dict[str, str]:
    """Its part of a setup: an edit to its file makes it another function; a move does not."""
    load_function(reference)
    location, _, name = reference.rpartition(":")
    file = getattr(_load_module(location), "__file__", None)
    return {"name": name, "source": file_digest(Path(file)) if file else location}
