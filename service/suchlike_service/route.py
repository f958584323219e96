"""A route says what it takes, what it returns and who may call it. Dispatch and the OpenAPI document both read it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from suchlike_service.guard import Access, Visible

if TYPE_CHECKING:
    from suchlike_engine.index import Engine

JSON = "application/json"


@dataclass(slots=True)
class Call:
    index: "Engine"
    public_fields: Visible
    request_id: str


class Reply(NamedTuple):
    body: bytes
    status: int = 200
    media_type: str = JSON
    headers: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Route:
    """`answer` returns a Reply, JSON as bytes, or a value to encode. With `takes` None, parameters are not read."""

    method: str
    path: str
    access: Access
    answer: Callable[[Call, Any], object]
    takes: type | None = None
    returns: object = None
    summary: str = ""
    deferred: bool = False  # it answers 202 while a background job works
