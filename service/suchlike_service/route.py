"""What a route is. Dispatch and the OpenAPI document both read the same `Route`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from wsgiref.types import WSGIEnvironment

from suchlike_service.guard import Access, Caller, PublicFields

if TYPE_CHECKING:
    from suchlike_engine.index import Engine

JSON = "application/json"
# As the last segment of a route's path, it stands for any one segment.
NAME = "{name}"


@dataclass(slots=True)
class Call:
    """What a route's function knows of a request, besides its parameters."""

    index: "Engine"
    caller: Caller
    request_id: str
    environ: WSGIEnvironment

    @property
    def public_fields(self) -> PublicFields:
        """The fields that the caller may use, or None for all."""
        return self.caller.public_fields

    @property
    def name(self) -> str:
        """The segment of the path that `NAME` stands for."""
        _, _, segment = str(self.environ["PATH_INFO"]).rpartition("/")
        # WSGI's text is bytes that have been read as Latin-1.
        return segment.encode("latin-1").decode(errors="replace")


class Reply(NamedTuple):
    """A response, before the headers that every response gets."""

    body: bytes
    status: int = 200
    media_type: str = JSON
    headers: tuple[tuple[str, str], ...] = ()
    caching: str = "no-store"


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
    # For the OpenAPI document: the schema of the answer, or a tuple of those that it may have, and
    # a line about the route.
    returns: object = None
    summary: str = ""
    # Whether it answers 202 while a background job works.
    deferred: bool = False
    # The type of its answer, for the OpenAPI document.
    media_type: str = JSON
    # Whether any page may read the answer, whatever `cors_origins` lists.
    any_origin: bool = False
    # The thread to run on, for a route that may take long and must not hold up queries.
    thread: Literal["writes", "reports"] | None = None

    @property
    def has_body(self) -> bool:
        """Whether its parameters come in the body, and not in the address."""
        return self.method in ("POST", "PUT")
