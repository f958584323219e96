"""Granian's own interface, RSGI, in front of the Flask app.

Under its WSGI interface a read has no timeout, so a client that vanishes in mid-body would hold the worker for good.
"""

import sys
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from granian.rsgi import Scope

_FIXED = {"SCRIPT_NAME": "", "SERVER_NAME": "suchlike", "SERVER_PORT": "0", "wsgi.url_scheme": "http"}


class Gateway:
    def __init__(self, app: WSGIApplication, body_seconds: float) -> None:
        self._app, self._body_seconds = app, body_seconds

    def __call__(self, scope: Scope, protocol: Any) -> None:
        started: list[Any] = []
        environ = _environ(scope, _Body(protocol, self._body_seconds))
        chunks = self._app(environ, lambda *start: started.extend(start))  # type: ignore[arg-type]
        body = b"".join(chunks)
        if hasattr(chunks, "close"):
            chunks.close()
        protocol.write_bytes(int(started[0][:3]), started[1], body)


class _Body:
    def __init__(self, protocol: Any, seconds: float) -> None:
        self._protocol, self._seconds = protocol, seconds

    def read(self, size: int) -> bytes:
        """To be called once. Raises TimeoutError for a body that stalls or breaks off."""
        reader = self._protocol._inner.reader()  # the public reader is this one, waited on without a timeout
        deadline, body, ended = time.monotonic() + self._seconds, bytearray(), False
        while not ended and len(body) < size:
            chunk, ended = _next_chunk(reader, deadline)
            body += chunk
        return bytes(body)


def _next_chunk(reader: Any, deadline: float) -> tuple[bytes, bool]:
    arrivals: SimpleQueue[tuple[bytes, bool] | None] = SimpleQueue()
    abort = reader.read(lambda chunk, ended: arrivals.put((chunk, ended)), lambda: arrivals.put(None))
    with suppress(Empty):
        if arrived := arrivals.get(timeout=max(0, deadline - time.monotonic())):
            return arrived
    abort()
    raise TimeoutError


def _environ(scope: Scope, body: _Body) -> WSGIEnvironment:
    environ: WSGIEnvironment = {
        **_FIXED,
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
    }
    # Granian leaves a value that is not ASCII out of items(), but the guard must know that the header was sent.
    headers = scope.headers
    for name, value in (dict.fromkeys(headers.keys(), "?") | dict(headers.items())).items():
        key = name.upper().replace("-", "_")
        environ[key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"] = value
    return environ
