"""The way of every API request: admit, decode, answer, then count and log."""

import itertools
import re
import secrets
from time import perf_counter
from typing import TYPE_CHECKING
from wsgiref.types import WSGIEnvironment

import msgspec

from suchlike_schemas import limits
from suchlike_schemas.errors import Error
from suchlike_service.cors import Headers, cors_headers
from suchlike_service.decoding import from_body, from_query
from suchlike_service.guard import Guard, Visible
from suchlike_service.logs import log, trace
from suchlike_service.metrics import Metrics
from suchlike_service.problems import PROBLEM_JSON, Internal, problem
from suchlike_service.route import Call, Reply, Route
from suchlike_service.settings import ServiceSettings

if TYPE_CHECKING:
    from suchlike_engine.index import Engine

_REQUEST_ID = re.compile(r"[\w.:=-]{1,100}", re.ASCII)
_ERROR_HEADERS = {
    401: (("WWW-Authenticate", "Bearer"),),
    408: (("Connection", "close"),),
    503: (("Retry-After", "1"),),
}


class Pipeline:
    def __init__(self, index: "Engine", settings: ServiceSettings, metrics: Metrics) -> None:
        self._index, self._settings, self._metrics = index, settings, metrics
        self._guard = Guard(index, settings)
        self._guard.warn_of_mistakes()
        self._id_prefix, self._serial = secrets.token_hex(6), itertools.count(1)

    def handle(self, route: Route, environ: WSGIEnvironment) -> tuple[bytes, int, Headers]:
        started = perf_counter()
        request_id = self._request_id(environ)
        try:
            reply = self._answer(route, environ, request_id)
        except Exception as error:
            reply = _failure(error, route, request_id)
        self._record(route, reply.status, request_id, perf_counter() - started)
        return reply.body, reply.status, self._headers(reply, environ, request_id)

    def body_limit(self, route: Route, environ: WSGIEnvironment) -> int | None:
        """Return the most bytes that this caller may send, or None if `handle` will refuse the caller."""
        try:
            return _body_limit(self._guard.admit(environ, route.access))
        except Exception:  # `handle` meets it again, and answers and logs it
            return None

    def _request_id(self, environ: WSGIEnvironment) -> str:
        given: str | None = environ.get("HTTP_X_REQUEST_ID")
        return (
            given
            if given and _REQUEST_ID.fullmatch(given)
            else f"{self._id_prefix}-{next(self._serial)}"
        )

    def _answer(self, route: Route, environ: WSGIEnvironment, request_id: str) -> Reply:
        visible = self._guard.admit(environ, route.access)
        answer = route.answer(
            Call(self._index, visible, request_id), self._decode(route, environ, visible)
        )
        if isinstance(answer, bytes):
            return Reply(answer)
        return answer if isinstance(answer, Reply) else Reply(msgspec.json.encode(answer))

    def _decode(self, route: Route, environ: WSGIEnvironment, visible: Visible) -> object:
        if route.takes is None:
            return None
        if route.method != "POST":
            return from_query(route.takes, environ)
        return from_body(route.takes, environ, _body_limit(visible))

    def _record(self, route: Route, status: int, request_id: str, seconds: float) -> None:
        self._metrics.record(route.path, route.method, status, seconds)
        if self._settings.access_log:
            ms = int(seconds * 1e6) / 1e3
            log(
                "info",
                "request",
                request_id=request_id,
                method=route.method,
                route=route.path,
                status=status,
                ms=ms,
            )

    def _headers(self, reply: Reply, environ: WSGIEnvironment, request_id: str) -> Headers:
        headers = [
            ("Content-Type", reply.media_type),
            ("Cache-Control", "no-store"),
            ("X-Content-Type-Options", "nosniff"),
            ("X-Request-Id", request_id),
            *reply.headers,
        ]
        origins = self._settings.cors_origins
        return headers + cors_headers(environ, origins) if origins else headers


def _body_limit(visible: Visible) -> int:
    return limits.BODY_BYTES if visible is None else limits.PUBLIC_BODY_BYTES


def _failure(cause: Exception, route: Route, request_id: str) -> Reply:
    error = (
        cause
        if isinstance(cause, Error)
        else Internal(f"The server failed. Its log has request {request_id}.")
    )
    details = problem(error, request_id)
    if error.status >= 500:
        where = {} if error is cause else trace(cause)
        log(
            "error",
            details.detail,
            request_id=request_id,
            route=route.path,
            code=error.code,
            **where,
        )
    return Reply(
        msgspec.json.encode(details),
        error.status,
        PROBLEM_JSON,
        _ERROR_HEADERS.get(error.status, ()),
    )
