"""Granian's own interface, RSGI, in front of the Flask app.

No thread here ever waits for a client. Granian's Rust side reads headers and writes responses, and
`uploads` reads bodies. Queries run on the event loop, one at a time. Writes and reports have threads
of their own, so that one that waits for the disk or a database delays no query.
"""

import asyncio
import io
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any
from wsgiref.types import WSGIEnvironment

from granian import rsgi

from suchlike_schemas import limits
from suchlike_schemas.queries import Search
from suchlike_service.app import Service
from suchlike_service.cors import Headers
from suchlike_service.decoding import bytes_to_read
from suchlike_service.guard import Caller
from suchlike_service.handler import body_limit
from suchlike_service.route import Route
from suchlike_service.uploads import Uploads

# How much a worker holds of the bodies of public queries, of browsers' events, and of those that
# are sent with secret keys. The budgets are apart so that no kind crowds out another.
_PUBLIC_BUDGET_BYTES = 128 * limits.PUBLIC_BODY_BYTES
_BROWSER_EVENTS_BUDGET_BYTES = 32 * limits.PUBLIC_BODY_BYTES
_SECRET_BUDGET_BYTES = 8 * limits.BODY_BYTES

# The start of every request's WSGI environment.
_BASE_ENVIRON: WSGIEnvironment = {
    "SCRIPT_NAME": "",
    "SERVER_NAME": "suchlike",
    "SERVER_PORT": "0",
    "wsgi.url_scheme": "http",
    "wsgi.errors": sys.stderr,
    # Nothing can be read from an empty stream, so requests can share it.
    "wsgi.input": io.BytesIO(),
}
# Stands for a header's value that is not ASCII.
_UNREADABLE = "?"


class Gateway:
    """The RSGI application of one worker."""

    def __init__(self, app: Service, body_seconds: float, on_stop: Callable[[], None]) -> None:
        self._app = app
        self._on_stop = on_stop
        self._public_uploads = Uploads(_PUBLIC_BUDGET_BYTES, body_seconds)
        self._browser_event_uploads = Uploads(_BROWSER_EVENTS_BUDGET_BYTES, body_seconds)
        self._secret_uploads = Uploads(_SECRET_BUDGET_BYTES, body_seconds)
        self._threads = {name: ThreadPoolExecutor(1, name) for name in ("writes", "reports")}
        # Browsers' events queue apart, so that a flood of them holds up no purchase.
        self._browser_thread = ThreadPoolExecutor(1, "browser events")
        # This lock guards no data. It is the queue in which searches wait, first in and first out.
        self._search_turn = asyncio.Lock()

    async def __call__(self, scope: rsgi.Scope, protocol: Any) -> None:
        environ = _environ(scope)
        route = self._app.find_route(environ)
        if route is not None and (route.has_body or route.thread):
            status, headers, body = await self._receive_and_answer(route, environ, protocol)
        else:
            status, headers, body = await self._answer_in_turn(route, environ)
        protocol.write_bytes(status, headers, body)

    def __rsgi_del__(self, *_: object) -> None:
        """Clear up. Granian calls this once the last request has been answered."""
        self._on_stop()

    async def _receive_and_answer(
        self, route: Route, environ: WSGIEnvironment, protocol: Any
    ) -> tuple[int, Headers, bytes]:
        """Answer a request that has a body, or needs a thread. A refusal reads no body."""
        caller = self._app.handler.caller(route, environ)
        if caller is None:
            return self._answer(environ)
        size = 0
        if route.has_body:
            size = bytes_to_read(environ, body_limit(caller)) or 0
        uploads, thread = self._lane(route, caller)
        async with uploads.receiving(protocol, size) as upload:
            environ["wsgi.input"] = upload
            # A 408 frees the connection, so it does not wait behind writes.
            if thread is not None and not upload.failure:
                return await asyncio.wrap_future(thread.submit(self._answer, environ))
            return await self._answer_in_turn(route, environ)

    async def _answer_in_turn(
        self, route: Route | None, environ: WSGIEnvironment
    ) -> tuple[int, Headers, bytes]:
        """Answer a request on the event loop.

        Searches go in order of arrival, and each first lets the loop take in those that have come
        meanwhile, so that the text model can take their texts in one batch. No search waits for
        another to arrive.
        """
        if route is None or route.takes is not Search:
            return self._answer(environ)
        with self._app.handler.expecting(route, environ):
            async with self._search_turn:
                await asyncio.sleep(0)
                return self._answer(environ)

    def _lane(self, route: Route, caller: Caller) -> tuple[Uploads, ThreadPoolExecutor | None]:
        """Return the budget that holds a request's body, and its thread if it needs one."""
        if caller.kind == "secret":
            return self._secret_uploads, self._threads[route.thread] if route.thread else None
        if route.thread:
            return self._browser_event_uploads, self._browser_thread
        return self._public_uploads, None

    def _answer(self, environ: WSGIEnvironment) -> tuple[int, Headers, bytes]:
        """Call the WSGI app, and return the status, the headers and the whole body."""
        started: list[Any] = []
        chunks = self._app(environ, lambda *start: started.extend(start))  # type: ignore[arg-type]
        body = b"".join(chunks)
        if hasattr(chunks, "close"):
            chunks.close()
        status_line, headers = started
        return int(status_line[:3]), headers, body


def _environ(scope: rsgi.Scope) -> WSGIEnvironment:
    """Make a request's WSGI environment, with no body yet."""
    environ = _BASE_ENVIRON.copy()
    environ["REQUEST_METHOD"] = scope.method
    # WSGI's text is bytes that have been read as Latin-1.
    environ["PATH_INFO"] = scope.path.encode().decode("latin-1")
    environ["QUERY_STRING"] = scope.query_string.encode().decode("latin-1")
    address, _, _ = scope.client.rpartition(":")
    environ["REMOTE_ADDR"] = address.strip("[]")
    # Granian leaves a value that is not ASCII out of items(), but the guard must know that the
    # header was sent.
    headers = scope.headers
    values = dict.fromkeys(headers.keys(), _UNREADABLE)
    values.update(headers.items())
    for name, value in values.items():
        environ[_environ_key(name)] = value
    return environ


@lru_cache(maxsize=128)
def _environ_key(header: str) -> str:
    """Return WSGI's name for a header."""
    key = header.upper().replace("-", "_")
    if key in ("CONTENT_LENGTH", "CONTENT_TYPE"):
        return key
    return f"HTTP_{key}"
