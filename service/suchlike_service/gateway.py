"""Granian's own interface, RSGI, in front of the Flask app.

No thread here ever waits for a client. Granian's Rust side reads headers and writes responses, and
`uploads` reads bodies. Queries run on the event loop, one at a time. Writes have a thread of their
own, so that one that waits for the disk or a database delays no query.
"""

import asyncio
import io
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any
from wsgiref.types import WSGIEnvironment

from granian import rsgi

from suchlike_schemas import limits
from suchlike_service.app import Service
from suchlike_service.cors import Headers
from suchlike_service.decoding import bytes_to_read
from suchlike_service.uploads import Uploads

# How much a worker holds of the bodies that are sent with public keys, and with secret keys. The
# budgets are apart so that neither kind crowds out the other.
_PUBLIC_BUDGET_BYTES = 128 * limits.PUBLIC_BODY_BYTES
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

    def __init__(self, app: Service, body_seconds: float) -> None:
        self._app = app
        self._public_uploads = Uploads(_PUBLIC_BUDGET_BYTES, body_seconds)
        self._secret_uploads = Uploads(_SECRET_BUDGET_BYTES, body_seconds)
        self._writer = ThreadPoolExecutor(1, "writes")

    async def __call__(self, scope: rsgi.Scope, protocol: Any) -> None:
        environ = _environ(scope)
        if scope.method == "GET":
            status, headers, body = self._answer(environ)
        else:
            status, headers, body = await self._receive_and_answer(environ, protocol)
        protocol.write_bytes(status, headers, body)

    async def _receive_and_answer(
        self, environ: WSGIEnvironment, protocol: Any
    ) -> tuple[int, Headers, bytes]:
        """Answer a request that may have a body, or be a write. A refusal reads no body."""
        route = self._app.find_route(environ)
        if route is None:
            return self._answer(environ)
        limit = self._app.handler.body_limit(route, environ)
        if limit is None:
            return self._answer(environ)
        size = 0
        if route.method == "POST":
            size = bytes_to_read(environ, limit) or 0
        uploads = self._secret_uploads if limit == limits.BODY_BYTES else self._public_uploads
        async with uploads.receiving(protocol, size) as upload:
            environ["wsgi.input"] = upload
            is_write = route.access == "secret"
            # A 408 frees the connection, so it does not wait behind writes.
            if is_write and not upload.failure:
                return await asyncio.wrap_future(self._writer.submit(self._answer, environ))
            return self._answer(environ)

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
