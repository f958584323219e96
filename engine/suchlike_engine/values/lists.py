"""Parse cells that hold several values: JSON, Python and PostgreSQL lists, or separated text."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Iterator, Mapping

from suchlike_engine.values.folding import single_spaced
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidInput

# The fields that may stand for a whole object, the preferred first.
_NAME_KEYS = (
    "name",
    "title",
    "label",
    "value",
    "text",
    "tag",
    "description",
    "comment",
    "url",
    "src",
    "slug",
)
# How a list, a tuple or an object begins in JSON or Python.
_LITERAL = re.compile(r"""[\[{]\s*(?:[\]}"'{\[\d-]|null|None)|\(\s*["']""")
_ARRAY = re.compile(r"\{[^{}:]*\}|\[[^\[\]]*\]")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMPY_ARRAY = re.compile(rf"\[(?:{_QUOTED})(?:\s+(?:{_QUOTED}))+\]")
# Not the commas of "Robert Downey, Jr.", "Acme, Inc.", "10,000 BC" or "Sets (red, blue)".
_COMMA = re.compile(
    r"[,，、](?! ?(?:Jr|Sr|Inc|Ltd|LLC|II|III)\b\.?\s*(?:,|$))(?!(?<=\d,)000\b)(?![^()]{0,80}\))",
    re.IGNORECASE,
)


def decode(text: str) -> object:
    """Return the list or object that the text spells in JSON or Python, or else the text itself."""
    if not (_LITERAL.match(text) and text.endswith(("]", "}", ")"))):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _python_literal(text)


def _python_literal(text: str) -> object:
    """Evaluate a printed list, tuple or dict, or return the text if it is none."""
    # NumPy prints an array without commas, which Python would read as one long string.
    source = f"[{','.join(re.findall(_QUOTED, text))}]" if _NUMPY_ARRAY.fullmatch(text) else text
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
    if isinstance(value, set):
        return text
    return list(value) if isinstance(value, tuple) else value


def is_bare_array(text: str) -> bool:
    """Return whether it is a list whose members may lack quotes, such as {a,b} or [a, b]."""
    return bool(_ARRAY.fullmatch(text))


def split(text: str, separator: str | None) -> list[str]:
    """Split a bare array at its commas, and any other text at the separator."""
    if is_bare_array(text) and len(text) < csv.field_size_limit():
        return next(csv.reader([single_spaced(text[1:-1])], skipinitialspace=True), [])
    if separator == ",":
        return _COMMA.split(text)
    return text.split(separator) if separator and text.casefold() != "n/a" else [text]


def members(value: object, depth: int = 0) -> Iterator[object]:
    """Yield the plain values in nested lists. An object stands for its name."""
    if depth > limits.NESTING:
        raise InvalidInput(
            f"A value is nested more than {limits.NESTING} levels deep, which is the limit. Flatten it."
        )
    if isinstance(value, Mapping):
        yield from members(_name_of(value), depth + 1)
    elif isinstance(value, list | tuple):
        for member in value:
            yield from members(member, depth + 1)
    elif value is not None:
        yield value


def _name_of(entity: Mapping[object, object]) -> object:
    """Return what stands for an object: its name, else all its text, else its first value."""
    fields = {str(key).lower(): value for key, value in entity.items() if value not in (None, "")}
    for key in _NAME_KEYS:
        if key in fields:
            return fields[key]
    keys = [key for key in fields if key.endswith("name")]
    if keys in (["first_name", "last_name"], ["firstname", "lastname"]):
        return " ".join(str(fields[key]) for key in keys)
    if keys:
        return fields[keys[0]]
    texts = [value for value in fields.values() if isinstance(value, str | list | Mapping)]
    return texts or list(fields.values())[:1]
