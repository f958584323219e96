"""Granian's own interface, RSGI, in front of the Flask app.

No thread here ever waits for a client. Granian's Rust side reads headers and writes responses, and `uploads` reads
bodies. Queries run on the event loop, one at a time. Writes have a thread of their own, so that one that waits for the
disk or a database delays no query.
"""

import asyncio
import io
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from wsgiref.types import WSGIEnvironment

from granian import rsgi

from suchlike_schemas import limits
from suchlike_service.app import Service
from suchlike_service.cors import Headers
from suchlike_service.decoding import bytes_to_read
from suchlike_service.uploads import Uploads

# The bodies that a worker holds at once for public keys, and again for secret keys, so neither crowds out the other.
_PUBLIC_BUDGET_BYTES = 128 * limits.PUBLIC_BODY_BYTES
_SECRET_BUDGET_BYTES = 8 * limits.BODY_BYTES

_FIXED = {
    "SCRIPT_NAME": "",
    "SERVER_NAME": "suchlike",
    "SERVER_PORT": "0",
    "wsgi.url_scheme": "http",
}


class Gateway:
    def __init__(self, app: Service, body_seconds: float) -> None:
        self._app = app
        self._public_uploads = Uploads(_PUBLIC_BUDGET_BYTES, body_seconds)
        self._secret_uploads = Uploads(_SECRET_BUDGET_BYTES, body_seconds)
        self._writer = ThreadPoolExecutor(1, "writes")

    async def __call__(self, scope: rsgi.Scope, protocol: Any) -> None:
        environ = _environ(scope)
        route = None if scope.method == "GET" else self._app.find_route(environ)
        limit = self._app.pipeline.body_limit(route, environ) if route else None
        if route is None or limit is None:  # a refusal too is sent at once, with no body read
            protocol.write_bytes(*self._answer(environ))
            return
        is_write = route.access == "secret"
        size = (bytes_to_read(environ, limit) or 0) if route.method == "POST" else 0
        uploads = self._secret_uploads if limit == limits.BODY_BYTES else self._public_uploads
        async with uploads.receiving(protocol, size) as upload:
            environ["wsgi.input"] = upload
            # A 408 frees the connection, so it does not wait behind writes.
            if is_write and not upload.failure:
                response = await asyncio.wrap_future(self._writer.submit(self._answer, environ))
            else:
                response = self._answer(environ)
        protocol.write_bytes(*response)

    def _answer(self, environ: WSGIEnvironment) -> tuple[int, Headers, bytes]:
        started: list[Any] = []
        chunks = self._app(environ, lambda *start: started.extend(start))  # type: ignore[arg-type]
        body = b"".join(chunks)
        if hasattr(chunks, "close"):
            chunks.close()
        return int(started[0][:3]), started[1], body


def _environ(scope: rsgi.Scope) -> WSGIEnvironment:
    environ: WSGIEnvironment = {
        **_FIXED,
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.input": io.BytesIO(),
        "wsgi.errors": sys.stderr,
    }
    # Granian leaves a value that is not ASCII out of items(), but the guard must know that the header was sent.
    headers = scope.headers
    for name, value in (dict.fromkeys(headers.keys(), "?") | dict(headers.items())).items():
        key = name.upper().replace("-", "_")
        environ[key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"] = value
    return environ
