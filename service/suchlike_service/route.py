"""What a route is. Dispatch and the OpenAPI document both read the same `Route`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from suchlike_service.guard import Access, PublicFields

if TYPE_CHECKING:
    from suchlike_engine.index import Engine

JSON = "application/json"


@dataclass(slots=True)
class Call:
    """What a route's function knows of a request, besides its parameters."""

    index: "Engine"
    public_fields: PublicFields
    request_id: str


class Reply(NamedTuple):
    """A response, before the headers that every response gets."""

    body: bytes
    status: int = 200
    media_type: str = JSON
    headers: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Route:
    """One method on one path: who may call it, what it takes and what it returns."""

    method: str
    path: str
    access: Access
    # Is given the decoded parameters, and returns a Reply, JSON as bytes or a value to encode.
    answer: Callable[[Call, Any], object]
    # The schema of the parameters. With None they are not read.
    takes: type | None = None
    # The schema of the answer, and a line about the route, for the OpenAPI document.
    returns: object = None
    summary: str = ""
    # Whether it answers 202 while a background job works.
    deferred: bool = False
