"""Granian's own interface, RSGI, in front of the Flask app.

No thread here ever waits for a client. Granian's Rust side reads headers and writes responses, and `uploads` reads
bodies. The work is split over three threads, so that a write that waits for the disk or a database delays no query:

    a request that needs no body      granian's thread, at once
    a query with a body               the query thread, once the body is in
    a write                           the write thread, once its body is in
"""

import io
import sys
import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any
from wsgiref.types import WSGIEnvironment

from granian import rsgi

from suchlike_schemas import limits
from suchlike_service.app import Service
from suchlike_service.decoding import bytes_to_read
from suchlike_service.logs import log, trace
from suchlike_service.uploads import Upload, Uploads

# The bodies that a worker holds at once for public keys, and again for secret keys, so neither crowds out the other.
_PUBLIC_BUDGET_BYTES = 128 * limits.PUBLIC_BODY_BYTES
_SECRET_BUDGET_BYTES = 8 * limits.BODY_BYTES

_FIXED = {"SCRIPT_NAME": "", "SERVER_NAME": "suchlike", "SERVER_PORT": "0", "wsgi.url_scheme": "http"}


class Gateway:
    def __init__(self, app: Service, body_seconds: float) -> None:
        self._app = app
        self._public_uploads = Uploads(_PUBLIC_BUDGET_BYTES, body_seconds)
        self._secret_uploads = Uploads(_SECRET_BUDGET_BYTES, body_seconds)
        self._queries = _WorkQueue("queries")
        self._writes = _WorkQueue("writes")

    def __call__(self, protocol: rsgi.HTTPProtocol, scope: rsgi.Scope) -> None:
        """Answer a request, or arrange for it to be answered."""
        environ = _environ(scope)
        route = None if scope.method == "GET" else self._app.find_route(environ)
        limit = self._app.pipeline.body_limit(route, environ) if route else None
        if route is None or limit is None:  # a refusal too is sent at once, with no body read
            self._respond(protocol, environ)
            return
        queue = self._writes if route.access == "secret" else self._queries
        size = bytes_to_read(environ, limit) if route.method == "POST" else 0
        if not size:
            queue.put(partial(self._respond, protocol, environ))
            return
        uploads = self._secret_uploads if limit == limits.BODY_BYTES else self._public_uploads
        uploads.receive(Upload(protocol, size, partial(self._enqueue, queue, uploads, protocol, environ)))

    def _enqueue(
        self,
        queue: "_WorkQueue",
        uploads: Uploads,
        protocol: rsgi.HTTPProtocol,
        environ: WSGIEnvironment,
        upload: Upload,
    ) -> None:
        def respond() -> None:
            try:
                self._respond(protocol, environ | {"wsgi.input": upload})
            finally:
                uploads.release(upload)

        # A 408 frees the connection, so it does not wait behind writes.
        (self._queries if upload.failure else queue).put(respond)

    def _respond(self, protocol: rsgi.HTTPProtocol, environ: WSGIEnvironment) -> None:
        started: list[Any] = []
        try:
            chunks = self._app(environ, lambda *start: started.extend(start))  # type: ignore[arg-type]
            body = b"".join(chunks)
            if hasattr(chunks, "close"):
                chunks.close()
            protocol.write_bytes(int(started[0][:3]), started[1], body)
        except Exception as error:
            log("error", "request failed", **trace(error))
        finally:
            protocol.close()  # granian sends a 500 if nothing was written


class _WorkQueue:
    """A thread that runs tasks in the order given. An executor's futures would add a third to a query's cost."""

    def __init__(self, name: str) -> None:
        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self.put = self._tasks.put
        threading.Thread(target=self._run_forever, name=name, daemon=True).start()

    def _run_forever(self) -> None:
        while True:
            self._tasks.get()()


class _CallbackAdapter(rsgi.impl.SyncRSGIApp):
    """Hands a Gateway each request as it comes from granian's Rust side, to be ended later from any thread."""

    def __init__(self, gateway: Gateway, access_log_format: str | None) -> None:
        super().__init__(gateway, access_log_format)  # type: ignore[no-untyped-call]
        self.on_request = gateway  # type: ignore[method-assign, assignment]


def use_callbacks() -> None:
    """Make this process's granian worker call its app as `Gateway` expects.

    Granian's adapter for threads blocks on a body with no timeout, and its adapter for asyncio makes a plain query cost
    two thirds more. It has no setting for a third, which is why pyproject.toml holds granian to one minor version.
    """
    rsgi.impl.SyncRSGIApp = _CallbackAdapter  # type: ignore[misc, assignment]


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
