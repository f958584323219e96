"""Turn a query string or a body into a schema. Nothing is guessed, and nothing is ignored."""

from functools import cache
from typing import Any, TypeVar, cast
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIEnvironment

import msgspec
from msgspec import inspect

from suchlike_schemas.errors import InvalidRequest, shown
from suchlike_schemas.parsing import parse
from suchlike_service.problems import BodyTooLarge, InvalidJson

T = TypeVar("T")


def from_query(schema: type[T], environ: WSGIEnvironment) -> T:
    """A list repeats its parameter; `name=` alone is an empty list."""
    lists = _list_names(cast(type, schema))
    values: dict[str, Any] = {}
    for name, value in _pairs(environ.get("QUERY_STRING", "")):
        if name in lists:
            values.setdefault(name, []).extend([value] if value else [])
        elif name in values:
            parse(schema, values)  # an unknown name is the better message
            raise InvalidRequest(f"{shown(name)} is given more than once. It takes one value.")
        else:
            values[name] = value
    return parse(schema, values)


def _pairs(query: str) -> list[tuple[str, str]]:
    pairs = [part.partition("=") for part in query.split("&") if part]
    return [(_unquote(name), _unquote(value)) for name, _, value in pairs]


def _unquote(text: str) -> str:
    if "%" not in text and text.isascii():
        return text.replace("+", " ")
    try:
        return unquote_to_bytes(
            text.encode("latin-1").replace(b"+", b" ")
        ).decode()  # WSGI's text is bytes as Latin-1
    except UnicodeError:
        raise InvalidRequest(
            f"{shown(text)} in the address is not UTF-8. Percent-encode it as UTF-8."
        ) from None


@cache
def _list_names(schema: type) -> frozenset[str]:
    info: Any = inspect.type_info(schema)
    return frozenset(field.encode_name for field in info.fields if _is_list(field.type))


def _is_list(kind: inspect.Type) -> bool:
    if isinstance(kind, inspect.Metadata):
        return _is_list(kind.type)
    return (
        any(map(_is_list, kind.types))
        if isinstance(kind, inspect.UnionType)
        else isinstance(kind, inspect.ListType)
    )


def from_body(schema: type[T], environ: WSGIEnvironment, limit: int) -> T:
    if environ.get("QUERY_STRING"):
        raise InvalidRequest(
            "A POST takes its parameters in the JSON body. Remove them from the address."
        )
    body = _read(environ, limit)
    try:
        return parse(schema, msgspec.json.decode(body))
    except RecursionError:
        raise InvalidJson("The body is nested too deeply.") from None
    except (msgspec.DecodeError, UnicodeError) as problem:
        raise InvalidJson(
            f"The body must be a JSON object in UTF-8, with no NaN or Infinity. {problem}."
        ) from None


def bytes_to_read(environ: WSGIEnvironment, limit: int) -> int | None:
    """Return how much of a body to read, or None if its declared length is over the limit."""
    declared = environ.get("CONTENT_LENGTH", "")
    if not declared.isdecimal():
        return limit + 1  # one byte more shows whether a chunked body is over the limit
    return int(declared) if int(declared) <= limit else None


def _read(environ: WSGIEnvironment, limit: int) -> bytes:
    size = bytes_to_read(environ, limit)
    if size is not None:
        body: bytes = environ["wsgi.input"].read(size)
        if len(body) <= limit:
            return body
    raise BodyTooLarge(f"The body is over the limit of {limit:,} bytes. Send smaller batches.")
