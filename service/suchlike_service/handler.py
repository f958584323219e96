"""The steps of every API request: admit the caller, decode, answer, then count and log."""

import itertools
import logging
import re
import secrets
from http import HTTPStatus
from time import perf_counter
from typing import TYPE_CHECKING
from wsgiref.types import WSGIEnvironment

import msgspec

from suchlike_schemas import limits
from suchlike_schemas.errors import Error
from suchlike_service.cors import Headers, cors_headers
from suchlike_service.decoding import from_body, from_query
from suchlike_service.guard import Guard, PublicFields
from suchlike_service.logs import log, trace
from suchlike_service.metrics import Metrics
from suchlike_service.problems import PROBLEM_JSON, Internal, problem
from suchlike_service.route import Call, Reply, Route
from suchlike_service.settings import ServiceSettings

if TYPE_CHECKING:
    from suchlike_engine.index import Engine

# A caller's own request id is kept only if it is safe to put in a header and in the log.
_REQUEST_ID = re.compile(r"[\w.:=-]{1,100}", re.ASCII)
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
        try:
            reply = self._answer(route, environ, request_id)
        except Exception as error:
            reply = _failure(error, route, request_id)
        self._record(route, reply.status, request_id, perf_counter() - started)
        return reply.body, reply.status, self._headers(reply, environ, request_id)

    def body_limit(self, route: Route, environ: WSGIEnvironment) -> int | None:
        """Return the most bytes that this caller may send, or None if it will be refused."""
        try:
            return _body_limit(self._guard.admit(environ, route.access))
        except Exception:  # `handle` meets it again, and answers and logs it
            return None

    def _request_id(self, environ: WSGIEnvironment) -> str:
        given: str | None = environ.get("HTTP_X_REQUEST_ID")
        if given and _REQUEST_ID.fullmatch(given):
            return given
        return f"{self._id_prefix}-{next(self._serial)}"

    def _answer(self, route: Route, environ: WSGIEnvironment, request_id: str) -> Reply:
        public_fields = self._guard.admit(environ, route.access)
        parameters = _decode(route, environ, public_fields)
        answer = route.answer(Call(self._index, public_fields, request_id), parameters)
        if isinstance(answer, bytes):
            return Reply(answer)
        if isinstance(answer, Reply):
            return answer
        return Reply(msgspec.json.encode(answer))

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

    def _headers(self, reply: Reply, environ: WSGIEnvironment, request_id: str) -> Headers:
        headers = [
            ("Content-Type", reply.media_type),
            ("Cache-Control", "no-store"),
            ("X-Content-Type-Options", "nosniff"),
            ("X-Request-Id", request_id),
            *reply.headers,
        ]
        if self._settings.cors_origins:
            headers += cors_headers(environ, self._settings.cors_origins)
        return headers


def _decode(route: Route, environ: WSGIEnvironment, public_fields: PublicFields) -> object:
    """Return a request's parameters, from its body if it is a POST and otherwise its address."""
    if route.takes is None:
        return None
    if route.method == "POST":
        return from_body(route.takes, environ, _body_limit(public_fields))
    return from_query(route.takes, environ)


def _body_limit(public_fields: PublicFields) -> int:
    return limits.BODY_BYTES if public_fields is None else limits.PUBLIC_BODY_BYTES


def _failure(cause: Exception, route: Route, request_id: str) -> Reply:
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
    headers = _ERROR_HEADERS.get(error.status, ())
    return Reply(msgspec.json.encode(details), error.status, PROBLEM_JSON, headers)
