"""Check what users write against a schema, and say which field is wrong and how to mend it."""

import contextlib
import json
import os
import tomllib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, BinaryIO, TypeVar

from bs4.dammit import UnicodeDammit
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from alsr.errors import UserError, located, nearest


class Schema(BaseModel):
    """A table of settings: frozen, and strict about keys and types."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True
    )


Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]

_Schema = TypeVar("_Schema", bound=Schema)
MAX_TOML_BYTES = 20_000_000
MAX_JSON_BYTES = 500_000_000


@contextlib.contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    if "\0" in str(path):
        raise UserError("no file's name holds a null character. Check the path.")
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise UserError(f"cannot read the file ({error.strerror}). Check the path.") from None


def read_bytes(path: Path, limit: int) -> bytes:
    with opened(path) as file:
        too_large = os.fstat(file.fileno()).st_size > limit
        content = b"" if too_large else file.read(-1 if path.is_file() else limit + 1)
    if too_large or len(content) > limit:
        raise UserError(f"the file is over the limit of {limit:,} bytes. Split it.")
    return content


def decode_text(content: bytes) -> str:
    """A file as a person saved it, with its lines ending in a line feed."""
    if not content:  # the library would warn of characters that it could not decode
        return ""
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise UserError("this is not a text file. Save it as UTF-8 text.")
    if "\r" not in text:  # far faster to see than a longer pattern
        return text
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int) -> str:
    return decode_text(read_bytes(path, limit))


def read_toml(path: Path) -> dict[str, Any]:
    # Text pasted from a page brings spaces that look like any other.
    text = read_text(path, MAX_TOML_BYTES).replace("\N{NO-BREAK SPACE}", " ")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"not valid TOML: {error}. Quote text, use a decimal point, and give each key once."
        ) from None


def read_json(path: Path, formats: Collection[str], description: str) -> dict[str, Any]:
    """One of our own files, whose `format` key says what it is."""
    text = read_text(path, MAX_JSON_BYTES)
    with contextlib.suppress(ValueError, RecursionError):
        document = json.loads(text)
        json.dumps(document, ensure_ascii=False).encode()  # an escape can spell half a character
        if isinstance(document, dict) and document.get("format") in list(formats):
            return document
    raise UserError(f"this is not {description}.")


def validate(
    schema: type[_Schema], table: Mapping[str, Any], misplaced: Mapping[str, str] | None = None
) -> _Schema:
    """`misplaced` gives the remedy for each key that belongs in another table."""
    for key in table:
        if key not in schema.model_fields:
            with located(key):
                remedy = (misplaced or {}).get(key) or nearest(key, schema.model_fields)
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
