"""The steps of every API request: admit the caller, decode, answer, then count and log."""

import itertools
import logging
import re
import secrets
from contextlib import AbstractContextManager, nullcontext
from http import HTTPStatus
from time import perf_counter
from typing import TYPE_CHECKING
from wsgiref.types import WSGIEnvironment

import msgspec

from suchlike_schemas import limits
from suchlike_schemas.errors import Error
from suchlike_schemas.queries import Search
from suchlike_service.cors import Headers, any_origin_headers, listed_origin_headers
from suchlike_service.decoding import from_body, from_query
from suchlike_service.guard import ANYONE, Caller, Guard
from suchlike_service.logs import log, trace
from suchlike_service.metrics import Metrics
from suchlike_service.problems import PROBLEM_JSON, Internal, RateLimited, problem
from suchlike_service.route import Call, Reply, Route
from suchlike_service.settings import ServiceSettings

if TYPE_CHECKING:
    from suchlike_engine.index import Engine

# A caller's own request id is kept only if it is safe to put in a header and in the log.
_REQUEST_ID = re.compile(r"[\w.:=-]{1,100}", re.ASCII)
# Where a WSGI environment keeps parameters that were decoded before their request's turn.
_DECODED = "suchlike.parameters"
_ERROR_HEADERS: dict[int, tuple[tuple[str, str], ...]] = {
    HTTPStatus.UNAUTHORIZED: (("WWW-Authenticate", "Bearer"),),
    HTTPStatus.REQUEST_TIMEOUT: (("Connection", "close"),),
    HTTPStatus.SERVICE_UNAVAILABLE: (("Retry-After", "1"),),
}


class RequestHandler:
    """Answers any route of one index. Threads may share it."""

    def __init__(self, index: "Engine", settings: ServiceSettings, metrics: Metrics) -> None:
        self._index = index
        self._settings = settings
        self._metrics = metrics
        self._guard = Guard(index, settings)
        self._guard.warn_of_mistakes()
        # The prefix keeps this worker's request ids apart from those of the others.
        self._id_prefix = secrets.token_hex(6)
        self._serial = itertools.count(1)

    def handle(self, route: Route, environ: WSGIEnvironment) -> tuple[bytes, int, Headers]:
        """Return a request's body, status and headers. Any failure becomes problem details."""
        started = perf_counter()
        request_id = self._request_id(environ)
        caller = ANYONE
        try:
            caller = self._guard.admit(environ, route.access)
            reply = _answer(route, Call(self._index, caller, request_id, environ))
        except Exception as error:
            reply = _failure(error, route, caller, request_id)
        self._record(route, reply.status, request_id, perf_counter() - started)
        headers = _headers(reply, request_id) + self._cors_headers(route, caller, environ)
        return reply.body, reply.status, headers

    def caller(self, route: Route, environ: WSGIEnvironment) -> Caller | None:
        """Return who is calling, or None if they will be refused."""
        try:
            return self._guard.admit(environ, route.access)
        except Exception:  # `handle` meets it again, and answers and logs it
            return None

    def expecting(self, route: Route, environ: WSGIEnvironment) -> AbstractContextManager[None]:
        """Tell the engine of a search that is about to be handled, for the length of a block."""
        try:
            caller = self._guard.admit(environ, route.access)
            query = _decode(route, caller, environ)
        except Exception:  # `handle` meets it again, and answers and logs it
            return nullcontext()
        assert isinstance(query, Search)
        environ[_DECODED] = query
        return self._index.expecting(query)

    def _request_id(self, environ: WSGIEnvironment) -> str:
        given: str | None = environ.get("HTTP_X_REQUEST_ID")
        if given and _REQUEST_ID.fullmatch(given):
            return given
        return f"{self._id_prefix}-{next(self._serial)}"

    def _record(self, route: Route, status: int, request_id: str, seconds: float) -> None:
        """Count a request in the metrics, and put it in the access log if that is on."""
        self._metrics.record(route.path, route.method, status, seconds)
        if self._settings.access_log:
            log(
                logging.INFO,
                "request",
                request_id=request_id,
                method=route.method,
                route=route.path,
                status=status,
                ms=round(seconds * 1000, 3),
            )

    def _cors_headers(self, route: Route, caller: Caller, environ: WSGIEnvironment) -> Headers:
        if route.any_origin:
            return any_origin_headers(environ)
        if self._settings.cors_origins:
            return listed_origin_headers(environ, self._settings.cors_origins)
        if self._guard.may_be_browser(caller):
            return any_origin_headers(environ)
        return []


def _headers(reply: Reply, request_id: str) -> Headers:
    return [
        ("Content-Type", reply.media_type),
        ("Cache-Control", reply.caching),
        ("X-Content-Type-Options", "nosniff"),
        ("X-Request-Id", request_id),
        *reply.headers,
    ]


def _answer(route: Route, call: Call) -> Reply:
    answer = route.answer(call, _decode(route, call.caller, call.environ))
    if isinstance(answer, bytes):
        return Reply(answer)
    if isinstance(answer, Reply):
        return answer
    return Reply(msgspec.json.encode(answer))


def _decode(route: Route, caller: Caller, environ: WSGIEnvironment) -> object:
    """Return a request's parameters, from its body or from its address."""
    if route.takes is None:
        return None
    if _DECODED in environ:
        return environ[_DECODED]
    if route.has_body:
        return from_body(route.takes, environ, body_limit(caller))
    return from_query(route.takes, environ)


def body_limit(caller: Caller) -> int:
    """Return the most bytes that a caller may send."""
    return limits.BODY_BYTES if caller.kind == "secret" else limits.PUBLIC_BODY_BYTES


def _failure(cause: Exception, route: Route, caller: Caller, request_id: str) -> Reply:
    """Turn an exception into problem details, and log it if it is the server's fault."""
    if isinstance(cause, Error):
        error = cause
        stack = {}
    else:
        error = Internal(f"The server failed. Its log has request {request_id}.")
        stack = trace(cause)
    details = problem(error, request_id)
    if error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        log(
            logging.ERROR,
            details.detail,
            request_id=request_id,
            route=route.path,
            code=error.code,
            **stack,
        )
        if caller.kind in ("public", "browser"):
            # The message may name a path or a database, and anyone may have such a key.
            details.detail = f"The server cannot do that now. Its log has request {request_id}."
    headers = _ERROR_HEADERS.get(error.status, ())
    if isinstance(error, RateLimited):
        headers = (("Retry-After", str(error.retry_seconds)),)
    return Reply(msgspec.json.encode(details), error.status, PROBLEM_JSON, headers)
