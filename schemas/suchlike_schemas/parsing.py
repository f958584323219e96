"""Turn plain data into a schema, with errors that a person can act on."""

import re
from typing import Annotated, Any, TypeVar

import msgspec

from suchlike_schemas import limits
from suchlike_schemas.errors import NOT_UNICODE, Error, InvalidRequest, OverLimit, shown, suggest

T = TypeVar("T")

Id = Annotated[str, msgspec.Meta(min_length=1, max_length=limits.ID_LENGTH)] | int
Finite = Annotated[float, msgspec.Meta(ge=-1e30, le=1e30)]


def parse(schema: type[T], data: object, error: type[Error] = InvalidRequest) -> T:
    """Convert plain data to the schema, or raise `error` with the value at fault.

    Text is accepted for numbers and booleans, as query strings and the environment have nothing
    else.
    """
    try:
        return msgspec.convert(data, schema, strict=False)
    except msgspec.ValidationError as problem:
        message = str(problem)
        kind = OverLimit if error is InvalidRequest and "length <=" in message else error
        raise kind(_reword(message, schema, data)) from None
    except UnicodeError:
        raise error(NOT_UNICODE) from None


def _reword(message: str, schema: type, data: object) -> str:
    """Rewrite msgspec's message so that it shows the value, or offers the name that was meant."""
    problem, _, place = message.partition(" - at `$")
    place = place.rstrip("`").lstrip(".")
    where = f" in {place}" if place else ""
    unknown = re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL)
    if unknown:
        name = unknown[1]
        return f"Unknown name {shown(name)}{where}. {suggest(name, _names(schema, place))}"
    missing = re.fullmatch(r"Object missing required field `(.*)`", problem)
    if missing:
        return f"{missing[1]!r} is required{where}."
    problem = problem[0].lower() + problem[1:].replace("`", "")
    if not place:
        return f"Invalid input: {problem}."
    return f"{place} is {shown(_value(data, place))}: {problem}."


def _steps(place: str) -> list[str]:
    """Split a place such as "events[3].rating" into its names and positions."""
    return re.findall(r"\w+", place)


def _value(data: Any, place: str) -> object:
    """Return the value at a place in the data."""
    for step in _steps(place):
        data = data[int(step)] if isinstance(data, list | tuple) else data.get(step, data)
    return data


def _names(schema: type, place: str) -> list[str]:
    """Return the names of the fields that the schema allows at a place."""
    info: Any = msgspec.inspect.type_info(schema)
    for step in _steps(place):
        fields = {field.encode_name: field.type for field in getattr(info, "fields", ())}
        info = fields.get(step) or getattr(info, "item_type", info)
        info = getattr(info, "type", info)
    return [field.encode_name for field in getattr(info, "fields", ())]
