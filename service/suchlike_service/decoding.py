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
    """Decode a query string.

    A list repeats its parameter, and `name=` alone is an empty list. Objects are written in JSON.
    """
    lists = _lists(cast(type, schema))
    values: dict[str, Any] = {}
    for pair in environ.get("QUERY_STRING", "").split("&"):
        if not pair:
            continue
        name, _, value = pair.partition("=")
        if "%" in pair or "+" in pair or not pair.isascii():
            name = _unquote(name)
            value = _unquote(value)
        if name in lists:
            members = values.setdefault(name, [])
            if value and lists[name]:
                members += _objects(name, value)
            elif value:
                members.append(value)
        elif name in values:
            # If the name is unknown as well, that is the better message.
            parse(schema, values)
            raise InvalidRequest(f"{shown(name)} is given more than once. It takes one value.")
        else:
            values[name] = value
    return parse(schema, values)


def _unquote(text: str) -> str:
    """Decode one name or value of a query string, which must be UTF-8."""
    try:
        # WSGI's text is bytes that have been read as Latin-1.
        quoted = text.encode("latin-1").replace(b"+", b" ")
        return unquote_to_bytes(quoted).decode()
    except UnicodeError:
        raise InvalidRequest(
            f"{shown(text)} in the address is not UTF-8. Percent-encode it as UTF-8."
        ) from None


def _objects(name: str, text: str) -> list[object]:
    """Decode a parameter that holds a JSON list of objects, or one member of it."""
    try:
        decoded = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        raise InvalidJson(
            f"{name} is {shown(text)}. Write it in JSON, as it would be in the body of a POST."
        ) from None
    return decoded if isinstance(decoded, list) else [decoded]


def json_parameters(schema: type) -> list[str]:
    """Return the names of a schema's parameters that an address holds as JSON."""
    return [name for name, holds_objects in _lists(schema).items() if holds_objects]


@cache
def _lists(schema: type) -> dict[str, bool]:
    """Return the name of each parameter that is a list, and whether its members are objects."""
    info: Any = inspect.type_info(schema)
    members = {field.encode_name: _member_type(field.type) for field in info.fields}
    return {
        name: isinstance(member, inspect.StructType)
        for name, member in members.items()
        if member is not None
    }


def _member_type(kind: inspect.Type) -> inspect.Type | None:
    """Return the type of a list's members, or None if this is not a list."""
    if isinstance(kind, inspect.Metadata):
        return _member_type(kind.type)
    if isinstance(kind, inspect.UnionType):
        return next(filter(None, map(_member_type, kind.types)), None)
    return kind.item_type if isinstance(kind, inspect.ListType) else None


def from_body(schema: type[T], environ: WSGIEnvironment, limit: int) -> T:
    """Decode a JSON body of at most `limit` bytes."""
    if environ.get("QUERY_STRING"):
        raise InvalidRequest(
            f"A {environ['REQUEST_METHOD']} takes its parameters in the JSON body. Remove them from the address."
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
    if int(declared) > limit:
        return None
    return int(declared)


def _read(environ: WSGIEnvironment, limit: int) -> bytes:
    size = bytes_to_read(environ, limit)
    if size is not None:
        body: bytes = environ["wsgi.input"].read(size)
        if len(body) <= limit:
            return body
    raise BodyTooLarge(f"The body is over the limit of {limit:,} bytes. Send smaller batches.")
