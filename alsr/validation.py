"""Check what users write against a schema, and say which field is wrong and how to mend it."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from alsr.errors import UserError, located, nearest


class Schema(BaseModel):
    """A table of settings: frozen, and strict about keys and types."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True
    )


_Schema = TypeVar("_Schema", bound=Schema)
MAX_TOML_BYTES = 20_000_000


def read_text(path: Path, limit: int) -> str:
    """A file that a person wrote."""
    try:
        if path.stat().st_size > limit:
            raise UserError(f"the file is over the limit of {limit:,} bytes. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError("the file is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"cannot read the file ({error.strerror}). Check the path.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MAX_TOML_BYTES))
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"not valid TOML: {error}. Quote text, use a decimal point, and give each key once."
        ) from None


def validate(
    schema: type[_Schema], table: Mapping[str, Any], misplaced: Mapping[str, str] | None = None
) -> _Schema:
    """`misplaced` gives, for keys that belong in another table, where that is."""
    for key in table:
        if key not in schema.model_fields:
            with located(key):
                home = (misplaced or {}).get(key)
                remedy = f"Move it {home}." if home else nearest(key, schema.model_fields)
                raise UserError(f"unknown key. {remedy}")
    try:
        return schema.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        field = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
        if first["type"] == "missing":
            complaint = "this key is missing. Add it."
        elif first["type"] == "value_error":
            complaint = str(first["ctx"]["error"])
        else:
            complaint = f"{first['msg'].removeprefix('Input ')}, not {first['input']!r:.60}."
        raise UserError(complaint, (field.removeprefix("."),) if field else ()) from None
